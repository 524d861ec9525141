import xml.etree.ElementTree as ET
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import pictures
from support.media import write_video

from vidgenre.export import export
from vidgenre.inputs import read_metadata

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
    "ampersands": b'<movie><title>Q&A &nbsp;</title><thumb a="?b&c">?d=1&e</thumb></movie>',
    "no child": b"<musicvideo>\n</musicvideo>",
    "two episodes": b"<episodedetails><episode>1</episode></episodedetails>\n" * 2,
}
ONLY_WITH_JOURNAL = {"self-closing": b"<movie />", "empty": b"", "blank": b"\r\n"}


def genres(path):
    return [element.text for element in ET.parse(path).findall("genre")]


@pytest.mark.parametrize("form", FORMS | ONLY_WITH_JOURNAL)
def test_every_byte_survives_two_exports_and_an_undo(videos, form):
    before = (FORMS | ONLY_WITH_JOURNAL)[form]
    nfo = videos.put("a.nfo", before)
    assert videos.export("nfo", "スポーツ & <more>", force=True).added == ("スポーツ & <more>",)
    written = nfo.read_bytes()
    if form in FORMS:
        remaining = iter(written)
        assert all(byte in remaining for byte in before)
    assert videos.export("nfo", "スポーツ & <more>").action == "unchanged"
    assert nfo.read_bytes() == written
    change = videos.export("nfo", "news")
    assert (change.added, change.removed) == (("news",), ("スポーツ & <more>",))
    assert videos.undo("nfo").removed == ("news",)
    assert nfo.read_bytes() == before
    assert videos.undo("nfo").action == "unchanged"


@pytest.mark.parametrize("form", FORMS)
def test_undo_is_exact_on_another_machine(videos, move_machine, form):
    nfo = videos.put("a.nfo", FORMS[form])
    assert videos.export("nfo", "sports", force=True).action == "update"
    move_machine()
    videos.undo("nfo")
    assert nfo.read_bytes() == FORMS[form]


def test_a_genre_goes_beside_the_others_in_the_files_layout(videos):
    nfo = videos.put("a.nfo", FORMS["bom and crlf"])
    videos.export("nfo", "sports")
    assert "Comédie</genre>\r\n\t<genre>sports</genre>\r\n\t".encode() in nfo.read_bytes()
    assert genres(nfo) == ["Drama / Comédie", "sports"]


def test_a_legacy_encoding_stays_readable(videos):
    nfo = videos.put("a.nfo", FORMS["windows-1252"])
    videos.export("nfo", "comédie", "спорт")
    assert genres(nfo) == ["Drama / Comédie", "спорт"]


@pytest.mark.parametrize(
    ("video", "beside"),
    [
        ("Film (1999).mkv", {}),
        ("Film.1999.1080p.BluRay.mkv", {}),
        ("Film [1999]/film.mkv", {}),
        ("Film [tmdbid-1].mkv", {}),
        ("Show S01E02.mkv", {}),
        ("Show/Season 1/pilot.mkv", {"Show/tvshow.nfo": "<tvshow/>"}),
        ("VIDEO_TS/VTS_01_1.VOB", {}),
        ("Show (1999) [tvdbid-1]/Show - 012.mkv", {"Show (1999) [tvdbid-1]/b.mkv": ""}),
        ("Show {tvdb-1}/Arc/a.mkv", {}),
        ("Show/Show Season 1/01 - Pilot.mkv", {}),
        ("Show/Show.S02.1080p/pilot.mkv", {}),
        ("Show/Specials/pilot.mkv", {}),
        ("Show/Show.2020-03-04.mkv", {"Show/Show.2020-03-05.mkv": ""}),
        ("The Show/the show 2020-03-04.mkv", {"The Show/b.mkv": ""}),
        ("TV Shows/Show/pilot.mkv", {}),
        ("Show Episode 3.mkv", {}),
        ("[Group] Show - 012 [720p].mkv", {}),
        ("Film (1979)/Featurettes/x.mp4", {}),
        ("Film/Behind The Scenes/x.mp4", {}),
        ("Film/interviews/x.mp4", {"Film/Film.mkv": ""}),
        ("Film/Film.mkv", {}),
        ("Film/film-cd1.mkv", {"Film/film-cd2.mkv": ""}),
        ("Film/Film - 720p.mkv", {"Film/b.mkv": ""}),
        ("Film.BluRay.x264.mkv", {}),
        ("a-scene.mkv", {"a.mkv": "", "b.mkv": ""}),
        ("Film (1999).mkv", {"Film (1999).nfo": "<movie><title>Film</title></movie>"}),
        ("a.mkv", {"poster.jpg": ""}),
        ("a.mkv", {"a-fanart.jpg": "", "b.mkv": ""}),
        ("a.mkv", {"a.jpg": ""}),
        ("a-trailer.mkv", {"a.mkv": ""}),
        ("a.mkv", {"release.nfo": "Notes on this release: " + URL}),
        ("a.mkv", {"a.nfo": URL}),
        ("a.mkv", {"a.nfo": '<movie><uniqueid type="tmdb">1</uniqueid></movie>'}),
    ],
)
def test_nothing_is_written_where_it_may_hide_a_servers_genres(videos, video, beside):
    for name, text in (beside | {video: ""}).items():
        videos.put(name, text)
    before = videos.snapshot()
    change = videos.export("nfo", "news", video=video)
    assert (change.action, videos.snapshot()) == ("skipped", before)
    assert "--to jellyfin" in change.note
    results = videos.results
    assert export(results, "nfo", True, force=True)[0].added == ("news",)
    assert export(videos.save(videos.record(video, "art")), "nfo", True)[0].removed == ("news",)
    export(results, "nfo", True, undo=True)
    assert videos.snapshot() == before


