import json
import shutil
import subprocess
import threading

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st
from support.collections import pictures, run, title
from support.media import write_video
from support.peertube import PASSWORD, TOKEN_LIFE_S, Server, uuid_of
from support.web import Web

import vidgenre
from vidgenre.errors import InputError, SetupError
from vidgenre.export import export
from vidgenre.inputs import read_examples, read_videos
from vidgenre.inputs.peertube import Site, site_of
from vidgenre.remote import peertube
from vidgenre.service.review import background_sync

MUSIC, SPORTS, FOOD = 1, 5, 18
COLOURS = {"1": "red", "5": "green", "18": "blue"}


@pytest.fixture
def tube(tmp_path, monkeypatch, move_machine):
    (tmp_path / "files" / "private").mkdir(parents=True)
    peertube._kept.cache_clear()  # A later server may get an earlier one's port.
    with Server(tmp_path / "files") as server:
        for module in ("remote.calls", "remote.peertube", "inputs.peertube.details"):
            monkeypatch.setattr(f"vidgenre.{module}.time", server.clock)
        monkeypatch.setattr("vidgenre.inputs.peertube.examples.time", server.clock)
        monkeypatch.delenv("PEERTUBE_TOKEN", raising=False)
        for name, value in {"URL": server.url, "USERNAME": "root", "PASSWORD": PASSWORD}.items():
            monkeypatch.setenv(f"PEERTUBE_{name}", value)
        yield server
    assert server.violations == []


@pytest.fixture
def library(tube, tmp_path, tiny):
    """Three videos of text alone, of which the first has its uploader's category."""
    for number in range(3):
        tube.upload(number, category=None if number else FOOD)
    with vidgenre.Library(tube.url, tmp_path / "library") as library:
        library.sync(recipe=tiny, use="metadata", threshold=1, learning=False)
        library.label({uuid_of(1): "Music", uuid_of(2): "Music"})
        yield library


@pytest.fixture
def upload_colour(tube, colours):
    """Uploads red, green and blue videos in turn, which `colour_model` is sure of."""
    tube.categories = COLOURS
    shutil.copytree(colours.parent, tube.root, dirs_exist_ok=True)

    def upload(number, **fields):
        name = title(list(COLOURS.values())[number % 3], number % 18)
        tube.upload(
            number,
            f"{number % 18}.mp4",
            name=name,
            description=name,
            tags=name.split()[:1],
            **fields,
        )

    return upload


def send(library, **keywords):
    changes = export(library, "peertube", **{"write": True} | keywords)
    return {int(one.video.name[-12:], 16): one for one in changes}


def ids(address):
    return [int(one.video.id[-12:], 16) for one in read_videos([address])]


def about_single_videos(tube):
    return [call for call in tube.calls if call[1].startswith("/videos/0")]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("https://Tube.example/", {}),
        ("https://tube.example/videos/browse?scope=local", {}),
        ("https://tube.example/c/news/videos?s=1", {"channel": "news"}),
        ("https://tube.example/video-channels/news@tube.example", {"channel": "news"}),
        ("https://tube.example/a/ann.b/video-channels", {"account": "ann.b"}),
        ("https://tube.example/a/clip.mp4", None),
        ("https://tube.example/?id=5", None),
        ("s3://bucket", None),
    ],
)
def test_addresses_as_people_copy_them(typed, meant):
    assert site_of(typed) == (None if meant is None else Site("https://tube.example", **meant))


def test_what_each_login_sees(tube, monkeypatch):
    tube.upload(0), tube.upload(1, owner="bob"), tube.upload(2, nsfw=True)
    tube.upload(3, privacy=3), tube.upload(4, owner="bob", privacy=3)
    tube.upload(5, isLive=True), tube.upload(6, isLocal=False, owner="bob")
    tube.upload(7, state={"id": 2})
    assert ids(tube.url) == [0, 1, 2, 3, 4]
    assert ids(f"{tube.url}/c/bob_channel/videos") == ids(f"{tube.url}/a/bob") == [1, 4]
    with pytest.raises(InputError, match="does not exist"):
        ids(f"{tube.url}/c/nobody")
    monkeypatch.setenv("PEERTUBE_USERNAME", "ann")
    assert ids(tube.url) == [0, 1, 2, 3]
    monkeypatch.setenv("PEERTUBE_URL", "https://another.example")
    tube.requests.clear()
    assert ids(tube.url) == [0, 1, 2]
    assert not any(headers["Authorization"] for _, _, headers, _ in tube.requests)
    monkeypatch.delenv("PEERTUBE_URL")
    with pytest.raises(SetupError, match="Set PEERTUBE_URL"):
        ids(tube.url)


