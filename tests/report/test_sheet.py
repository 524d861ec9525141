import base64
import io
import os
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from support.browser import PHONE, badly_wrapped, visiting
from support.collections import pictures, run, write_manifest
from support.media import number_of, numbered, tone, write_sound, write_video

import vidgenre
from vidgenre import Evidence, Options, Prediction, SetupError
from vidgenre.library import Record
from vidgenre.report import write_discovery_report, write_tag_report
from vidgenre.results import Moment, Quote, Term

SCRIPT = "\"'><script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture(scope="module")
def model(colour_model):
    return vidgenre.load(colour_model)


@pytest.fixture
def sheet(tmp_path, model):
    def write(records):
        write_tag_report(tmp_path / "sheet.html", records, model, Options())
        return (tmp_path / "sheet.html").as_uri()

    return write


def record(name, genre="red", chance=0.9, **fields):
    usual = {
        "path": None,
        "status": "ok",
        "genres": (genre,),
        "scores": {genre: chance, "other": 1 - chance},
        "confidence": chance,
        "used": ("metadata",),
        "decision": "accept" if chance >= 0.8 else "review",
    }
    return Prediction(str(name), **usual | fields)


def titles(page):
    return page.locator(".card:visible h3").all_inner_texts()


@pytest.mark.slow
def test_the_command_writes_a_card_a_video_and_lists_failures(browser, tmp_path, colour_model):
    name = "<script>alert(1)<b>.mp4"
    write_video(tmp_path / name, pictures("green", 1), fps=2)
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    rows = [{"video": name, "title": "fern"}, {"video": "broken.mp4"}, {"title": "ocean wave"}]
    manifest, report = write_manifest(tmp_path / "m.csv", rows), tmp_path / "r.html"
    assert run("tag", manifest, "--model", colour_model, "--report", report).returncode == 1
    with visiting(browser, report.as_uri()) as visit:
        page = visit.page
        assert page.locator(".genre bdi").all_inner_texts() == ["green", "blue"]
        assert page.locator(".id").first.inner_text() == name
        assert page.locator(".shares").first.locator("th").all_inner_texts()[:2] == [
            "frames",
            "metadata",
        ]
        assert page.locator("#failed dt").all_inner_texts() == ["broken.mp4"]
        assert page.locator("img").first.evaluate("i => i.decode().then(() => i.naturalWidth)")
    assert not visit.problems
    assert [url for url in visit.requests if not url.startswith("data:")] == [report.as_uri()]


@pytest.mark.slow
def test_every_text_stays_text(browser, sheet):
    terms = (Term("speech", SCRIPT, 1),)
    quotes = (Quote("speech", f"said {SCRIPT}", 65, 1),)
    why = Evidence(SCRIPT, 1, 0, {"speech": 1}, (), quotes, terms, terms)
    hostile = record(f"{SCRIPT}\udcff", SCRIPT, title=SCRIPT, evidence=why)
    url = sheet(
        [replace(hostile, status="partial", error=SCRIPT)] * 9
        + [Prediction(SCRIPT, None, "failed", error=SCRIPT)]
    )
    with visiting(browser, url, PHONE) as visit:
        page = visit.page
        for part in ("h3", ".id", ".genre", ".counts", "option:nth-child(2)", "dd q", "#failed dd"):
            assert SCRIPT in page.locator(part).first.text_content()
        assert "01:05" in page.locator("details").first.text_content()
        assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert (visit.problems, visit.requests) == ([], [url])


@pytest.mark.slow
def test_the_policy_stops_any_other_script(browser, sheet):
    add = """() => {
        document.body.append(Object.assign(document.createElement("script"), {text: "ran = 1"}));
        return window.ran;
    }"""
    with visiting(browser, sheet([record("a")])) as visit:
        assert visit.page.evaluate(add) is None


@pytest.mark.slow
def test_filters_search_and_order(browser, sheet):
    both = record("both", genres=("red", "blue"), scores={"red": 0.95, "blue": 0.85})
    blank = record("blank", chance=0.5, used=(), reason="nothing to judge by")
    records = [record("Café"), record("b", "blue", 0.6), record("c", chance=0.7), both, blank]
    with visiting(browser, sheet(records)) as visit:
        page = visit.page
        page.select_option("[name=order]", label="Least sure first")
        assert titles(page) == ["blank", "b", "c", "both", "Café"]
        page.select_option("[name=genre]", label="blue (2)")
        assert titles(page) == ["b", "both"]
        page.select_option("[name=decision]", "review")
        assert titles(page) == ["b"]
        page.select_option("[name=genre]", label="No genre")
        assert titles(page) == ["blank"]
        page.select_option("[name=genre]", "")
        page.select_option("[name=decision]", "")
        page.fill("[name=words]", "CAFE red")
        page.press("[name=words]", "Enter")
        assert (titles(page), page.inner_text("#matches")) == (["Café"], "1 of 5")
    assert not visit.problems


@pytest.mark.slow
def test_the_filters_outlive_a_reload_and_a_newer_report(browser, sheet):
    records = [record("a"), record("b b", "blue", 0.6), record("b", "blue", 0.7)]
    with visiting(browser, sheet(records)) as visit:
        page = visit.page
        page.select_option("[name=genre]", label="blue (2)")
        page.select_option("[name=order]", label="Surest first")
        page.fill("[name=words]", "b")
        sheet([*records, record("ab"), record("cb")])
        page.reload()
        assert (titles(page), page.input_value("[name=words]")) == (["b", "b b"], "b")
    assert not visit.problems