@pytest.mark.parametrize(
    ("video", "beside"),
    [
        ("2019-07-04 beach.mp4", []),
        ("beach 2019-07-04.mp4", []),
        ("beach 04.07.2019.mp4", []),
        ("VID_20190704_2030.mp4", []),
        ("Holiday/beach.mp4", []),
        ("interviews/Ann.mp4", ["a.mp4", "b.mp4"]),
        ("Talk/Talk [dQw4w9WgXcQ].mp4", ["Talk/Talk [dQw4w9WgXcQ].info.json"]),
        ("a.mp4", ["a.webp", "a.info.json"]),
        ("a.mp4", ["folder.jpg", "b.mp4", "b-poster.jpg"]),
    ],
)
def test_home_videos_and_downloads_get_a_new_file(videos, video, beside):
    for name in beside:
        videos.put(name)
    assert videos.export("nfo", "news", video=video).action == "create"


@pytest.mark.parametrize("beside", [{}, {"a.nfo": b""}])
def test_no_file_is_made_unless_that_is_asked_for(videos, beside):
    for name, content in beside.items():
        videos.put(name, content)
    change = videos.export("nfo", "news", create=None)
    assert (change.action, videos.snapshot()) == ("skipped", {"a.mp4": b""} | beside)
    assert "--create" in change.note
    videos.export("nfo", "news")
    assert videos.export("nfo", "art", create=None).added == ("art",)


@pytest.mark.parametrize(
    ("name", "read", "info", "title"),
    [
        ("Name [dQw4w9WgXcQ]", 'Q&A: "é" <1>', None, 'Q&A: "é" <1>'),
        ("Name [dQw4w9WgXcQ]", "", '{"title": "Name: in full?"}', "Name: in full?"),
        ("Name [dQw4w9WgXcQ]", "", None, "Name"),
        ("Go [dQw4w9WgXcQ]", "", None, "Go"),
        ("VID_0001", "", None, "VID_0001"),
    ],
)
def test_a_new_file_has_the_title_that_was_read(videos, name, read, info, title):
    if info:
        videos.put(f"{name}.info.json", info)
    results = videos.save(videos.record(f"{name}.mp4", "news", title=read))
    (change,) = export(results, "nfo", True, create=True)
    assert ET.parse(change.sidecar).findtext("title") == title
    assert read_metadata(change.sidecar).title == ""


def read_by_jellyfin(nfo):
    """Its strict parser keeps what it has read when it meets a fault."""
    parser, found = ET.XMLPullParser(), []
    parser.feed(nfo.read_bytes())
    with suppress(ET.ParseError):
        for _, element in parser.read_events():
            found += [element.text] * (element.tag == "genre")
    return found


@pytest.mark.parametrize(
    ("inside", "read"),
    [
        ("<title>Q&A</title>", ["news"]),
        ('\n <title>A</title>\n <thumb a="?b&c"/>\n', ["news"]),
        ("<genre>Art</genre><plot>&nbsp;</plot><genre>Late</genre>", ["Art", "news"]),
        ("<!-- & --><plot><![CDATA[&]]></plot><genre>Art</genre>", ["Art", "news"]),
    ],
)
def test_our_genre_goes_before_a_bare_ampersand(videos, move_machine, inside, read):
    nfo = videos.put("a.nfo", f"<movie>{inside}</movie>")
    assert (videos.export("nfo", "news").note, read_by_jellyfin(nfo)) == ("", read)
    move_machine()
    videos.undo("nfo")
    assert nfo.read_text() == f"<movie>{inside}</movie>"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("<movie>\n<plot>Q&A</plot><genre>Art</genre></movie>", "bare & in line 2"),
        ('<movie a="&"></movie>', "bare & in line 1"),
        ('\n<?xml version="1.0"?><movie></movie>', "blank space"),
    ],
)
def test_a_genre_that_jellyfin_cannot_reach_is_reported(videos, text, cause):
    nfo = videos.put("a.nfo", text)
    for action in ("update", "unchanged"):
        change = videos.export("nfo", "news")
        assert change.action == action and "misses news" in change.note and cause in change.note
    assert read_by_jellyfin(nfo) == []


