"""A folder that is dropped on the page is read as `tag` reads it."""

import base64
import errno
import json
import shutil

import pytest
from playwright.sync_api import expect
from support.browser import drop, visiting

import vidgenre
from vidgenre.inputs import read_videos

CUE = "1\n00:00:01,000 --> 00:00:02,000\nocean wave denim\n"
FILES = {
    "show/A.B.mp4": "",
    "show/a.b.EN.forced.srt": CUE,
    "show/A.B.de.srt": CUE,
    "show/A.B.info.json": '{"title": "moss"}',
    "show/A.mp4": "",
    "show/A.nfo": "<movie><title>fern</title></movie>",
    "show/A-thumb.jpg": "",
    "film/Film.mkv": "",
    "film/movie.nfo": "<movie><title>ruby</title></movie>",
    "film/Subs/English.srt": CUE,
    "film/list.csv": "video\n/etc/hostname\n",
}


def described(files):
    return {
        "files": [
            {"name": name.split("/"), "start": base64.b64encode(text.encode()).decode()}
            for name, text in files.items()
        ]
    }


def test_the_service_groups_names_as_tag_does(server, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    paths = [tmp_path.resolve() / name for name in FILES]
    groups = server.ask("POST", "/v1/group", described(FILES)).json
    found = {
        paths[one["video"]]: {
            paths[n] for n in [*one["metadata"], one["found_transcript"]] if n is not None
        }
        for one in groups
    }
    videos = [one.video for one in read_videos([tmp_path / "film", tmp_path / "show"])]
    assert found == {one.path: {*one.metadata, one.transcript} - {None} for one in videos}
    assert len(found) == 3 and all(found.values())


@pytest.mark.parametrize("name", ["../a.mp4", "a/../../b.mp4", "a\\b.mp4", "/a.mp4"])
def test_a_name_stays_inside_the_drop(server, name):
    assert server.ask("POST", "/v1/group", described({name: ""})).status == 422


def test_a_dropped_manifest_is_not_followed(server, colours):
    rows = {"list.csv": f"video\n{colours.parent / '0.mp4'}\n"}
    assert server.ask("POST", "/v1/group", described(rows)).json == []


@pytest.mark.slow
def test_a_large_sidecar_is_read(browser, server, colours, colour_model, tmp_path):
    (folder := tmp_path / "downloads").mkdir()
    shutil.copy(colours.parent / "0.mp4", folder / "x.mp4")
    details = {"title": "ocean wave denim", "formats": ["x" * 1000] * 6000}
    (folder / "x.info.json").write_text(json.dumps(details))
    [record] = vidgenre.tag(folder, model=colour_model, use="frames,metadata")
    with visiting(browser, server.url) as visit:
        expect(visit.page.locator("#waiting")).to_contain_text("Drop videos")
        with visit.page.expect_response("**/v1/tag") as reply:
            drop(visit.page, folder)
        assert reply.value.json()["title"] == "ocean wave denim"
        assert reply.value.json()["scores"] == pytest.approx(record.scores, abs=1e-3)


@pytest.mark.slow
def test_an_upload_that_cannot_be_stored_says_so_once(review, texts, opened, colours, monkeypatch):
    tries = []

    def full_disk(*_):
        tries.append(1)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("vidgenre.service.scratch.tempfile.mkstemp", full_disk)
    page = opened(review(texts()))
    page.set_input_files("#file", colours.parent / "0.mp4")
    expect(page.locator(".upload").get_by_role("alert")).to_contain_text("No space left")
    assert tries == [1]


def test_a_parent_counts_and_lists_its_childrens_videos(review, texts):
    tree = [vidgenre.Genre("warm"), vidgenre.Genre("red", parent="warm"), vidgenre.Genre("blue")]
    client = review(texts(), genres=tree)
    client.label([one for one in client.cards("view=all") if one["name"].startswith("red")])
    counts = {one["name"]: one["videos"] for one in client.call("GET")["genres"]}
    assert counts == {"warm": 6, "red": 6, "blue": 0}
    assert len(client.cards("view=labelled&genre=warm")) == 6