def test_another_kind_of_server_is_named_as_such(tube, tmp_path):
    with Web(tmp_path) as web, pytest.raises(SetupError, match="does not answer as PeerTube"):
        ids(web.url)


@seed(0)
@settings(max_examples=10, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(0, 110), min_size=3, max_size=3))
def test_deletions_between_pages_hide_no_other_video(tube, deleted):
    tube.videos.clear()
    for number in range(340):
        tube.upload(number)
    counts = iter([0, *deleted])

    def delete_newest(method, route):
        for _ in range(next(counts, 0) if route == "/videos" else 0):
            tube.videos.popitem()

    tube.trouble = delete_newest
    assert {one.uuid for one in Site(tube.url).videos()} >= tube.videos.keys()


def test_tokens_are_renewed(tube, monkeypatch):
    tube.upload(0, privacy=3)
    for lapse in (lambda: None, lambda: tube.clock.sleep(TOKEN_LIFE_S), tube.tokens.clear):
        lapse()
        assert ids(tube.url) == [0]
    assert tube.grants == {"password": 1, "refresh_token": 2}
    monkeypatch.setenv("PEERTUBE_PASSWORD", "wrong one")
    with pytest.raises(SetupError, match="refuses the login"):
        ids(tube.url)
    monkeypatch.delenv("PEERTUBE_USERNAME"), monkeypatch.delenv("PEERTUBE_PASSWORD")
    monkeypatch.setenv("PEERTUBE_TOKEN", tube.token_for("root"))
    assert ids(tube.url) == [0]
    tube.clock.sleep(TOKEN_LIFE_S)
    with pytest.raises(SetupError, match="may have expired"):
        ids(tube.url)


def test_files_and_captions_are_read_once_and_the_token_stays_home(tube, tmp_path, tiny):
    for number, name in enumerate(("a.mp4", "private/b.mp4", "c.mp4")):
        write_video(tube.root / name, pictures("red", number), fps=2)
    (tube.root / "fr.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:02.000\nBonjour tout le monde\n")
    with Web(tube.root) as storage, vidgenre.Library(tube.url, tmp_path / "library") as library:
        tube.captions[tube.upload(0, "a.mp4", SPORTS)] = [
            {"language": {"id": code}, "captionPath": f"/{code}.vtt"} for code in ("en", "fr")
        ]
        tube.upload(1, "private/b.mp4", privacy=3)
        tube.upload(2, f"{storage.url}/c.mp4", privacy=3)
        before = tube.snapshot()
        assert not library.sync(recipe=tiny, threshold=0, learning=False).failed
        records = [library.get(uuid_of(number)) for number in range(3)]
        assert all("frames" in one.used for one in records)
        assert "speech" in records[0].used
        assert (records[0].genres, records[0].genre_ids) == (("Sports",), ("5",))
        assert storage.requests
        assert not any(headers["Authorization"] for _, _, headers, _ in storage.requests)

        assert [one.action for one in send(library).values()] == ["skipped", "update", "update"]
        tube.calls.clear(), tube.requests.clear(), storage.requests.clear()
        assert not library.sync()
        assert not about_single_videos(tube)
        assert all(path.startswith("/api") for _, path, *_ in tube.requests + storage.requests)
        assert [one.video.id for one in library.examples()] == [uuid_of(0)]
        assert [one.genres for one in read_examples(tube.url)] == [("Sports",), (), ()]
        with library.database.reading() as connection:
            assert [row[0] for row in connection.execute("SELECT source FROM actions")] == ["site"]
        send(library, undo=True)
        assert tube.snapshot() == before
    kept = (one for one in tmp_path.rglob("*") if one.is_file())
    assert not any(b"hush" in one.read_bytes() or b"staple" in one.read_bytes() for one in kept)