def test_a_genre_that_was_written_after_a_bare_ampersand_moves_up(videos):
    ours = '<genre>news</genre><vidgenre>{"genres": ["news"]}</vidgenre>'
    nfo = videos.put("a.nfo", f"<movie><title>Q&A</title>{ours}</movie>")
    assert [videos.export("nfo", "news").action for _ in range(2)] == ["update", "unchanged"]
    assert read_by_jellyfin(nfo) == ["news"]


def test_a_film_that_is_forced_is_still_scraped(videos):
    nfo = videos.export("nfo", "news", video="Film (1999).mkv", force=True).sidecar
    root = ET.parse(nfo).getroot()
    assert (root.attrib, root.find("title")) == ({"override": "true"}, None)
    assert "[scrape url]" in nfo.read_text()


def test_a_show_gets_the_genres_of_half_its_episodes(videos):
    show = videos.put("tvshow.nfo", "<tvshow><genre>Drama</genre></tvshow>")
    for number, genre in enumerate(["news", "art", "art"], 1):
        videos.put(f"Season 1/{number}.nfo", "<episodedetails></episodedetails>")
        results = videos.save(videos.record(f"Season 1/{number}.mkv", genre))
        export(results, "nfo", write=True)
        assert genres(videos.folder / f"Season 1/{number}.nfo") == [genre]
    assert genres(show) == ["Drama", "art"]
    every = videos.save(*(videos.record(f"Season 1/{number}.mkv") for number in (1, 2, 3)))
    export(every, "nfo", write=True, undo=True)
    assert show.read_text() == "<tvshow><genre>Drama</genre></tvshow>"


def test_the_genres_inside_a_video_are_not_hidden(videos):
    write_video(videos.folder / "a.mp4", pictures("red", 0), tags={"genre": "Drama; Art"})
    change = videos.export("nfo", "news", "art")
    assert (change.added, genres(change.sidecar)) == (("news",), ["Drama", "Art", "news"])
    assert videos.undo("nfo").action == "delete"


def test_our_title_is_never_input_text_but_a_persons_is(videos):
    nfo = videos.export("nfo", "sports", video="sports & é_01.mp4").sidecar
    assert read_metadata(nfo).title == ""
    nfo.write_text(nfo.read_text("utf-8").replace("é 01</title>", "games</title>"), "utf-8")
    videos.export("nfo", "news", video="sports & é_01.mp4")
    assert read_metadata(nfo).title == "sports & games"


def test_a_home_videos_new_file_is_whole_so_that_kodi_lists_it(videos, move_machine):
    assert videos.export("nfo", "sports").action == "create"
    nfo = videos.folder / "a.nfo"
    root = ET.parse(nfo).getroot()
    assert (root.tag, root.attrib, root.findtext("title")) == ("movie", {}, "a")
    assert "[scrape url]" not in nfo.read_text()
    assert genres(nfo) == ["sports"]
    move_machine()
    assert videos.undo("nfo").action == "delete"
    assert videos.snapshot() == {"a.mp4": b""}


@pytest.mark.parametrize(
    ("video", "root"),
    [
        ("Show S01E02.mkv", "episodedetails"),
        ("Season 2/pilot.mkv", "episodedetails"),
        ("Show/pilot.mkv", "episodedetails"),
        ("walk 1920x1080.mkv", "movie"),
    ],
)
def test_a_new_file_has_the_root_for_its_kind(videos, video, root):
    videos.put("Show/tvshow.nfo", "<tvshow/>")
    change, *_ = export(videos.save(videos.record(video, "news")), "nfo", True, force=True)
    assert ET.parse(change.sidecar).getroot().tag == root


@pytest.mark.parametrize("theirs", ["Sports", "Drama / SPORTS ", "drama/sports"])
def test_a_persons_genre_is_never_claimed(videos, theirs):
    nfo = videos.put("a.nfo", f"<movie><genre>{theirs}</genre></movie>")
    assert videos.export("nfo", "sports").action == "unchanged"
    videos.export("nfo", "sports", "news")
    videos.export("nfo", "music")
    assert genres(nfo) == [theirs, "music"]


def test_a_slash_does_not_split_our_genre(videos):
    nfo = videos.put("a.nfo", "<movie><genre>tv</genre><genre>shows</genre></movie>")
    videos.export("nfo", "news/events", "tv/shows")
    assert genres(nfo) == ["tv", "shows", "news\u2215events"]
    assert videos.export("nfo", "news/events").action == "unchanged"


