import xml.etree.ElementTree as ET

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.export import export

FILM = """\
<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>
<!-- kept by the archive -->
<movie>
\t<title lang='fr'>Été &amp; <![CDATA[<genre>no</genre>]]></title>
\t<genre>Drama / Comédie</genre>  <!-- checked -->
\t<set><genre>nested</genre></set>
\t<thumb aspect="a > b"/>
</movie>
"""
URL = "https://www.themoviedb.org/movie/1?a=1&b=2\n"
FORMS = {
    "plain": FILM.encode(),
    "bom and crlf": FILM.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": FILM.replace("\n", "\r").encode(),
    "utf-16": FILM.replace("UTF-8", "UTF-16").encode("utf-16"),
    "utf-16 without bom": FILM.replace("UTF-8", "UTF-16").encode("utf-16-be"),
    "declared utf-16, saved as utf-8": FILM.replace("UTF-8", "utf-16").encode(),
    "windows-1252": FILM.replace("UTF-8", "windows-1252").encode("cp1252"),
    "misdeclared": FILM.encode("cp1252"),
    "shift-jis": '<?xml version="1.0" encoding="sjis"?><movie><a>表</a></movie>'.encode("sjis"),
    "blank lines first": f"\n\n{FILM}".encode(),
    "trailing url": (FILM + URL).encode(),
    "url alone": URL.encode(),
    "one line": b"<movie><title>A</title></movie>",
    "no child": b"<musicvideo>\n</musicvideo>",
    "two episodes": b"<episodedetails><episode>1</episode></episodedetails>\n" * 2,
}
ONLY_WITH_JOURNAL = {"self-closing": b"<movie />", "empty": b"", "blank": b"\r\n"}


def genres(path):
    return [element.text for element in ET.parse(path).findall("genre")]


@pytest.mark.parametrize("form", FORMS | ONLY_WITH_JOURNAL)
def test_every_byte_survives_two_exports_and_an_undo(library, form):
    before = (FORMS | ONLY_WITH_JOURNAL)[form]
    nfo = library.put("a.nfo", before)
    assert library.export("nfo", "スポーツ & <more>").added == ("スポーツ & <more>",)
    written = nfo.read_bytes()
    if form in FORMS:
        remaining = iter(written)
        assert all(byte in remaining for byte in before)
    assert library.export("nfo", "スポーツ & <more>").action == "unchanged"
    assert nfo.read_bytes() == written
    change = library.export("nfo", "news")
    assert (change.added, change.removed) == (("news",), ("スポーツ & <more>",))
    assert library.undo("nfo").removed == ("news",)
    assert nfo.read_bytes() == before
    assert library.undo("nfo").action == "unchanged"


@pytest.mark.parametrize("form", FORMS)
def test_undo_is_exact_on_another_machine(library, move_machine, form):
    nfo = library.put("a.nfo", FORMS[form])
    library.export("nfo", "sports")
    move_machine()
    library.undo("nfo")
    assert nfo.read_bytes() == FORMS[form]


def test_a_genre_goes_beside_the_others_in_the_files_layout(library):
    nfo = library.put("a.nfo", FORMS["bom and crlf"])
    library.export("nfo", "sports")
    assert "Comédie</genre>\r\n\t<genre>sports</genre>\r\n\t".encode() in nfo.read_bytes()
    assert genres(nfo) == ["Drama / Comédie", "sports"]


def test_a_legacy_encoding_stays_readable(library):
    nfo = library.put("a.nfo", FORMS["windows-1252"])
    library.export("nfo", "comédie", "спорт")
    assert genres(nfo) == ["Drama / Comédie", "спорт"]


def test_a_new_file_leaves_the_title_and_scraping_to_the_server(library, move_machine):
    assert library.export("nfo", "sports").action == "create"
    nfo = library.folder / "a.nfo"
    root = ET.parse(nfo).getroot()
    assert (root.tag, root.attrib, root.find("title")) == ("movie", {"override": "true"}, None)
    assert "[scrape url]" in nfo.read_text()
    assert genres(nfo) == ["sports"]
    move_machine()
    assert library.undo("nfo").action == "delete"
    assert library.snapshot() == {"a.mp4": b""}


@pytest.mark.parametrize(
    ("video", "root"),
    [
        ("Show S01E02.mkv", "episodedetails"),
        ("Season 2/pilot.mkv", "episodedetails"),
        ("Show/pilot.mkv", "episodedetails"),
        ("walk 1920x1080.mkv", "movie"),
    ],
)
def test_a_new_file_has_the_root_for_its_kind(library, video, root):
    library.put("Show/tvshow.nfo", "<tvshow/>")
    assert ET.parse(library.export("nfo", "news", video=video).sidecar).getroot().tag == root


@pytest.mark.parametrize("theirs", ["Sports", "Drama / SPORTS ", "drama/sports"])
def test_a_persons_genre_is_never_claimed(library, theirs):
    nfo = library.put("a.nfo", f"<movie><genre>{theirs}</genre></movie>")
    assert library.export("nfo", "sports").action == "unchanged"
    library.export("nfo", "sports", "news")
    library.export("nfo", "music")
    assert genres(nfo) == [theirs, "music"]


