import shutil
import threading

from vidgenre.library import watching


def test_a_file_is_settled_once_it_has_stood_still():
    now = [0.0]
    is_settled = watching.Settling(5, lambda: now[0])
    looks = []
    for now[0], stamp in [(0, "a"), (4, "a"), (6, "b"), (10, "b"), (11, "b")]:
        looks.append(is_settled("file:x", stamp))
    assert looks == [False, False, False, False, True]


def test_watching_waits_for_a_copy_and_outlasts_an_unmounted_disk(
    library, videos, colours, tmp_path, monkeypatch
):
    rounds = library.watch(interval_s=0.01, settle_s=0, stop=(stop := threading.Event()))
    data = colours.with_name("6.mp4").read_bytes()
    for size in (100, 200, len(data)):
        (videos / "6.mp4").write_bytes(data[:size])
        assert (next(rounds).unsettled, library.count()) == (["6.mp4"], 6)
    assert next(rounds).added == [str(videos / "6.mp4")]

    (videos / "0.mp4").rename(videos / "first.mp4")
    changes = next(rounds)
    assert (len(changes.moved), changes.missing) == (1, [])

    waits, wait = [], watching._await_change

    def mount_again(*values):
        wait(*values)
        waits.append(values)
        if len(waits) == 3:
            shutil.move(tmp_path / "away", videos)

    monkeypatch.setattr(watching, "_await_change", mount_again)
    videos.rename(tmp_path / "away")
    assert (next(rounds).videos, len(waits)) == (7, 3)
    stop.set()
    assert list(rounds) == []
