import copy
import os

import pytest
from support import jellyfin
from support.jellyfin import item

from vidgenre.errors import InputError, SetupError
from vidgenre.export import export, journal
from vidgenre.export.answer import Answer
from vidgenre.export.export_note import ExportNote
from vidgenre.export.jellyfin import export_to_jellyfin
from vidgenre.export.jellyfin_client import Jellyfin
from vidgenre.export.mode import Mode
from vidgenre.store.journal import prepare as prepare_journal


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("JELLYFIN_API_KEY", jellyfin.KEY)
    monkeypatch.setattr("vidgenre.remote.calls.BACKOFF_S", 0)
    with jellyfin.Server() as running:
        yield running
        running.shutdown()
    assert running.violations == []


@pytest.fixture
def send(videos, server):
    def send(*genres, video="a.mp4", write=True, **options):
        results = videos.save(videos.record(video, *genres))
        (change,) = export(results, "jellyfin", write, **({"server": server.url} | options))
        return change

    return send


@pytest.fixture
def genres(videos, server):
    """The genres of the one item, a.mp4, as they are when called."""
    server.hold(item(1, videos.folder / "a.mp4", ["Drama", "News"]))
    return lambda: server.items[f"{1:032x}"]["Genres"]


def posts(server):
    return [call for call in server.calls if call[0] == "POST"]


def test_a_dry_run_tells_the_same_and_touches_nothing(send, genres, server, tmp_path):
    planned = send("sports", "news", write=False)
    assert (planned.action, planned.added) == ("update", ("sports",))
    assert not posts(server) and not (tmp_path / "state").exists()
    assert send("sports", "news") == planned


def test_ours_are_replaced_and_the_servers_are_kept(send, genres, server):
    send("sports", "news")
    assert genres() == ["Drama", "News", "sports"]
    server.calls.clear()
    assert send("sports", "news").action == "unchanged"
    assert [route for _, route in server.calls] == ["/Items", "/System/Info/Public"]
    genres().append("Typed")
    change = send("a/b")
    assert (change.added, change.removed) == (("a/b",), ("sports",))
    assert genres() == ["Drama", "News", "Typed", "a/b"]
    assert send(undo=True).removed == ("a/b",)
    assert genres() == ["Drama", "News", "Typed"]


def test_a_genre_that_somebody_took_out_is_not_put_back(send, genres):
    send("sports")
    genres().remove("sports")
    assert "took out sports" in send("sports").note
    assert send("sports", "art").added == ("art",)
    send(undo=True)
    assert send("sports").added == ("sports",)


def test_a_genre_that_was_picked_out_from_ours_stays_out(send, genres, server):
    send("sports", "art")
    genres().remove("sports")
    assert send("sports", "art").note == "somebody took out sports: not put back"
    server.items[f"{1:032x}"] |= {"Genres": ["Drama"], "CommunityRating": 7.4}
    send("sports", "art", restore=True)
    assert genres() == ["Drama", "art"]


@pytest.mark.parametrize(
    "renewed", [{"CommunityRating": 7.4}, {"RunTimeTicks": 5}, {"ProviderIds": {"Tmdb": "1"}}]
)
def test_what_a_refresh_dropped_is_put_back(send, genres, server, renewed):
    send("sports")
    server.items[f"{1:032x}"] |= {"Genres": ["Drama", "Crime"], **renewed}
    assert send("sports").added == ("sports",)
    assert genres() == ["Drama", "Crime", "sports"]


def test_a_loss_that_the_item_does_not_explain_is_reported_until_restored(send, genres, server):
    send("sports", "art")
    server.items[f"{1:032x}"]["CommunityRating"] = 7.4
    send("sports", "art")
    genres()[:] = ["Drama", "News"]
    for _ in range(2):
        change = send("sports", "art")
        assert change.action == "unchanged" and "--restore" in change.note
    assert send("sports", "art", restore=True).added == ("sports", "art")
    assert send(undo=True).removed == ("sports", "art")


def test_what_an_earlier_release_took_for_a_veto_can_be_restored(send, genres):
    prepare_journal()
    journal.remember_item("d" * 32, f"{1:032x}", ExportNote(rejected=("sports",)))
    assert "--restore" in send("sports").note
    assert send("sports", restore=True).added == ("sports",)


def test_the_cast_keeps_its_order(send, genres, server):
    send("sports")
    for field in jellyfin.CREDITS:
        assert [one["Name"] for one in server.items[f"{1:032x}"][field]] == ["Zoe", "Ann"]


def test_our_genre_is_known_on_the_new_item_of_a_renamed_video(send, genres, server, videos):
    send("sports")
    old, new = videos.folder / "a.mp4", videos.folder / "b.mp4"
    old.rename(new)
    server.hold(item(2, new, genres()))
    with Jellyfin(server.url) as client:
        answer = Answer(new, ("art",), former_paths=(old,))
        export_to_jellyfin([answer], client, (), Mode(write=True))
    assert server.items[f"{2:032x}"]["Genres"] == ["Drama", "News", "art"]


@pytest.mark.parametrize("lock", [{"LockData": True}, {"LockedFields": ["Name", "Genres"]}])
def test_locks_hold_against_export_and_undo(send, genres, server, lock):
    send("sports")
    server.items[f"{1:032x}"] |= lock
    assert (send("art").action, send(undo=True).action) == ("locked", "locked")
    server.items[f"{1:032x}"] |= {"LockData": False, "LockedFields": []}
    assert send(undo=True).removed == ("sports",)