def test_changes_on_the_site_reach_the_library(tube, library):
    tube.edit(0, category=SPORTS, tags=["new"])
    tube.edit(1, state={"id": 9})
    del tube.videos[uuid_of(2)]
    tube.categories["5"] = "Sport"
    changes = library.sync()
    assert (changes.changed, changes.missing) == ([uuid_of(0)], [uuid_of(2)])
    assert library.get(uuid_of(0)).genres == ("Sport",)
    tube.edit(0, category=None)
    library.sync()
    assert library.get(uuid_of(0)).by == "model"


def test_a_failing_server_makes_no_video_missing(tube, library, move_machine):
    tube.trouble = lambda *call: "500" if tube.calls.count(("GET", "/videos")) > 1 else None
    tube.calls.clear()
    with pytest.raises(InputError, match="left as it was"):
        library.sync()
    move_machine()
    tube.trouble = lambda _, route: "500" if route.endswith(uuid_of(1)) else None
    assert [one.id for one in library.sync().failed] == [uuid_of(1)]
    assert not library.missing()


def test_export_shows_first_follows_the_library_and_can_be_undone(tube, library):
    before = tube.snapshot()
    shown = send(library, write=False)
    assert tube.snapshot() == before
    assert send(library) == shown
    assert tube.chosen() == {0: FOOD, 1: MUSIC, 2: MUSIC}
    library.label({uuid_of(0): "Sports", uuid_of(1): "Sports"})
    library.rename_genre("Sports", "Athletics")
    assert (send(library)[1].added, tube.chosen()) == (("Sports",), {0: FOOD, 1: SPORTS, 2: MUSIC})
    send(library, undo=True)
    assert tube.snapshot() == before
    assert send(library)[2] == shown[2]


def test_a_choice_since_the_sync_or_the_listing_stands(tube, library):
    tube.edit(0, category=None)

    def choose_meanwhile(method, route):
        if method == "PUT" and route.endswith(uuid_of(1)):
            tube.edit(1, category=FOOD), tube.edit(2, category=SPORTS)
            return "503"
        return None

    tube.trouble = choose_meanwhile
    assert {one.action for one in send(library).values()} == {"skipped"}
    send(library, undo=True)
    assert tube.chosen() == {0: None, 1: FOOD, 2: SPORTS}


def test_a_person_who_overrules_us_has_the_last_word(tube, library):
    send(library)
    tube.edit(1, category=None), tube.edit(2, category=FOOD)
    for _ in range(2):
        assert "cleared" in send(library)[1].note
        library.sync()
    tube.edit(2, category=MUSIC)
    send(library, undo=True)
    assert tube.chosen() == {0: FOOD, 1: None, 2: MUSIC}
    assert send(library, restore=True)[1].added == ("Music",)


