"""Runs that are interrupted or meet a fault end with the results of an unbroken one."""

import os
import signal
import sys
from contextlib import contextmanager

import pytest
from support.collections import run, run_process
from support.faults import MeanColour, alive, outcomes, site, started, until

from vidgenre import errors
from vidgenre.extraction import Options, extract_all
from vidgenre.media import Decoder
from vidgenre.store.feature_cache import Cache

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals and limits")

# Holds whichever process stores entries once there are some, as a download or a slow network would.
HOLD = """
import pathlib, sys, time

def hold(event, arguments):
    if event == "os.rename" and str(arguments[1]).endswith(".features"):
        if len(list(pathlib.Path({cache!r}).rglob("*.features"))) > 30:
            pathlib.Path({mark!r}).touch()
            time.sleep(600)

sys.addaudithook(hold)
"""


@contextmanager
def held(folder, *arguments):
    """Yield a command, and all its processes, once it has stored part of the collection."""
    code = HOLD.format(cache=str(folder / "cache"), mark=str(folder / "held"))
    (folder / "scratch").mkdir()
    environment = site(folder, code) | {"TMPDIR": str(folder / "scratch")}
    with started("-m", "vidgenre", *arguments, env=environment) as process:
        until(lambda: (folder / "held").exists() or process.poll() is not None)
        yield process, [process, *process.children(recursive=True)]


@pytest.fixture
def earlier(tmp_path):
    """An output file of an earlier run, alone in its folder."""
    (tmp_path / "out").mkdir()
    (tmp_path / "out/results.jsonl").write_text("earlier")
    return tmp_path / "out/results.jsonl"


def is_untouched(output):
    return [path.read_text() for path in output.parent.iterdir()] == ["earlier"]


@pytest.mark.slow
def test_a_killed_run_goes_on_from_where_it_was(tag, warm, tmp_path, earlier):
    command = *tag, tmp_path / "cache", "-o", earlier
    with held(tmp_path, *command) as (process, family):
        process.kill()
        until(lambda: not alive(family))
    assert is_untouched(earlier)

    kept = {path: path.stat().st_ino for path in (tmp_path / "cache").rglob("*.features")}
    assert 0 < len(kept) < Cache(warm[0]).usage().entries
    assert run(*command).returncode == 0
    assert earlier.read_text() == warm[1]
    assert {path: path.stat().st_ino for path in kept} == kept


@pytest.mark.parametrize("cluster", [[], ["--workers", "1"]])
@pytest.mark.slow
def test_ctrl_c_ends_everything_quietly(tag, warm, tmp_path, earlier, cluster):
    with held(tmp_path, *tag, tmp_path / "cache", "-o", earlier, *cluster) as (process, family):
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "")
        assert process.returncode == 130
        until(lambda: not alive(family))
    assert is_untouched(earlier)
    assert not list((tmp_path / "scratch").glob("vidgenre*"))


def full_at(size):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def test_a_full_disk_keeps_the_earlier_results(tag, warm, earlier):
    done = run_process(*tag, warm[0], "-o", earlier, **full_at(len(warm[1]) // 2))
    assert done.returncode == 2
    assert done.stderr.startswith(f"Error: Cannot write {earlier}")
    assert is_untouched(earlier)


@pytest.mark.slow
def test_a_full_cache_stops_the_run_and_holds_no_half_entry(tag, warm, tmp_path):
    done = run_process(*tag, tmp_path, **full_at(64))
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"Error: Cannot write to the cache {tmp_path}")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.slow
def test_two_runs_share_a_cache(tag, warm, tmp_path):
    command = "-m", "vidgenre", *tag, tmp_path
    with started(*command) as one, started(*command) as other:
        assert [process.communicate(timeout=200)[0] for process in (one, other)] == [warm[1]] * 2
    assert Cache(tmp_path).usage() == Cache(warm[0]).usage()


def test_a_closed_pipe_ends_the_run_quietly(tag, warm):
    with started("-m", "vidgenre", *tag, warm[0]) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.slow
def test_a_hung_decoder_costs_one_file(videos, unbroken, tmp_path, monkeypatch):
    decode = Decoder.decode

    def hanging(self, path, *plans):
        if path == videos[2].path:
            decode(self, path, None, None)
            os.kill(self.pid, signal.SIGSTOP)
        return decode(self, path, *plans)

    monkeypatch.setattr(Decoder, "decode", hanging)
    found = outcomes(videos, MeanColour(tmp_path / "diary"), cache=tmp_path, time_limit_s=3)
    _, status, error, _ = found.pop(2)
    assert status == "failed"
    assert "time limit of 3 s" in error
    assert found == unbroken[:2] + unbroken[3:]


def test_an_unexpected_error_costs_one_video(videos, unbroken, tmp_path):
    found = outcomes(videos, MeanColour(tmp_path / "diary", (("0", "a bug"),)), cache=tmp_path)
    assert found[0][1] == "failed"
    assert found[0][2].startswith(f"{videos[0].path}: extraction failed (ZeroDivisionError")
    assert found[1:] == unbroken[1:]


@pytest.mark.parametrize("kind", ["SetupError", "InputError"])
def test_a_fault_of_the_call_or_the_machine_stops_the_run(videos, tmp_path, kind):
    with pytest.raises(getattr(errors, kind), match="a planted fault"):
        outcomes(videos, MeanColour(tmp_path / "diary", (("1", kind),)), cache=tmp_path)


def test_work_keeps_only_a_little_ahead_of_the_reader(videos, tmp_path):
    taken = []

    class Counted(list):
        def __iter__(self):
            return (taken.append(video) or video for video in super().__iter__())

    colour = MeanColour(tmp_path / "diary")
    results = extract_all(Counted(videos * 100), [colour], Options(cache=tmp_path))
    assert next(results).video.id == "0"
    assert len(taken) < 100
    results.close()