@pytest.mark.slow
def test_each_genre_has_its_reasons_and_its_whole_name_on_a_phone(browser, sheet):
    names = ("news/events/politics", "documentary")
    first, second = (
        Evidence(name, 1, 0, {"speech": 1}, words=(Term("speech", f"word{n}", 1),))
        for n, name in enumerate(names)
    )
    why, scores = replace(first, others=(second,)), dict.fromkeys(names, 0.9)
    records = [record(n, genres=names, scores=scores, evidence=why) for n in range(9)]
    with visiting(browser, sheet(records), PHONE) as visit:
        reasons = visit.page.locator(".card").first.locator("details").all_text_contents()
        for n, (name, text) in enumerate(zip(names, reasons, strict=True)):
            assert text.startswith(f"Why {name}") and f"word{n}" in text
        assert badly_wrapped(visit.page, "bdi") == []


@pytest.mark.slow
def test_a_persons_answer_is_shown_as_theirs(browser, sheet):
    person = {"by": "person", "decision": "accept", "suggested": ("red",), "scores": {"red": 0.9}}
    records = [
        Record("a", None, "ok", ("teal",), used=("metadata",), who=SCRIPT, **person),
        Record("b", None, "ok", (), **person),
        record("c"),
    ]
    with visiting(browser, sheet(records)) as visit:
        page = visit.page
        page.select_option("[name=decision]", label="By a person (2)")
        assert page.locator(".genre").all_inner_texts() == ["teal", "None of the genres"]
        assert page.locator(".pill").all_inner_texts() == [f"By {SCRIPT}", "By a person"]
        assert "The model says red" in page.locator(".state").first.inner_text()
    assert not visit.problems


@pytest.mark.slow
def test_discovered_groups_are_shown_as_pictures(browser, tmp_path, colours):
    typical = [
        Record("a", str(colours.parent / "0.mp4"), "ok", ("red",), name="a"),
        Record("b", None, "ok", title=SCRIPT, name="b"),
    ]
    genre = vidgenre.Genre(SCRIPT, "Of tomatoes.")
    group = SimpleNamespace(size=14, words=["tomato"], concepts=[], genre=genre, records=typical)
    write_discovery_report(tmp_path / "groups.html", [group, group], Options())
    with visiting(browser, (tmp_path / "groups.html").as_uri(), PHONE) as visit:
        page = visit.page
        assert page.locator("h2").all_inner_texts() == [f"{SCRIPT} 14 videos"] * 2
        assert page.locator("code").first.text_content() == f"{SCRIPT}\tOf tomatoes."
        assert (page.locator("img").count(), page.locator(".absent").count()) == (2, 2)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert not visit.problems


@pytest.mark.slow
def test_thousands_of_videos_are_shown_a_page_at_a_time(browser, sheet):
    with visiting(browser, sheet([record(n, f"g{n % 700}") for n in range(5000)])) as visit:
        page = visit.page
        assert len(titles(page)) == 60
        page.click("#more")
        assert titles(page) == [str(n) for n in range(120)]
        page.select_option("[name=genre]", label="g699 (7)")
        assert titles(page) == [str(n) for n in range(699, 5000, 700)]
        assert not page.is_visible("#more")
        page.locator(".counts button").first.click()
        assert page.inner_text("#matches") == "8 of 5,000"


@pytest.mark.slow
def test_all_cards_show_without_scripts(browser, sheet):
    url = sheet([record(n) for n in range(70)])
    with visiting(browser, url, java_script_enabled=False) as visit:
        assert visit.page.locator(".card:visible").count() == 70


@pytest.mark.slow
def test_the_thumbnail_is_the_telling_frame_in_its_true_shape(browser, sheet, tmp_path, model):
    path = tmp_path / "tall.mp4"
    write_video(path, list(numbered(model.recipe.setup.frames.count, size=(192, 384))), fps=1)
    moments = (Moment("sound", 0, 0, 2), Moment("frames", 5, 5, 1), Moment("frames", 2, 2, 0.5))
    why = Evidence("red", 1, 0, {"frames": 1}, moments)
    with visiting(browser, sheet([record("a", path=str(path), evidence=why)])) as visit:
        urls = [image.get_attribute("src") for image in visit.page.locator("img").all()]
    frames = [np.array(Image.open(io.BytesIO(base64.b64decode(u.split(",")[1])))) for u in urls]
    assert [number_of(frame) for frame in frames] == [5, 2]
    assert frames[0].shape[:2] == (384, 192)


@pytest.mark.slow
def test_videos_without_a_picture_keep_their_cards(browser, sheet, tmp_path):
    write_sound(tmp_path / "a.wav", tone(1))
    paths = [str(tmp_path / "a.wav"), str(tmp_path / "gone.mp4"), None]
    with visiting(browser, sheet([record(n, path=p) for n, p in enumerate(paths)])) as visit:
        kinds = visit.page.locator(".absent b").all_text_contents()
    assert kinds == ["Sound only", "No thumbnail", "Text only"]


def test_a_failed_write_leaves_the_earlier_report(sheet, tmp_path, monkeypatch):
    sheet([])
    before = (tmp_path / "sheet.html").read_bytes()

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(SetupError, match="No space"):
        sheet([record("a")])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]
