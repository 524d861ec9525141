"""Real schedulers and workers, on loopback."""

import json
import os
import socket
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest
from support.faults import MeanColour, RoundedColour, Words, alive, outcomes, site, started, until
from support.web import Web

from vidgenre.errors import InputError, SetupError
from vidgenre.extraction import Options, cluster, extract_all
from vidgenre.networks import usable_cores
from vidgenre.records import Video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
# A path that leads somewhere else in each process, as an unshared folder does on each machine.
OWN_FOLDER = Path("/proc/self/cwd")
# Notes every address that any process uses, and refuses all but loopback.
GUARD = """
import os, sys

def guard(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        if isinstance(arguments[1], tuple):
            with open({diary!r}, "a") as file:
                print(os.getpid(), arguments[1][0], file=file)
            if arguments[1][0] not in ("127.0.0.1", "::1"):
                raise PermissionError(arguments[1])

sys.addaudithook(guard)
"""
SCRIPT = """
import json, os, sys, psutil, vidgenre

threads = os.environ.get("OMP_NUM_THREADS")
records = vidgenre.tag(sys.argv[1], recipe=sys.argv[2], cache=sys.argv[3], workers=2)
print(json.dumps([record.scores for record in records]))
assert "torch" not in sys.modules
assert os.environ.get("OMP_NUM_THREADS") == threads
assert not psutil.Process().children()
"""


@contextmanager
def running(folder, workers):
    """Yield the address and the process of a scheduler that is started as the manual says."""
    record = folder / "scheduler.json"
    environment = site(folder, GUARD.format(diary=str(folder / "sockets")))
    environment |= {"DASK_TEMPORARY_DIRECTORY": str(folder)}
    with ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))

        def dask(*arguments):
            command = "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file", record
            options = {"env": environment, "cwd": folder, "stdout": log, "stderr": log}
            return stack.enter_context(started(*command, **options))

        scheduler = dask("scheduler", "--port", 0)
        if workers:
            impatient = "import vidgenre.extraction.worker as w; w.NETWORKS_LIMIT_S = 0"
            dask("worker", "--nworkers", workers, "--nthreads", 1, "--preload", impatient)
            until(lambda: (folder / "log").read_text().count("Registered to") == workers)
        until(lambda: record.exists() and record.read_text().endswith("}"))
        yield json.loads(record.read_text())["address"], scheduler


@pytest.fixture(scope="module")
def cluster_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def address(cluster_folder):
    with running(cluster_folder, workers=2) as (found, _):
        yield found


@pytest.fixture
def colour(tmp_path):
    return MeanColour(tmp_path / "diary")


def test_a_cluster_gives_what_one_process_does(address, videos, unbroken, colour, tmp_path, capfd):
    (tmp_path / "bad.mp4").write_text("not a video")
    bad = [replace(videos[0], path=tmp_path / name) for name in ("bad.mp4", "gone.mp4")]
    heavy = replace(colour, ballast=bytes(12_000_000))
    found = outcomes(videos + bad, heavy, cache=tmp_path, scheduler=address)
    assert found == unbroken + outcomes(bad, colour, cache=tmp_path)
    assert capfd.readouterr() == ("", "")

    arrivals = [pid for name, pid, _ in colour.notes() if name == "arrived"]
    work = [note for note in colour.notes() if note[0] != "arrived"]
    assert len(arrivals) == len(set(arrivals)) <= 2
    assert sorted(name for name, _, _ in work) == [video.id for video in videos]
    assert {pid for _, pid, _ in work} <= set(arrivals)


@pytest.fixture
def web(videos):
    with Web(videos[0].path.parent) as server:
        yield server


