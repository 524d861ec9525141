"""Both reports on a manifest's parts, on a tree of genres, and on a phone."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image
from support.browser import PHONE, visiting
from support.collections import run, write_manifest
from support.media import solid, write_video

import vidgenre
from vidgenre import Genre, Options, Prediction
from vidgenre.report import write_evaluation_report, write_tag_report

LONG = "Unterhaltungsdokumentationsfernsehsendungen_mit_Publikumsbeteiligung"


def strongest_colours(page):
    """Return 0, 1 or 2 for each picture in a report that is mostly red, green or blue."""
    found = re.findall(r"data:image/(?:jpeg|webp);base64,([^\"]+)", page.read_text())
    images = [np.array(Image.open(io.BytesIO(base64.b64decode(one)))) for one in found]
    return {int(image.mean(axis=(0, 1)).argmax()) for image in images}


@pytest.mark.parametrize("command", ["tag", "evaluate"])
@pytest.mark.slow
def test_a_parts_frames_come_from_the_part(tmp_path, colour_model, command):
    colours = [(200, 0, 0), (0, 200, 0), (0, 0, 200)]
    write_video(tmp_path / "tape.mp4", [f for one in colours for f in solid(one, 20)], fps=1, gop=1)
    part = {"video": "tape.mp4", "start_s": 21, "end_s": 39, "title": "tomato cherry ruby"}
    # Each genre's label, so that one at least is a mistake, which an evaluation shows.
    rows = [part | {"id": name, "genre": name} for name in ("red", "green", "blue")]
    manifest, report = write_manifest(tmp_path / "parts.csv", rows), tmp_path / "report.html"
    done = run(command, manifest, "--model", colour_model, "--report", report)
    assert done.returncode == 0, done.stderr
    assert strongest_colours(report) == {1}


def accepted(name, genres, scores, **fields):
    known = {"used": ("metadata",), "decision": "accept", "confidence": 0.9, "path": None}
    return Prediction(name, status="ok", genres=genres, scores=scores, **known | fields)


@pytest.mark.slow
def test_a_parent_has_its_childrens_confidence_count_and_videos(browser, tmp_path, tiny):
    tree = [Genre("sport"), Genre("golf", parent="sport"), Genre("polo", parent="sport")]
    words = [vidgenre.Example(vidgenre.Video(n, title=n), (n,)) for n in ("golf", "news")]
    model = vidgenre.train(words, genres=[*tree, Genre("news")], recipe=tiny).model
    split = {"sport": 0.1, "golf": 0.4, "polo": 0.4, "news": 0.1}
    records = [
        accepted("either", ("sport",), split),
        accepted("putt", ("golf",), split | {"golf": 0.9}, path="/nowhere/Wentworth 1999.mp4"),
        accepted("bulletin", ("news",), split | {"news": 0.9}),
    ]
    write_tag_report(tmp_path / "sheet.html", records, model, Options())
    with visiting(browser, (tmp_path / "sheet.html").as_uri()) as visit:
        page, shown = visit.page, visit.page.locator(".card:visible h3")
        assert page.locator(".card", has_text="either").locator(".genre b").inner_text() == "90%"
        page.select_option("[name=genre]", label="sport (2)")
        assert sorted(shown.all_inner_texts()) == ["either", "putt"]
        page.fill("[name=words]", "wentworth")
        page.press("[name=words]", "Enter")
        assert shown.all_inner_texts() == ["putt"]


@pytest.mark.slow
def test_a_long_genre_name_fits_a_phone_and_stays_beside_its_figures(browser, tmp_path, tiny):
    examples = [
        vidgenre.Example(vidgenre.Video(str(n), title=f"{word} {n}"), (genre,))
        for n, (word, genre) in enumerate([("tomato", LONG), ("ocean", "blue")] * 8)
    ]
    write_evaluation_report(
        tmp_path / "e.html", vidgenre.evaluate(examples, recipe=tiny), Options()
    )
    model = vidgenre.train(examples, recipe=tiny).model
    records = vidgenre.tag([one.video for one in examples], model=model)
    write_tag_report(tmp_path / "sheet.html", records, model, Options())
    for name in ("sheet.html", "e.html"):
        with visiting(browser, (tmp_path / name).as_uri(), PHONE) as visit:
            page = visit.page
            page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
            if name == "e.html":
                page.evaluate("document.querySelector('.by-genre').parentNode.scrollLeft = 9999")
                box = page.locator(".by-genre tbody th").first.bounding_box()
                assert 0 <= box["x"] < box["x"] + box["width"] < PHONE["width"] / 1.5
