import json

import pytest
from support.input_files import touch, write

from vidgenre.errors import InputError
from vidgenre.inputs import is_placeholder, read_metadata, read_sidecar_genres, read_videos
from vidgenre.inputs.folders import Listing
from vidgenre.inputs.sidecars import Sidecars
from vidgenre.records import Metadata

SERVICE = "1:0:19:1:1:1:C00000:0:0:0::One HD"
TAKEOUT = json.dumps({"title": "a.mp4", "description": "Crème", "photoTakenTime": {}})
EPISODES = [
    f"<episodedetails><title>{title}</title><plot>{plot}</plot><genre>{genre}</genre>"
    "<showtitle>Show</showtitle></episodedetails>\n"
    for title, plot, genre in [("Roast", "A hen.", "Food / Fun"), ("Gravy", "A sauce.", "Food")]
]
RECORD = """<pbcoreDescriptionDocument xmlns="http://www.pbcore.org/PBCore/PBCoreNamespace.html">
<pbcoreIdentifier>{}</pbcoreIdentifier><pbcoreTitle titleType="Series">Kitchen</pbcoreTitle>
<pbcoreTitle>{}</pbcoreTitle><pbcoreSubject>hens</pbcoreSubject><pbcoreSubject>Food</pbcoreSubject>
<pbcoreSubject subjectType="Genre">Fun</pbcoreSubject><pbcoreDescription>A hen.</pbcoreDescription>
<pbcoreGenre>Food</pbcoreGenre><pbcoreCreator><creator>Zoë</creator><creatorRole>Host</creatorRole>
</pbcoreCreator></pbcoreDescriptionDocument>"""
CATALOGUED = Metadata("Kitchen / Roast", "A hen.", ("hens",), "Zoë")
BOTH_EPISODES = Metadata("Roast / Gravy", "A hen. A sauce.", (), "Show")


def xmp(attributes="", **lists):
    body = "".join(
        f"<p:{name}><rdf:Bag><rdf:li>{'</rdf:li><rdf:li>'.join(all_)}</rdf:li></rdf:Bag></p:{name}>"
        for name, all_ in lists.items()
    )
    return f"""<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
    <x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:p="http://purl.org/dc/elements/1.1/"
    xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description {attributes}>
    <p:title><rdf:Alt><rdf:li xml:lang="de">Braten</rdf:li>
    <rdf:li xml:lang="x-default">Roast</rdf:li></rdf:Alt></p:title>{body}
    </rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="w"?>"""


def descriptor(tag, head, *strings):
    body = head + b"".join(bytes([len(one)]) + one for one in strings)
    return bytes([tag, len(body)]) + body


def event(*descriptors):
    loop = b"".join(descriptors)
    return bytes(10) + (0x8000 | len(loop)).to_bytes(2) + loop


def found(folder, video):
    [one] = [e.video for e in read_videos([folder]) if e.video.path.name == video]
    return [path.name for path in one.metadata]