def test_workers_need_no_folder_of_ours(address, web, colour, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    Path("0.srt").write_text("1\n00:00:00,000 --> 00:00:01,000\nspoken words\n")
    Path("0.info.json").write_text('{"title": "A title"}')
    files = {"transcript": OWN_FOLDER / "0.srt", "metadata": OWN_FOLDER / "0.info.json"}
    video, words = Video("0", f"{web.url}/0.mp4", **files), Words(colour.diary)
    options = Options(cache=OWN_FOLDER / "cache", scheduler=address)

    [one] = extract_all([video], [words, colour], options)
    assert one.features[words].texts == ("A title", "spoken words")

    # The words are now missing, and the colours that come after them are not.
    Path("0.info.json").write_text('{"title": "Another"}')
    web.requests.clear()
    [other] = extract_all([video], [words, colour], options)
    assert other.features[words].texts == ("Another", "spoken words")
    assert (colour.calls().count("0"), colour.calls().count("words"), web.sent()) == (1, 2, 0)
    assert os.getpid() not in {pid for _, pid, _ in colour.notes()}
    assert "reading it here" not in caplog.text


@pytest.mark.slow
def test_workers_of_another_number_format_compute_once(address, videos, tmp_path, monkeypatch):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float16")
    rounded = RoundedColour(tmp_path / "diary")
    first, again = (outcomes(videos, rounded, cache=tmp_path, scheduler=address) for _ in "12")
    assert first == again
    assert [rounded.calls().count(video.id) for video in videos] == [1] * len(videos)
    assert os.getpid() not in {pid for _, pid, _ in rounded.notes()}


def test_a_worker_that_the_server_refuses(address, web, colour, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    web.fault = lambda request: None if request.headers["Authorization"] else 401
    with pytest.raises(SetupError, match=r"worker tcp://127.*cannot read http.*netrc.*HTTP 401"):
        outcomes([Video("0", f"{web.url}/0.mp4")], colour, cache=tmp_path, scheduler=address)


def test_a_file_that_no_machine_gets_fails_alone(address, web, unbroken, colour, tmp_path):
    web.fault = lambda request: 403 if request.requestline.startswith("GET /0.mp4") else None
    remote = [Video(name, f"{web.url}/{name}.mp4") for name in "01"]
    refused, other = outcomes(remote, colour, cache=tmp_path, scheduler=address)
    assert (refused[1], "HTTP 403" in refused[2], other) == ("failed", True, unbroken[1])


def test_a_failed_task_shows_no_secret(address, cluster_folder, web, colour, tmp_path):
    signed = f"{web.url}/1.mp4?signature=hush".replace("//", "//me:hush@")
    wrong = replace(colour, faults=(("1", "InputError"),))
    with pytest.raises(InputError, match="a planted fault") as raised:
        outcomes([Video("1", signed, title="hush")], wrong, cache=tmp_path, scheduler=address)
    until(lambda: "a planted fault" in (cluster_folder / "log").read_text())
    assert "hush" not in (cluster_folder / "log").read_text() + str(raised.value)


@pytest.mark.slow
def test_a_worker_that_cannot_see_the_videos(address, videos, colour, tmp_path, monkeypatch):
    monkeypatch.chdir(videos[0].path.parent)
    unshared = [replace(videos[0], path=OWN_FOLDER / "0.mp4")]
    with pytest.raises(SetupError, match=r"worker tcp://127.*cannot read /proc/self/cwd/0\.mp4"):
        outcomes(unshared, colour, cache=tmp_path, scheduler=address)


@pytest.mark.slow
def test_a_worker_with_another_version(address, videos, colour, tmp_path, monkeypatch):
    (tmp_path / "vidgenre-99.dist-info").mkdir()
    (tmp_path / "vidgenre-99.dist-info/METADATA").write_text("Name: vidgenre\nVersion: 99\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(SetupError, match=r"and this machine 99\. Install the same version"):
        outcomes(videos, colour, cache=tmp_path, scheduler=address)
    assert not colour.calls()


@pytest.mark.slow
def test_a_wrong_call_stops_the_run(address, videos, colour, tmp_path):
    wrong = replace(colour, faults=(("1", "InputError"),))
    with pytest.raises(InputError, match="a planted fault"):
        outcomes(videos, wrong, cache=tmp_path, scheduler=address)


@pytest.mark.slow
def test_a_video_that_hangs_workers_fails_alone(
    address, videos, unbroken, colour, tmp_path, monkeypatch
):
    monkeypatch.setattr(cluster, "_MOST_DEATHS", 2)
    hanging = replace(colour, faults=(("0", "hangs"),))
    found = outcomes(videos, hanging, cache=tmp_path, scheduler=address, time_limit_s=3)
    assert (found[0][1], "2 workers died or hung" in found[0][2]) == ("failed", True)
    assert found[1:] == unbroken[1:]
    assert max(1, usable_cores() // 2) in {threads for _, _, threads in colour.notes()}


@pytest.mark.slow
def test_killed_workers_cost_only_the_video_that_kills(videos, unbroken, colour, tmp_path, capfd):
    deadly = replace(colour, faults=(("0", "dies"), ("3", "dies once")))
    found = outcomes(videos, deadly, cache=tmp_path, workers=2)
    assert found[0][1] == "failed"
    assert found[0][2].startswith(f"{videos[0].path}: 3 workers died")
    assert found[1:] == unbroken[1:]
    assert [colour.calls().count(name) for name in "0123"] == [3, 1, 1, 2]
    shares = {threads for name, _, threads in colour.notes() if name != "arrived"}
    assert shares == {max(1, usable_cores() // 2)}
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_plain_script_uses_workers_on_loopback_alone(colours, tiny, warm, tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    environment = site(tmp_path, GUARD.format(diary=str(tmp_path / "sockets")))
    with started(tmp_path / "script.py", colours, tiny, tmp_path, env=environment) as process:
        output, messages = process.communicate(timeout=200)
    assert (process.returncode, messages) == (0, "")
    expected = [
        pytest.approx(json.loads(line)["scores"], abs=1e-3) for line in warm[1].splitlines()
    ]
    assert json.loads(output) == expected
    used = [line.split() for line in (tmp_path / "sockets").read_text().splitlines()]
    assert len({pid for pid, _ in used}) >= 3  # The script, the scheduler and a worker.
    assert {host for _, host in used} <= {"127.0.0.1", "::1"}


@pytest.mark.slow
def test_a_killed_run_takes_its_cluster_along(tag, warm, tmp_path):
    with started("-m", "vidgenre", *tag, tmp_path, "--workers", 1) as process:
        until(lambda: any(tmp_path.rglob("*.features")))
        family = process.children(recursive=True)
        process.kill()
        assert len(family) >= 2
        until(lambda: not alive(family))


@pytest.mark.slow
def test_a_scheduler_without_workers_and_then_gone(videos, colour, tmp_path, monkeypatch, capfd):
    monkeypatch.setattr(cluster, "WORKERS_LIMIT_S", 2)
    with running(tmp_path, workers=0) as (address, scheduler):
        with pytest.raises(SetupError, match="No worker of the scheduler at tcp://127"):
            outcomes(videos, colour, cache=tmp_path, scheduler=address)

        supervise = cluster.Cluster._supervise
        monkeypatch.setattr(
            cluster.Cluster, "_supervise", lambda *given: scheduler.kill() or supervise(*given)
        )
        with pytest.raises(SetupError, match="Lost the connection to the scheduler at tcp://127"):
            outcomes(videos, colour, cache=tmp_path, scheduler=address)
    assert capfd.readouterr() == ("", "")


def test_an_unreachable_scheduler(videos, colour, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_LIMIT_S", 0.5)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SetupError, match=f"Cannot reach the scheduler at {address}"):
            outcomes(videos, colour, cache=tmp_path, scheduler=address)


@pytest.mark.parametrize("wrong", ["inproc://a/1/1", "http://127.0.0.1:8787/status", "127.0.0.1"])
def test_what_is_no_address_is_refused(wrong):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        Options(scheduler=wrong)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[cluster\]"'):
        Options(workers=2)