def test_an_edit_made_since_the_listing_is_kept(send, genres, server):
    def edit_once_listed(_):
        if server.calls[-1] == ("GET", "/Users"):
            genres().append("Typed")

    server.fault = edit_once_listed
    send("sports")
    assert genres() == ["Drama", "News", "Typed", "sports"]


@pytest.mark.parametrize("fault", ["dropped after", "dropped before"])
def test_an_update_without_an_answer_can_be_repeated_or_undone(send, genres, server, fault):
    send("sports")
    server.fault = lambda method: fault if method == "POST" else None
    assert send("art").action == "failed"
    server.fault = lambda _: None
    send("art")
    assert genres() == ["Drama", "News", "art"]
    send(undo=True)
    assert genres() == ["Drama", "News"]


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_export_and_undo_leave_every_item_as_it_was_though_calls_fail(videos, server, count):
    sizes = {"Width": 320, "Height": 180, "TileWidth": 10, "TileHeight": 10}
    odd = [{}, {"LockData": True}, {"Trickplay": {"1": {"320": sizes}}}, {"Overview": None}, {}]
    theirs = [[], ["Drama"], ["SPORTS", "Comédie"]]
    for n in range(count):
        server.hold(item(n, videos.folder / f"{n}.mp4", theirs[n % 3], **odd[n % 5]))
    before = copy.deepcopy(server.items)
    results = videos.save(*(videos.record(f"{n}.mp4", "sports", "art") for n in range(count)))
    server.largest_page = count // 3
    server.fail_a_share(0.1)
    changes = export(results, "jellyfin", write=True, server=server.url)
    assert [c.action for c in changes] == [("update", "locked")[n % 5 == 1] for n in range(count)]
    for change, (number, old) in zip(changes, before.items(), strict=True):
        assert server.items[number] == old | {"Genres": [*old["Genres"], *change.added]}
        assert old["LockData"] or "art" in change.added
    export(results, "jellyfin", write=True, undo=True, server=server.url)
    assert server.items == before


@pytest.mark.parametrize(
    ("video", "there", "mapped"),
    [
        ("Ü/a.mp4", "/media/U\u0308/a.mp4", "/media/"),
        ("x/a.mp4", "D:\\Films\\x\\a.mp4", "D:\\Films"),
        ("f/VIDEO_TS/VTS_01_1.VOB", "/media/f", "/media"),
        ("a-cd2.avi", "/media/a-cd1.avi", "/media"),
        ("f/f - 720p.mkv", "/media/f/f - 4K.mkv", "/media"),
    ],
)
def test_items_are_found_by_the_servers_paths(send, videos, server, video, there, mapped):
    server.hold(item(1, there), item(2, "/media/other/a.mp4"))
    paths = [f"{videos.folder.parent}=/wrong", f"{videos.folder}={mapped}"]
    assert send("art", video=video, paths=paths).added == ("art",)
    assert [one["Genres"] for one in server.items.values()] == [["art"], []]


def test_a_missing_mapping_is_suggested(send, videos, server):
    server.hold(item(1, "/media/x/a.mp4"))
    with pytest.raises(InputError, match=f"--map '{videos.folder}=/media'"):
        send("art", video="x/a.mp4")


def test_a_video_that_the_server_lacks_is_skipped(videos, server, genres):
    results = videos.save(videos.record("a.mp4", "art"), videos.record("new.mp4", "art"))
    assert [c.action for c in export(results, "jellyfin", server=server.url)] == [
        "update",
        "skipped",
    ]


def test_a_server_that_goes_down_is_not_waited_on_for_every_item(videos, server):
    server.hold(*(item(n, videos.folder / f"{n}.mp4") for n in range(20)))
    results = videos.save(*(videos.record(f"{n}.mp4", "art") for n in range(20)))
    server.fault = lambda method: "503" if method == "POST" else None
    changes = export(results, "jellyfin", write=True, server=server.url)
    assert {change.action for change in changes} == {"failed"}
    assert len(set(posts(server))) == 5


def test_wrong_calls_are_refused_and_never_show_the_key(send, genres, server, monkeypatch):
    assert send("art", server=f"{server.url}/web/#/home.html").action == "update"
    with pytest.raises(SetupError, match="redirects to"):
        send("art", server=server.url.removesuffix("/jellyfin"))
    for options in ({"server": None}, {"server": "jellyfin:8096"}, {"paths": ["/media"]}):
        with pytest.raises(InputError, match=r"--server|--map"):
            send("art", **options)
    for key in ("", "wrong", 'a"\r\nX: y'):
        monkeypatch.setenv("JELLYFIN_API_KEY", key)
        with pytest.raises(SetupError, match="Set JELLYFIN_API_KEY") as caught:
            send("art")
        assert "wrong" not in str(caught.value)


@pytest.mark.skipif(not os.environ.get("JELLYFIN_OPENAPI"), reason="needs Jellyfin's description")
def test_the_stand_in_notices_what_the_description_forbids():
    route, wrong = f"/Items/{1:032x}", {"Genres": "art", "Unknown": 1}
    assert len(jellyfin._violations("POST", route, {"x": ["1"]}, wrong, 204, None)) == 3
    assert jellyfin._violations("GET", "/Items", {"fields": ["Nothing"]}, None, 200, {})
    assert jellyfin._violations("GET", "/Items", {}, None, 200, {"Items": [wrong]})