@pytest.mark.parametrize("has_arrived", [True, False])
def test_being_killed_around_a_write_loses_nothing(tube, library, monkeypatch, has_arrived):
    before, real = tube.snapshot(), peertube.PeerTube.set_category

    def killed(*arguments):
        if has_arrived:
            real(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(peertube.PeerTube, "set_category", killed)
        send(library)
    assert [one.genres for one in read_videos([tube.url])] == [("Food",), (), ()]
    send(library)
    assert tube.chosen() == {0: FOOD, 1: MUSIC, 2: MUSIC}
    send(library, undo=True)
    assert tube.snapshot() == before


def test_a_user_changes_only_their_own(tube, library, monkeypatch):
    tube.edit(2, account={"name": "bob"})
    monkeypatch.setenv("PEERTUBE_USERNAME", "ann")
    assert "may not change" in send(library)[2].note
    assert tube.chosen() == {0: FOOD, 1: MUSIC, 2: None}
    monkeypatch.delenv("PEERTUBE_USERNAME"), monkeypatch.delenv("PEERTUBE_PASSWORD")
    with pytest.raises(SetupError, match="needs a login"):
        send(library)


def test_other_genres_are_matched_to_categories_by_name(tube, library):
    own = [vidgenre.Genre("music", id="5"), vidgenre.Genre("jazz", parent="music")]
    with vidgenre.Library(tube.url, library.folder.with_name("other")) as other:
        recipe = library.spec().recipe
        other.sync(genres=[*own, "law"], recipe=recipe, use="metadata", threshold=1, learning=False)
        assert not other.examples()
        other.label({uuid_of(1): "jazz", uuid_of(2): "law"})
        assert "none of PeerTube's" in send(other)[2].note
    assert tube.chosen() == {0: FOOD, 1: MUSIC, 2: None}


def test_the_commands(tube, upload_colour, tiny, colour_model, monkeypatch):
    upload_colour(0), upload_colour(1, state={"id": 2})
    tagged = run("tag", tube.url, "--recipe", tiny, "--format", "jsonl")
    record = json.loads(tagged.stdout)
    assert (record["id"], set(record["scores"])) == (uuid_of(0), set(tube.categories.values()))

    class TwoRounds(threading.Event):
        def wait(self, seconds):
            assert seconds == 60
            rounds.append(tube.chosen())
            tube.edit(1, state={"id": 1})
            if rounds[1:]:
                self.set()

    rounds = []
    monkeypatch.setattr("vidgenre.cli.sync.Event", TwoRounds)
    options = "--model", colour_model, "--threshold", 0, "--watch", "--export", "peertube"
    synced = run("sync", tube.url, *options)
    assert (synced.returncode, rounds) == (0, [{0: 1, 1: None}, {0: 1, 1: 5}]), synced.stderr
    shown = run("export", f"{tube.url}/home", "--to", "peertube", "--undo")
    assert f"{title('green', 1)}  -green" in shown.stdout
    assert "Add --write" in shown.stderr


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg writes the playlist")
def test_a_private_video_that_has_only_hls(tube, tiny):
    write_video(tube.root / "a.mp4", pictures("red", 0, 16), fps=2, gop=4)
    hls = "-c copy -hls_segment_type fmp4 -hls_flags single_file -hls_playlist_type vod"
    command = f"ffmpeg -v error -i a.mp4 {hls} -master_pl_name master.m3u8 private/360.m3u8"
    subprocess.run(command.split(), cwd=tube.root, check=True)
    tube.upload(0, "private/master.m3u8", privacy=3)
    (record,) = vidgenre.tag(tube.url, recipe=tiny)
    assert "frames" in record.used, record.error


@pytest.mark.slow
def test_2000_videos_with_a_tenth_of_the_calls_failing(tube, upload_colour, colour_model, tmp_path):
    for number in range(2000):
        category = None if number % 5 else (1, 5, 18)[number % 3]
        upload_colour(number, category=category, privacy=1 + number % 4)
    before, chosen = tube.snapshot(), tube.chosen()
    tube.fail_a_share(0.1)
    with vidgenre.Library(tube.url, tmp_path / "library") as library:
        assert library.sync(model=colour_model, threshold=0, learning=False).videos == 2000
        assert sum(one.action == "update" for one in send(library).values()) == 1600
        assert all(now == (chosen[n] or now) and now for n, now in tube.chosen().items())
        library.sync()
        assert len(library.examples()) == 400
        assert sum(one.action == "update" for one in send(library, undo=True).values()) == 1600
    assert tube.snapshot() == before


def test_tables_for_the_eye_have_titles_and_counts_have_ids(tube, library):
    def listed(*words):
        return run("list", tube.url, "--state", library.folder, *words).stdout

    assert f"{uuid_of(0)}  Fête 0" in listed()
    assert listed("--counts", "--by", "person").split()[2:6] == ["genre_id", "Music", "2", "1"]
    counted = json.loads(listed("--counts", "--format", "json"))
    assert {"genre": "Food", "videos": 1, "genre_id": "18"} in counted
    for words in ([], ["--counts"]) * 2:  # Each is known again as results, and so replaced.
        again = run("list", tube.url, "--state", library.folder, *words, "-o", tube.root / "a.txt")
        assert again.returncode == 0, again.stderr
    run("sync", tube.url, "--state", library.folder, "--facet", "form", "--genres", "talk,song")
    assert f"{uuid_of(0)}  Fête 0" in listed()


def test_serving_a_site_lists_it_once_a_minute(tube, library, monkeypatch):
    monkeypatch.setattr(background_sync, "time", tube.clock)
    served = background_sync.BackgroundSync(library, *[lambda: None] * 3, threading.Lock())
    served._step()
    tube.upload(3)
    for pause_s, count in ((30, 3), (31, 4)):
        tube.clock.sleep(pause_s)
        served._step()
        assert library.count() == count
