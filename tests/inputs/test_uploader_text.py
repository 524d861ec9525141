import json
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from support.input_files import write
from support.media import solid, write_video

from vidgenre.export import export
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.inputs import read_sidecar_genres, read_videos
from vidgenre.records import Metadata, Video

STOCK = "youtube video #aB3dE6gH9jK"
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag>
<rdf:li>hens</rdf:li><rdf:li>Food</rdf:li></rdf:Bag></dc:subject></rdf:Description>
</rdf:RDF></x:xmpmeta>"""


def notes(video, inside=""):
    container = Features(notes={"metadata": asdict(Metadata(inside)), "still": False})
    return UploaderText().extract(SimpleNamespace(video=video, features=lambda _: container)).notes


@pytest.mark.parametrize(
    ("name", "inside", "title"),
    [
        ("Roast hen", "", "Roast hen"),
        ("Roast hen", "Track 01", "Roast hen"),
        ("1", "Hen", "Hen"),
        ("1", "", STOCK),
    ],
)
def test_a_placeholder_hides_no_better_title(tmp_path, name, inside, title):
    sidecar = write(tmp_path / "a.info.json", json.dumps({"title": STOCK}))
    assert notes(Video("a", tmp_path / f"{name}.mp4", metadata=sidecar), inside)["title"] == title


def test_titles_of_manifests_and_of_blip_stand(tmp_path):
    path, blip = tmp_path / "Roast hen.mp4", "<video><title>Untitled</title></video>"
    assert notes(Video("a", path, title="Untitled"))["title"] == "Untitled"
    assert notes(Video("a", path, metadata=write(tmp_path / "a.xml", blip)))["title"] == "Untitled"


@pytest.mark.parametrize(
    ("to", "name", "before", "theirs"),
    [
        ("xmp", "a.mp4.xmp", "", ()),
        ("xmp", "a.mp4.xmp", XMP, ()),
        ("nfo", "a.nfo", "", ()),
        ("nfo", "a.nfo", "<movie><title>Hen</title><genre>Fun</genre></movie>", ("Fun",)),
    ],
    ids=["new xmp", "xmp", "new nfo", "nfo"],
)
def test_an_export_changes_neither_text_nor_labels(tmp_path, to, name, before, theirs):
    video = write_video(tmp_path / "a.mp4", solid(99))
    sidecar = write(tmp_path / name, before)
    earlier = notes(read_videos([video])[0].video)
    row = {
        "path": str(video),
        "status": "ok",
        "decision": "accept",
        "genres": ["Food", "A/Politics"],
    }
    table = write(tmp_path / "results.jsonl", json.dumps(row))
    export(table, to=to, write=True, force=True)
    assert "Politics" in sidecar.read_text()
    assert notes(read_videos([video])[0].video) == earlier
    assert read_sidecar_genres(sidecar) == theirs
