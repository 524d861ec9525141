import json
import random
import string

import pytest
from support.input_files import write

from vidgenre.errors import InputError
from vidgenre.inputs import read_metadata, title_from_name
from vidgenre.records import Metadata

EXPECTED = Metadata("Crème brûlée", "Sugar & fire, <3", ("food", "café"), "Zoë")
NFO = """<?xml version="1.0" encoding="UTF-8"?>
<movie><title>Crème brûlée</title><plot>Sugar &amp; fire, &lt;3</plot><genre>Cooking</genre>
<set><title>Other</title></set><tag>food</tag><tag>café</tag><studio>Zoë</studio></movie>"""
INFO = {
    "title": "Crème brûlée",
    "description": "Sugar &amp; fire,\n<3",
    "tags": ["food", "café", "food", None],
    "categories": ["Cooking"],
    "genre": "Cooking",
    "uploader": None,
    "channel": "Zoë",
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.nfo", NFO), ("a.info.json", json.dumps(INFO, ensure_ascii=False))]
)
def test_text_is_read_and_labels_are_not(tmp_path, name, text, encoding):
    assert read_metadata(write(tmp_path / name, text, encoding)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "\n  " + NFO,
        NFO + "\nhttps://example.org/title/1",
        NFO.replace("&amp;", "&").replace("è", "&egrave;").replace("û", "&#251;"),
        NFO.replace("movie>", "episodedetails>") + "<episodedetails/>",
        NFO.replace("<movie>", '<movie xmlns="urn:x">').replace("title>", "Title>"),
        NFO.replace("UTF-8", "ISO-8859-1"),
        NFO.replace("Sugar", "[B]Sugar[/B]").replace("fire,", "<i>fire</i>,<br/>"),
    ],
)
def test_nfo_files_as_people_edit_them(tmp_path, text):
    assert read_metadata(write(tmp_path / "a.nfo", text)) == EXPECTED


def test_blip_has_a_document_without_markup_or_labels(tmp_path):
    text = """<video><title><![CDATA[Q&amp;A]]></title><category>Cooking</category>
    <description><![CDATA[<p class="x">One</p>&lt;b&gt;two&lt;/b&gt; ?a=1&copy=2]]></description>
    <tags><string>t</string></tags><uploader><uid>9</uid><login>me</login></uploader></video>"""
    assert read_metadata(write(tmp_path / "a.xml", text)) == Metadata(
        "Q&A", "One two ?a=1&copy=2", ("t",), "me", "Q&A One two ?a=1&copy=2 t 9 me"
    )


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.info.json", '{"_type": "playlist", "title": "A channel"}', "utf-8"),
        ("a.nfo", "<<< ██▓▒░ GENRE: Action ░▒▓██ >>>", "cp437"),
        ("a.nfo", "https://example.org/title/1", "utf-8"),
        ("a.nfo", '<?xml version="1.0"?><album><title>x</title></album>', "utf-8"),
        ("a.info.json", "", "utf-8"),
    ],
)
def test_files_that_describe_no_video_are_empty(tmp_path, name, text, encoding):
    assert read_metadata(write(tmp_path / name, text, encoding)) == Metadata()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.info.json", '{"title": "cut', "not valid JSON"),
        ("a.info.json", "[1, 2]", "not one video's"),
        ("a.info.json", '{"a": ' * 70 + "1" + "}" * 70, "64 levels"),
        ("a.nfo", "<movie><title>cut", "not valid XML"),
        ("a.nfo", "<movie>" + "<a>" * 100, "64 levels"),
        ("a.nfo", '<!DOCTYPE m [<!ENTITY e "x">]><movie><title>&e;</title></movie>', "entities"),
        ("a.xml", "<html/>", "not one video's"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_files_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_metadata(write(tmp_path / name, text))


def test_the_title_is_read_from_a_file_with_many_comments(tmp_path):
    comments = [{"title": "no", "text": "Thank you for this. " * 100}] * 17_000
    path = write(tmp_path / "a.info.json", json.dumps({"comments": comments, **INFO}))
    assert path.stat().st_size > 32 << 20
    assert read_metadata(path) == EXPECTED


def test_hardly_any_random_id_passes_for_words():
    chance, letters = random.Random(0), string.ascii_letters + string.digits + "-_"
    ids = ["".join(chance.choices(letters, k=11)) for _ in range(3000)]
    assert sum(bool(title_from_name(f"{one}.mp4")) for one in ids) < 10


def test_a_large_or_missing_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.nfo").open("wb") as file:
        file.truncate(33 << 20)
    with pytest.raises(InputError, match="limit of 32 MB"):
        read_metadata(tmp_path / "a.nfo")
    with pytest.raises(InputError, match="cannot be read"):
        read_metadata(tmp_path / "b.nfo")


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("cooking/How_to_bake-bread.mp4", "How to bake bread"),
        ("Cup final - all goals [aB3dE-7hQ_w].webm", "Cup final all goals"),
        ("Cup final-aB3dE-7hQ_w.f137.mp4", "Cup final"),
        ("Night.Train.1999.1080p.BluRay.x264-GROUP.mkv", "Night Train 1999"),
        ("PastaFrittata697.flv.ogv", "PastaFrittata697"),
        ("my-documentary.mp4", "my documentary"),
        ("Top10Recipes.mp4", "Top10Recipes"),
        ("NASA.mov", "NASA"),
        ("MysticPizza.mp4", "MysticPizza"),
        ("BBC_News_24.mp4", "BBC News 24"),
        ("documentary.mp4", "documentary"),
        ("料理.mp4", "料理"),
        ("Vorlesung%20über%20Physik.MP4", "Vorlesung über Physik"),
    ],
)
def test_a_name_with_words_is_a_title(name, title):
    assert title_from_name(name) == title


@pytest.mark.parametrize(
    "stem",
    [
        *("IMG_0042", "video7020", "VID_20200101_120000", "1-100032-A", "image_0003", "untitled"),
        *("clip 3", "9e107d9d372bb6826bd81d3542a419d6", "aB3dE-7hQ_w", "xKqTzmWbLpA", "GOPR0123"),
        *("MAH00123", "GX010042", "WhatsApp Video 2020-01-01 at 10.00.00", "sports/00001"),
        *("123e4567-e89b-12d3-a456-426614174000", "Screen Recording 2021-03-04 at 9.15.02 AM"),
        *(
            "abcde-Fghij",
            "unubY7UuzzI",
            "WfakcrDDatI",
            "VTS_01_1",
            "1080p",
            "VID-20200101-WA0003",
            "Copy of Untitled Project (2)",
        ),
    ],
)
def test_a_made_up_name_is_no_title(stem):
    assert title_from_name(f"{stem}.mp4") == ""