@pytest.mark.parametrize(
    ("video", "name", "content", "text", "genres"),
    [
        (
            "a.mp4",
            "a.info.json",
            '{"title": "T", "categories": ["Howto & Style"]}',
            Metadata("T"),
            ["Howto & Style"],
        ),
        (
            "a.mp4",
            "a.mp4.xmp",
            xmp(
                'p:description="A hen." p:genre="Food, Fun"',
                subject=["hens", "food"],
                creator=["Zoë"],
            ),
            Metadata("Roast", "A hen.", ("hens",), "Zoë"),
            ["Food", "Fun"],
        ),
        (
            "a.mp4",
            "a.XMP",
            xmp(subject=["Food"], hierarchicalSubject=["Genre|Food", "Birds|hens"]),
            Metadata("Roast", tags=("hens",)),
            ["Food"],
        ),
        ("a.mp4", "a.mp4.json", TAKEOUT, Metadata("", "Crème"), []),
        (
            "a.ts",
            "a.ts.meta",
            f"{SERVICE}\nRoast\nA hen.\n17\nSunday_lunch\n9\n",
            Metadata("Roast", "A hen.", ("Sunday lunch",), "One HD"),
            [],
        ),
        ("a.mkv", "a.mkv.meta", f"{SERVICE}\nRoast", Metadata("Roast", uploader="One HD"), []),
        (
            "00001.ts",
            "info",
            "C S19.2E-1-1 One HD\nE 1 2 3\nT Roast\nS Sunday\n"
            "D A hen.|Genre: Food|Hot.\nG A5\n@ x\n",
            Metadata("Roast", "Sunday A hen. Hot.", (), "One HD"),
            ["Food", "Leisure hobbies"],
        ),
        ("a.mp4", "a.xml", RECORD.format("x", "Roast"), CATALOGUED, ["Food", "Fun"]),
        (
            "a.mp4",
            "a_pbcore.xml",
            f"<pbcoreCollection>{RECORD.format('x', 'Roast')}</pbcoreCollection>",
            CATALOGUED,
            ["Food", "Fun"],
        ),
        ("a.mp4", "a.nfo", "".join(EPISODES), BOTH_EPISODES, ["Food", "Fun"]),
        (
            "a.mp4",
            "a.nfo",
            "".join(f'<?xml version="1.0"?>\n{one}' for one in EPISODES),
            BOTH_EPISODES,
            ["Food", "Fun"],
        ),
        (
            "a.mp4",
            "a.nfo",
            f"<xbmcmultiepisode>{''.join(EPISODES)}</xbmcmultiepisode>",
            BOTH_EPISODES,
            ["Food", "Fun"],
        ),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_text_is_read_apart_from_genres(tmp_path, video, name, content, text, genres):
    touch(tmp_path, video)
    path = write(tmp_path / name, content)
    assert found(tmp_path, video) == [name]
    assert (read_metadata(path), list(read_sidecar_genres(path))) == (text, genres)
    # An upload's copy has lost its name.
    assert read_metadata(path.rename(tmp_path / "copy")) == text


def test_an_event_of_the_guide_comes_before_the_short_text(tmp_path):
    touch(tmp_path, "a.ts", "a.ts.meta")
    long = "Crème brûlée".encode()
    data = event(
        descriptor(0x4D, b"deu", b"\x05K\xfcche", b"Sonntag\x8aMittag"),
        descriptor(0x4E, b"\x01deu", b"", b"\x15" + long[:3]),
        descriptor(0x4E, b"\x11deu", b"", b"\x15" + long[3:]),
        descriptor(0x4E, b"\x00eng", b"", b"Custard"),
        descriptor(0x54, b"\x43\x00"),
    )
    (path := tmp_path / "a.eit").write_bytes(data)
    assert found(tmp_path, "a.ts") == ["a.eit", "a.ts.meta"]
    assert read_metadata(path) == Metadata("Küche", "Sonntag Mittag Crème brûlée")
    assert read_sidecar_genres(path) == ("Sports",)
    path.write_bytes(data[:20])
    with pytest.raises(InputError, match="cut off"):
        read_metadata(path)


LONG = "A very long name of a video from the summer holidays.mp4"


@pytest.mark.parametrize(
    ("video", "sidecar"),
    [
        ("a.mp4", "a.mp4.supplemental-metadata.json"),
        ("a.mp4", "a.mp4.supplemen.json"),
        ("a.mp4", "a.mp4..json"),
        ("a.mp4", "a.json"),
        ("a(1).mp4", "a.mp4(1).json"),
        ("a(1).mp4", "a.mp4.supplemental-metadata(1).json"),
        ("a(1).mp4", "a(1).mp4.json"),
        ("a-edited.mp4", "a.mp4.supplemental-metadata.json"),
        (LONG, f"{LONG[:46]}.json"),
    ],
)
def test_takeout_names(tmp_path, video, sidecar):
    touch(tmp_path, video)
    for name in (sidecar, "b.mp4.json", "a.mp4(2).json", "metadata.json"):
        write(tmp_path / name, TAKEOUT)
    assert found(tmp_path, video) == [sidecar]


def test_a_duplicate_keeps_its_own_caption(tmp_path):
    touch(tmp_path, "a.mp4", "a(1).mp4")
    for name in ("a.mp4.json", "a.mp4(1).json"):
        write(tmp_path / name, TAKEOUT)
    assert found(tmp_path, "a.mp4") == ["a.mp4.json"]
    assert found(tmp_path, "a(1).mp4") == ["a.mp4(1).json"]


def test_other_files_with_such_names_are_not_metadata(tmp_path):
    touch(tmp_path, "00001.ts")
    write(tmp_path / "00001.meta", "fileFormatVersion: 2\nguid: 1\n")
    write(tmp_path / "00001.ts.json", '{"title": "Settings"}')
    write(tmp_path / "info", "Copied on Monday.\n")
    assert found(tmp_path, "00001.ts") == []


def test_names_alone_are_enough_where_they_can_mean_nothing_else(tmp_path):
    names = ["a.nfo", "a.ts.xmp", "a.ts.supplemental-metadata.json", "a.eit", "a.ts.meta"]
    beside = Sidecars(Listing(tmp_path, ["a.ts", *sorted(names)], []), None)
    assert [path.name for path in beside.metadata("a.ts")] == names


def test_a_collection_gives_only_the_videos_own_record(tmp_path):
    both = (
        f"<pbcoreCollection>{RECORD.format('b', 'B')}{RECORD.format('c', 'C')}</pbcoreCollection>"
    )
    assert read_metadata(write(tmp_path / "c.pbcore.xml", both)).title == "Kitchen / C"
    with pytest.raises(InputError, match="several works"):
        read_metadata(write(tmp_path / "a.xml", both))


def test_categories_are_read_from_a_large_file(tmp_path):
    info = {"comments": ["Thank you."] * 100_000, "categories": ["Music"]}
    assert read_sidecar_genres(write(tmp_path / "a.info.json", json.dumps(info))) == ("Music",)


def test_a_tag_list_is_never_text_even_when_our_note_is_lost(tmp_path):
    text = xmp(TagsList=["Food"], subject=["Food", "hens"], hierarchicalSubject=["Food"])
    assert read_metadata(write(tmp_path / "a.xmp", text)).tags == ("hens",)


def test_no_genre_is_a_persons_behind_a_damaged_note(tmp_path):
    text = "<movie><genre>Food</genre><vidgenre>{cut</vidgenre></movie>"
    assert read_sidecar_genres(write(tmp_path / "a.nfo", text)) == ()


@pytest.mark.parametrize(
    "title",
    [
        *("youtube video #aB3dE6gH9jK", "TikTok video #7123", "Untitled", "Untitled Project 2"),
        *("[Private video]", "Episode 3", "Episode #1.3", "Episode 1 / Episode 2", "N/A", "---"),
        *("IMG_0042", "VID_20200101_120000.mp4", "aB3dE6gH9jK", "1234567890", "Ohne Titel"),
    ],
)
def test_placeholders(title):
    assert is_placeholder(title)


@pytest.mark.parametrize(
    "title",
    ["1917", "Up", "Untitled Goose Game", "Episode 3: Gravy", "Top10Recipes", "料理", "Blade 2049"],
)
def test_short_and_odd_titles_are_no_placeholders(title):
    assert not is_placeholder(title)
