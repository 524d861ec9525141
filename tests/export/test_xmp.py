import json
import shutil
import struct
import subprocess
import xml.etree.ElementTree as ET

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import pictures
from support.media import write_video

NAMES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dk": "http://www.digikam.org/ns/1.0/",
    "dm": "http://ns.adobe.com/xmp/1.0/DynamicMedia/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "ms": "http://ns.microsoft.com/photo/1.0",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="no ExifTool")


def packet(body="", attributes=""):
    spaces = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMES.items())
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF {spaces}>
  <!-- rated in 2019 -->
  <rdf:Description rdf:about="uuid:1" xmp:Rating="4" {attributes}>
   {body}
  </rdf:Description>
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>"""


def array(name, *items, kind="Seq"):
    listed = "".join(f"\n     <rdf:li>{item}</rdf:li>" for item in items)
    return f"<{name}>\n    <rdf:{kind}>{listed}\n    </rdf:{kind}>\n   </{name}>"


# Each form, with the tags and the genre field that an export of "sports" must leave.
FORMS = {
    "no tags": (packet(), ["sports"], "sports"),
    "tags": (packet(array("dk:TagsList", "People/Ann")), ["People/Ann", "sports"], "sports"),
    "same tag": (packet(array("dk:TagsList", "Sports", kind="Bag")), ["Sports"], "sports"),
    "genre element": (packet("<dm:genre>Drama</dm:genre>"), ["sports"], "Drama"),
    "genre attribute": (packet(attributes="dm:genre='Drama'"), ["sports"], "Drama"),
    "lightroom": (packet(array("lr:hierarchicalSubject", "A|B")), ["A/B", "sports"], "sports"),
    "subject": (packet(array("dc:subject", "sea", kind="Bag")), ["sea", "sports"], "sports"),
    "other lists": (
        packet(array("dk:TagsList", "x") + array("ms:LastKeywordXMP", "sports")),
        ["x", "sports"],
        "sports",
    ),
    "crlf": (packet(array("dk:TagsList", "x")).replace("\n", "\r\n"), ["x", "sports"], "sports"),
}
RESHAPED = {
    "tag attribute": (packet(attributes='dk:TagsList="x"'), ["x", "sports"], "sports"),
    "tag text": (packet("<dk:TagsList>x</dk:TagsList>"), ["x", "sports"], "sports"),
    "empty list": (packet("<dk:TagsList><rdf:Seq/></dk:TagsList>"), ["sports"], "sports"),
    "empty genre": (packet(attributes='dm:genre=""'), ["sports"], "sports"),
    "other prefix": (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="{NAMES["rdf"]}"/></x:xmpmeta>',
        ["sports"],
        "sports",
    ),
    "empty file": ("", ["sports"], "sports"),
}
ALL = FORMS | RESHAPED


def tags(path, name="dk:TagsList"):
    return [item.text for item in ET.parse(path).findall(f".//{name}//rdf:li", NAMES)]


def exiftool(*arguments):
    return subprocess.run(["exiftool", *arguments], check=True, capture_output=True).stdout


@pytest.mark.parametrize("form", ALL)
def test_export_merges_settles_and_is_undone(videos, form):
    before, expected, _ = ALL[form]
    xmp = videos.put("a.mp4.xmp", before)
    videos.export("xmp", "news")
    change = videos.export("xmp", "sports")
    assert (change.added, change.removed) == (("sports",), ("news",))
    assert tags(xmp) == expected
    assert "news" not in xmp.read_text()
    assert videos.export("xmp", "sports").action == "unchanged"
    assert videos.undo("xmp").removed == ("sports",)
    assert xmp.read_bytes() == before.encode()


@pytest.mark.parametrize("form", FORMS)
def test_undo_after_an_edit_takes_out_only_ours(videos, form):
    xmp = videos.put("a.xmp", FORMS[form][0])
    videos.export("xmp", "sports")
    xmp.write_bytes(xmp.read_bytes().replace(b'Rating="4"', b'Rating="5"'))
    videos.undo("xmp")
    assert xmp.read_bytes() == FORMS[form][0].replace('Rating="4"', 'Rating="5"').encode()


@needs_exiftool
def test_exiftool_reads_our_genres_and_everything_else(videos):
    for form, (text, _, _) in ALL.items():
        videos.put(f"{form}.mp4.xmp", text)
        videos.export("xmp", "sports", video=f"{form}.mp4")
    videos.export("xmp", "música & <more>", "news/events", video="new.mp4")
    listed = json.loads(exiftool("-j", "-G1", "-struct", "-ext", "xmp", videos.folder))
    read = {item["System:FileName"].removesuffix(".mp4.xmp"): item for item in listed}
    for form, (text, expected, genre) in ALL.items():
        assert read[form]["XMP-digiKam:TagsList"] == expected
        assert read[form]["XMP-xmpDM:Genre"] == genre
        assert read[form].get("XMP-xmp:Rating") == (4 if "Rating" in text else None)
        assert "ExifTool:Warning" not in read[form]
    assert read["new"]["XMP-digiKam:TagsList"] == ["música & <more>", "news\u2215events"]
    assert read["new"]["XMP-xmpDM:Genre"] == "música & <more>, news/events"


@needs_exiftool
@pytest.mark.parametrize("style", [[], ["-api", "Compact=Shorthand,OneDesc"]])
def test_ours_are_known_after_exiftool_rewrites_the_file_as_immich_does(
    videos, move_machine, style
):
    xmp = videos.export("xmp", "sports").sidecar
    exiftool(*style, "-overwrite_original", "-TagsList+=Holiday", "-Rating=3", xmp)
    move_machine()
    videos.export("xmp", "news")
    assert exiftool("-s3", "-TagsList", "-Genre", xmp).splitlines() == [b"Holiday, news", b"news"]
    videos.undo("xmp")
    left = exiftool("-s3", "-TagsList", "-Genre", "-Rating", "-Added", xmp)
    assert left.splitlines() == [b"Holiday", b"3"]


def test_digikams_copies_of_our_tag_go_with_it(videos):
    xmp = videos.export("xmp", "sports").sidecar
    lists = ("dk:TagsList", "lr:hierarchicalSubject", "dc:subject", "ms:LastKeywordXMP")
    xmp.write_text(packet("".join(array(name, "sports", "sea") for name in lists)))
    videos.undo("xmp")
    assert [tags(xmp, name) for name in lists] == [["sea"]] * 4


def test_a_genre_field_that_a_person_changed_is_theirs(videos):
    xmp = videos.export("xmp", "sports").sidecar
    xmp.write_text(xmp.read_text().replace("<xmpDM:genre>sports", "<xmpDM:genre>Dance"))
    videos.export("xmp", "news")
    videos.undo("xmp")
    assert ET.parse(xmp).findtext(".//dm:genre", namespaces=NAMES) == "Dance"
    assert tags(xmp) == []


def box(kind, content):
    return struct.pack(">I4s", len(content) + 8, kind) + content


@pytest.mark.parametrize(
    "wrap",
    [
        lambda xmp: box(b"uuid", bytes.fromhex("be7acfcb97a942e89c71999491e3afac") + xmp),
        lambda xmp: box(b"moov", box(b"mvhd", bytes(100)) + box(b"udta", box(b"XMP_", xmp))),
    ],
)
def test_a_new_sidecar_does_not_hide_what_is_inside_the_video(videos, wrap):
    inside = packet(array("dk:TagsList", "Family"), "dm:genre='Drama'").encode()
    videos.put("a.mp4", box(b"ftyp", b"isom") + box(b"mdat", bytes(99)) + wrap(inside))
    change = videos.export("xmp", "sports")
    assert change.added == ("sports",)
    assert tags(change.sidecar) == ["Family", "sports"]
    assert ET.parse(change.sidecar).find(".//dm:genre", NAMES) is None
    assert videos.export("xmp", "sports").action == "unchanged"
    assert videos.undo("xmp").action == "delete"


@needs_exiftool
@pytest.mark.parametrize("group", ["Keys", "ItemList", "XMP-pdf"])
def test_a_new_tag_list_keeps_the_keywords_that_immich_showed(videos, group):
    video = write_video(videos.folder / "a.mp4", pictures("red", 0))
    exiftool(
        "-overwrite_original", f"-{group}:Keyword{'s' * (group != 'ItemList')}=sea, Zoë", video
    )
    change = videos.export("xmp", "sports")
    assert (change.added, tags(change.sidecar)) == (("sports",), ["sea, Zoë", "sports"])
    assert videos.undo("xmp").action == "delete"


@pytest.mark.parametrize("text", ["<movie/>", packet()[:300], packet() + "<more/>"])
def test_what_is_not_xmp_is_left_alone(videos, text):
    xmp = videos.put("a.xmp", text)
    assert videos.export("xmp", "sports").action == "failed"
    assert videos.snapshot() == {"a.mp4": b"", xmp.name: text.encode()}


@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(st.lists(st.text(max_size=8), max_size=3), min_size=1, max_size=3),
)
def test_any_series_of_exports_settles_and_is_undone(videos, move_machine, form, series):
    move_machine("state")
    xmp = videos.put("a.xmp", FORMS[form][0])
    for names in series:
        assert videos.export("xmp", *names).action != "failed"
        assert videos.export("xmp", *names).action == "unchanged"
    move_machine()
    videos.undo("xmp")
    assert xmp.read_bytes() == FORMS[form][0].encode()