@pytest.mark.parametrize(
    ("lock", "action"),
    [
        ("<lockdata> True </lockdata>", "locked"),
        ("<lockedfields>Name|Genres</lockedfields>", "locked"),
        ("<lockdata>false</lockdata><lockedfields>Name|Tags</lockedfields>", "update"),
    ],
)
def test_locks_hold_against_export_and_undo(videos, lock, action):
    nfo = videos.put("a.nfo", "<movie></movie>")
    videos.export("nfo", "sports")
    nfo.write_text(nfo.read_text().replace("</movie>", f"{lock}</movie>"))
    assert videos.export("nfo", "news").action == action
    assert videos.undo("nfo").action == action
    assert genres(nfo) == (["sports"] if action == "locked" else [])


def test_our_genre_is_known_after_jellyfin_saves(videos, move_machine):
    nfo = videos.put("a.nfo", FILM)
    videos.export("nfo", "sports")
    unknown = ET.tostring(ET.parse(nfo).find("vidgenre"), "unicode")
    nfo.write_text(f"<movie>\n <genre>Sports</genre>\n <genre>Drama</genre>\n {unknown}</movie>")
    move_machine()
    videos.export("nfo", "news")
    assert genres(nfo) == ["Drama", "news"]


def test_our_genre_is_known_after_kodi_drops_the_note(videos):
    nfo = videos.put("a.nfo", FILM)
    videos.export("nfo", "sports")
    nfo.write_text("<movie><playcount>1</playcount><genre>Drama / sports</genre></movie>")
    videos.export("nfo", "news")
    assert genres(nfo) == ["Drama", "news"]
    videos.undo("nfo")
    assert nfo.read_text() == "<movie><playcount>1</playcount><genre>Drama</genre></movie>"


def test_a_file_that_a_person_wrote_afresh_is_theirs(videos):
    videos.export("nfo", "sports")
    nfo = videos.put("a.nfo", "<movie><genre>sports</genre></movie>")
    assert videos.undo("nfo").action == "unchanged"
    assert genres(nfo) == ["sports"]


def test_after_an_undo_nothing_is_ours(videos):
    videos.export("nfo", "sports")
    videos.put("a.nfo", "<movie><playcount>1</playcount></movie>")
    videos.undo("nfo")
    nfo = videos.put("a.nfo", "<movie><playcount>1</playcount><genre>sports</genre></movie>")
    videos.export("nfo", "news")
    assert genres(nfo) == ["sports", "news"]


@pytest.mark.parametrize("existed", [True, False])
def test_undo_keeps_edits_made_between_exports(videos, existed):
    if existed:
        videos.put("a.nfo", "<movie></movie>")
    nfo = videos.export("nfo", "sports").sidecar
    nfo.write_text(nfo.read_text().replace("</movie>", "<genre>Mine</genre></movie>"))
    videos.export("nfo", "news")
    assert videos.undo("nfo").action == "update"
    assert genres(nfo) == ["Mine"]
    assert ET.parse(nfo).find("vidgenre") is None


def test_a_genre_that_somebody_took_out_is_not_put_back(videos):
    nfo = videos.export("nfo", "sports").sidecar
    nfo.write_text(nfo.read_text().replace("<genre>sports", "<genre>Dance"))
    change = videos.export("nfo", "sports")
    assert change.action == "unchanged"
    assert "took out sports" in change.note
    videos.export("nfo", "news")
    videos.export("nfo", "sports")
    assert genres(nfo) == ["Dance"]
    videos.export("nfo", "sports", restore=True)
    assert genres(nfo) == ["Dance", "sports"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"<movie>\n<title>A < B</title></movie>", "line 2"),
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
def test_what_cannot_be_parsed_is_left_alone(videos, content, cause):
    nfo = videos.put("a.nfo", content)
    results = videos.save(videos.record("a.mp4", "news"), videos.record("b.mp4", "news"))
    bad, good = export(results, "nfo", True, create=True)
    assert (bad.action, good.action) == ("failed", "create")
    assert cause in bad.note
    assert nfo.read_bytes() == content


@given(
    st.sampled_from(sorted(FORMS)),
    st.lists(st.lists(st.text(max_size=8), max_size=3), min_size=1, max_size=3),
)
def test_any_series_of_exports_settles_and_is_undone(videos, move_machine, form, series):
    move_machine("state")
    nfo = videos.put("a.nfo", FORMS[form])
    for names in series:
        assert videos.export("nfo", *names, force=True).action != "failed"
        assert videos.export("nfo", *names).action == "unchanged"
    move_machine()
    videos.undo("nfo")
    assert nfo.read_bytes() == FORMS[form]
