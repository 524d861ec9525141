"""Every step from an INPUT to a library, on videos in object storage and on the web."""

import json
import shutil

import pytest
from support.collections import COLOURS, run, write_collection, write_manifest
from support.web import Web

import vidgenre
from vidgenre import InputError, Library
from vidgenre.export import export
from vidgenre.inputs import read_videos
from vidgenre.remote import faults

GENRES = list(COLOURS)
SUBTITLES = "1\n00:00:00,000 --> 00:00:01,500\n" + "the ocean is azure and sapphire " * 5


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = write_collection(tmp_path_factory.mktemp("made"), 2).parent
    (folder / "labels.csv").unlink()
    (folder / "0.nfo").write_text("<movie><title>ruby cherry</title></movie>")
    (folder / "2.srt").write_text(SUBTITLES)
    (folder / "more").mkdir()
    (folder / "5.mp4").rename(folder / "more" / "5 é.mp4")
    return folder


@pytest.fixture
def folder(made, tmp_path):
    return shutil.copytree(made, tmp_path / "web" / "bucket" / "videos")


@pytest.fixture
def web(folder, monkeypatch):
    monkeypatch.setattr(faults, "PAUSES_S", (0,))
    with Web(folder.parents[1]) as web:
        web.as_s3(monkeypatch)
        yield web


def signed(web, tmp_path, token="hush"):
    """Return a manifest whose addresses the server gives only with the token."""
    web.fault = lambda request: None if request.path.endswith(f"token={token}") else 403
    rows = [{"video": f"{web.url}/bucket/videos/{n}.mp4?token={token}"} for n in range(4)]
    rows[2]["transcript"] = f"{web.url}/bucket/videos/2.srt?token={token}"
    rows[3]["poster"] = f"{web.url}/3.jpg?token={token}"
    return write_manifest(tmp_path / "videos.csv", rows)


def answers(records):
    return [(one.status, one.genres, one.used, one.title, one.scores) for one in records]


@pytest.mark.slow
def test_a_prefix_is_read_as_its_folder_is(web, folder, tmp_path):
    remote = vidgenre.tag("s3://bucket/videos/", genres=GENRES)
    assert answers(remote) == answers(vidgenre.tag(folder, genres=GENRES))
    assert (remote[0].title, remote[-1].id) == ("ruby cherry", "s3://bucket/videos/more/5 é.mp4")
    assert "speech" in remote[2].used
    rows = [{"video": f"s3://bucket/videos/{n}.mp4"} for n in range(3)]
    listed = vidgenre.tag(write_manifest(tmp_path / "videos.csv", rows), genres=GENRES)
    assert answers(listed) == answers(remote[:3])
    for wrong in ("s3://bucket/video", "s3://other/videos"):
        with pytest.raises(InputError, match=r"does not exist|NoSuchBucket"):
            vidgenre.tag(wrong, genres=GENRES)


@pytest.mark.slow
def test_a_library_follows_a_prefix(web, folder, tmp_path):
    with Library("s3://bucket/videos", tmp_path / "state") as library:
        assert len(library.sync(genres=GENRES, learning=False).added) == 6
        library.label({"s3://bucket/videos/1.mp4": ["blue"], "more/5 é.mp4": ["red"]})
        (folder / "1.mp4").rename(folder / "more" / "one.mp4")
        (folder / "3.mp4").unlink()
        web.requests.clear()
        changes = library.sync()
        assert changes.moved == [("s3://bucket/videos/1.mp4", "s3://bucket/videos/more/one.mp4")]
        assert changes.missing == ["s3://bucket/videos/3.mp4"]
        assert web.sent(".mp4") == 0
        assert [one.genres for one in library.list(folder="more")] == [("red",), ("blue",)]
        library.retrain()
        web.close()
        with pytest.raises(InputError, match="left as it was"):
            library.sync()
        assert library.retrain().labels == 2


@pytest.mark.slow
def test_signatures_reach_no_output_and_no_library(web, tmp_path, monkeypatch):
    manifest, state = signed(web, tmp_path), ("--state", tmp_path / "state")
    monkeypatch.setenv("VIDGENRE_CACHE", str(tmp_path / "cache"))
    said = [run("sync", manifest, "--genres", ",".join(GENRES), "--timeline", *state)]
    signed(web, tmp_path, "hushed")
    web.requests.clear()
    said.append(run("sync", manifest, *state))
    assert web.sent(".mp4") == 0
    said.append(run("label", manifest, f"{web.url}/bucket/videos/1.mp4", "--genre", "red", *state))
    for command, page in (("list", state), ("tag", ("--genres", "red,blue"))):
        words = ("--keep-columns", "--format", "jsonl", "--report", tmp_path / f"{command}.html")
        said.append(run(command, manifest, *page, *words))
        assert (tmp_path / f"{command}.html").read_text().count("data:image/") >= 4
        assert {json.loads(line)["status"] for line in said[-1].stdout.splitlines()} == {"ok"}
    assert [one.returncode for one in said] == [0] * 5
    assert not any("hush" in one.stdout + one.stderr for one in said)
    manifest.unlink()
    assert [f for f in tmp_path.rglob("*") if f.is_file() and b"hush" in f.read_bytes()] == []