def test_a_slash_does_not_split_our_genre(library):
    nfo = library.put("a.nfo", "<movie><genre>tv</genre><genre>shows</genre></movie>")
    library.export("nfo", "news/events", "tv/shows")
    assert genres(nfo) == ["tv", "shows", "news\u2215events"]
    assert library.export("nfo", "news/events").action == "unchanged"


@pytest.mark.parametrize(
    ("lock", "action"),
    [
        ("<lockdata> True </lockdata>", "locked"),
        ("<lockedfields>Name|Genres</lockedfields>", "locked"),
        ("<lockdata>false</lockdata><lockedfields>Name|Tags</lockedfields>", "update"),
    ],
)
def test_locks_hold_against_export_and_undo(library, lock, action):
    nfo = library.put("a.nfo", "<movie></movie>")
    library.export("nfo", "sports")
    nfo.write_text(nfo.read_text().replace("</movie>", f"{lock}</movie>"))
    assert library.export("nfo", "news").action == action
    assert library.undo("nfo").action == action
    assert genres(nfo) == (["sports"] if action == "locked" else [])


def test_our_genre_is_known_after_jellyfin_saves(library, move_machine):
    nfo = library.put("a.nfo", FILM)
    library.export("nfo", "sports")
    unknown = ET.tostring(ET.parse(nfo).find("vidgenre"), "unicode")
    nfo.write_text(f"<movie>\n <genre>Sports</genre>\n <genre>Drama</genre>\n {unknown}</movie>")
    move_machine()
    library.export("nfo", "news")
    assert genres(nfo) == ["Drama", "news"]


def test_our_genre_is_known_after_kodi_drops_the_note(library):
    nfo = library.put("a.nfo", FILM)
    library.export("nfo", "sports")
    nfo.write_text("<movie><playcount>1</playcount><genre>Drama / sports</genre></movie>")
    library.export("nfo", "news")
    assert genres(nfo) == ["Drama", "news"]
    library.undo("nfo")
    assert nfo.read_text() == "<movie><playcount>1</playcount><genre>Drama</genre></movie>"


def test_a_file_that_a_person_wrote_afresh_is_theirs(library):
    library.export("nfo", "sports")
    nfo = library.put("a.nfo", "<movie><genre>sports</genre></movie>")
    assert library.undo("nfo").action == "unchanged"
    assert genres(nfo) == ["sports"]


def test_after_an_undo_nothing_is_ours(library):
    library.export("nfo", "sports")
    library.put("a.nfo", "<movie><playcount>1</playcount></movie>")
    library.undo("nfo")
    nfo = library.put("a.nfo", "<movie><playcount>1</playcount><genre>sports</genre></movie>")
    library.export("nfo", "news")
    assert genres(nfo) == ["sports", "news"]


@pytest.mark.parametrize("existed", [True, False])
def test_undo_keeps_edits_made_between_exports(library, existed):
    if existed:
        library.put("a.nfo", "<movie></movie>")
    nfo = library.export("nfo", "sports").sidecar
    nfo.write_text(nfo.read_text().replace("</movie>", "<genre>Mine</genre></movie>"))
    library.export("nfo", "news")
    assert library.undo("nfo").action == "update"
    assert genres(nfo) == ["Mine"]
    assert ET.parse(nfo).find("vidgenre") is None


def test_a_genre_that_somebody_took_out_is_not_put_back(library):
    nfo = library.export("nfo", "sports").sidecar
    nfo.write_text(nfo.read_text().replace("<genre>sports", "<genre>Dance"))
    change = library.export("nfo", "sports")
    assert change.action == "unchanged"
    assert "took out sports" in change.note
    library.export("nfo", "news")
    library.export("nfo", "sports")
    assert genres(nfo) == ["Dance"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<movie>\n<title>A & B</title></movie>", "line 2"),
        (b"<movie><genre>cut", "not XML"),
        (b"\xdb\xdb release notes \xdb\xdb", "not XML"),
        (b"<tvshow></tvshow>", "<tvshow>"),
        (b'<!DOCTYPE movie [<!ENTITY a "b">]><movie><plot>&a;</plot></movie>', "entities"),
        (b"<movie>" + b"<a>" * 500, "nested"),
        (b"<movie><vidgenre>sports</vidgenre></movie>", "damaged"),
        ("<movie/>".encode("utf-16")[:-1], "damaged"),
        pytest.param(b"<movie>" + b"<a/>" * 250_000, "elements", id="crowded"),
        pytest.param(b" " * (16 * 2**20 + 1), "larger", id="huge"),
    ],
)
def test_what_cannot_be_parsed_is_left_alone(library, content, cause):
    nfo = library.put("a.nfo", content)
    bad, good = export(
        library.save(library.record("a.mp4", "news"), library.record("b.mp4", "news")), "nfo", True
    )
    assert (bad.action, good.action) == ("failed", "create")
    assert cause in bad.note
    assert nfo.read_bytes() == content


@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(st.lists(st.text(max_size=8), max_size=3), min_size=1, max_size=3),
)
def test_any_series_of_exports_settles_and_is_undone(library, move_machine, form, series):
    move_machine("state")
    nfo = library.put("a.nfo", FORMS[form])
    for names in series:
        assert library.export("nfo", *names).action != "failed"
        assert library.export("nfo", *names).action == "unchanged"
    move_machine()
    library.undo("nfo")
    assert nfo.read_bytes() == FORMS[form]
