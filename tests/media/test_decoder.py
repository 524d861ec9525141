"""The child process: a hang or a crash costs one file, and nothing is left behind."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support.media import cut_off, numbered, tone, write_video

from vidgenre.errors import MediaError
from vidgenre.media import Decoder, decode
from vidgenre.records import FramePlan, SoundPlan

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")
PLANS = FramePlan(3, 32), SoundPlan(1, 1.0)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("clip") / "a.mkv", numbered(20), sound=tone(2))


def is_running(pid):
    if sys.platform == "linux":
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
        except OSError:
            return False
    return subprocess.run(["ps", "-p", str(pid)], capture_output=True).returncode == 0


def stopped(decoder, clip):
    decoder.decode(clip, None, None)
    os.kill(decoder.pid, signal.SIGSTOP)
    return decoder.pid


def test_one_quiet_child_serves_many_files(clip, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("av.py").write_text("raise SystemExit")
    Path("cut.mkv").write_bytes(clip.read_bytes())
    with Decoder(60) as decoder:
        assert decoder.pid is None
        decoder.start()
        pid = decoder.pid
        assert decoder.decode(cut_off(Path("cut.mkv")), *PLANS).damage
        with pytest.raises(MediaError, match=r"^gone\.mp4: .*no such file"):
            decoder.decode(Path("gone.mp4"), *PLANS)
        os.kill(pid, signal.SIGINT)
        monkeypatch.chdir(clip.parent)
        there, here = decoder.decode(Path(clip.name), *PLANS), decode(clip, *PLANS)
        assert decoder.pid == pid
        if sys.platform == "linux":
            assert f"{4 * 1024**3}" in Path(f"/proc/{pid}/limits").read_text()
    np.testing.assert_array_equal(there.frames, here.frames)
    np.testing.assert_array_equal(there.windows, here.windows)
    assert not is_running(pid)
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_hang_costs_one_file(clip):
    with Decoder(2) as decoder:
        pid = stopped(decoder, clip)
        with pytest.raises(MediaError, match="time limit of 2 s"):
            decoder.decode(clip, *PLANS)
        assert not is_running(pid)
        assert decoder.decode(clip, *PLANS).frames


def test_a_crash_costs_one_file(clip):
    with Decoder(60) as decoder:
        threading.Timer(0.3, os.kill, (stopped(decoder, clip), signal.SIGKILL)).start()
        with pytest.raises(MediaError, match="crashed"):
            decoder.decode(clip, *PLANS)
        assert decoder.decode(clip, *PLANS).frames


def test_closing_interrupts_a_decode(clip):
    with Decoder(600) as decoder:
        stopped(decoder, clip)
        threading.Timer(0.3, decoder.close).start()
        with pytest.raises(MediaError, match="stopped"):
            decoder.decode(clip, *PLANS)


def test_the_child_outlives_the_thread_that_started_it(clip):
    with Decoder(60) as decoder:
        thread = threading.Thread(target=decoder.decode, args=(clip, None, None))
        thread.start()
        thread.join()
        pid = decoder.pid
        assert decoder.decode(clip, *PLANS).frames
        assert decoder.pid == pid


@pytest.mark.parametrize("state", ["busy", "stopped" if sys.platform == "linux" else "idle"])
def test_the_child_dies_with_its_parent(clip, state):
    # Unguarded, as people write scripts. The endless plan keeps the child from answering.
    script = f"""
from pathlib import Path
import time
from vidgenre.media import Decoder
from vidgenre.records import FramePlan
decoder, clip = Decoder(600), Path({str(clip)!r})
decoder.decode(clip, None, None)
print(decoder.pid, flush=True)
decoder.decode(clip, FramePlan(10**12, 8), None) if {state == "busy"} else time.sleep(600)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        time.sleep(0.2)
        if state == "stopped":
            os.kill(pid, signal.SIGSTOP)
        parent.kill()
    deadline = time.monotonic() + 30
    while is_running(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(pid)