def test_search_takes_the_address_of_a_video_from_outside(web, folder, tmp_path, colour_model):
    manifest = write_manifest(
        tmp_path / "two.csv", [{"video": folder / f"{n}.mp4"} for n in (0, 1)]
    )
    with Library(manifest, tmp_path / "state") as library:
        library.sync(model=colour_model, learning=False)
    address = f"{web.url}/bucket/videos/4.mp4?token=hush"
    done = run("search", manifest, "--like", address, "--top", 1, "--state", tmp_path / "state")
    assert "1.mp4" in done.stdout and "hush" not in done.stdout + done.stderr


@pytest.mark.slow
def test_a_server_that_is_away_fails_its_videos_for_now(web, folder, tmp_path):
    manifest = signed(web, tmp_path)
    with Library(manifest, tmp_path / "state") as library:
        library.sync(genres=GENRES)
        before, is_signed = answers(library.list()), web.fault
        web.fault = lambda request: 503
        changes = library.sync()
        assert (len(changes.failed), changes.missing) == (4, [])
        assert "cannot be reached" in changes.failed[0].error
        assert answers(library.list()) == before
        web.fault = is_signed
        assert not library.sync()
        (folder / "0.mp4").unlink()
        assert len(library.sync().missing) == 1


@pytest.mark.slow
def test_a_cut_connection_is_not_cached_as_damage(web, folder, tmp_path):
    # The end of this file lies beyond the first request, as a long video's does.
    with (folder / "1.mp4").open("ab") as file:
        file.write((2 << 20).to_bytes(4, "big") + b"free" + bytes((2 << 20) - 8))
    url, kept = f"{web.url}/bucket/videos/1.mp4", {"genres": GENRES, "cache": tmp_path / "cache"}
    web.fault = lambda request: (
        403 if "bytes=0-" not in request.headers.get("Range", "bytes=0-") else None
    )
    data = (folder / "1.mp4").read_bytes()
    index = data.index(b"moov") - 4
    (folder / "1.mp4").write_bytes(data[:index] + data[-(2 << 20) :] + data[index : -(2 << 20)])
    [cut] = vidgenre.tag(url, **kept)
    assert cut.status == "failed" and "refuses" in cut.error
    web.fault = lambda request: None
    assert answers(vidgenre.tag(url, **kept)) == answers(vidgenre.tag(folder / "1.mp4", **kept))


@pytest.mark.slow
def test_training_takes_subfolders_and_a_remote_manifest(web, folder):
    for n, name in enumerate(GENRES):
        (folder.parent / "sorted" / name).mkdir(parents=True)
        shutil.copy(folder / f"{n}.mp4", folder.parent / "sorted" / name)
    rows = [{"video": f"{n}.mp4", "genre": name} for n, name in enumerate(GENRES)]
    write_manifest(folder / "labels.csv", rows)
    for labelled in ("s3://bucket/sorted", f"{web.url}/bucket/videos/labels.csv"):
        trained = vidgenre.train(labelled, validate=False)
        assert (trained.model.examples, trained.failed) == ((1, 1, 1), ())


def test_addresses_that_are_shown_alike_stay_apart(web):
    shown = f"{web.url}/bucket/videos/0.mp4"
    found = read_videos([f"{shown}?token={token}" for token in "abcb"])
    assert [one.video.id for one in found] == [shown, f"{shown} (2)", f"{shown} (3)"]


def test_labels_follow_a_prefix_that_moves_and_reach_a_catalogue(web, folder, tmp_path, tiny):
    state, new, theirs = tmp_path / "state", tmp_path / "new.xml", tmp_path / "theirs.xml"
    with Library("s3://bucket/videos", state) as library:
        library.sync(genres=GENRES, recipe=tiny, use="metadata", threshold=1, learning=False)
        library.label({"more/5 é.mp4": ["blue"]})
    with pytest.raises(InputError, match="is the library of"):
        Library("s3://bucket/moved", state)
    folder.rename(folder.with_name("moved"))
    theirs.write_text(
        "<pbcoreDescriptionDocument><pbcoreIdentifier>A1</pbcoreIdentifier><pbcoreInstantiation>"
        "<instantiationIdentifier>5 é.mp4</instantiationIdentifier></pbcoreInstantiation>"
        "</pbcoreDescriptionDocument>",
        "utf-8",
    )
    with Library("s3://bucket/moved", state) as library:
        assert not library.sync().added
        changes = export(library, "pbcore", output=theirs)
        assert [(one.record, one.added) for one in changes if one.added] == [("A1", ("blue",))]
        export(library, "pbcore", True, output=new)
    assert str(read_videos([new])[0].video.path) == "s3://bucket/moved/more/5 é.mp4"


@pytest.mark.parametrize(("option", "said"), [("--genres", "Download"), ("--model", "model.json")])
def test_an_address_in_place_of_a_file_is_refused_without_its_secrets(web, folder, option, said):
    address = f"{web.url.replace('//', '//me:hush@')}/list?lang=en,de&token=hush"
    done = run("tag", folder / "0.mp4", option, address)
    assert (done.returncode, web.requests) == (2, [])
    assert said in done.stderr and "hush" not in done.stderr
