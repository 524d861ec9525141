"""Decoding in a child process, so that a hang or a crash of FFmpeg costs one file alone."""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import weakref
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self

from vidgenre.errors import MediaError, SetupError
from vidgenre.media.source import naming_disk_errors, refusal
from vidgenre.media.stretch import WHOLE, Clip, Outline, Part, Stretch, StretchPlan
from vidgenre.records import FramePlan, Sample, SoundPlan
from vidgenre.remote import Location

_START_LIMIT_S = 120.0
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
# Ctrl-C is the parent's to handle. The child finds its modules where the parent does.
_BOOT = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); sys.path[:] = sys.argv[1:]; "
    "from {module} import serve; serve({number:d})"
)


class Decoder:
    """Runs `decode` in a child process that is kept from one file to the next.

    Calls from several threads take turns. `close` may come from any thread.
    """

    def __init__(self, time_limit_s: float) -> None:
        self._time_limit_s = time_limit_s
        self._child: _Child | None = None
        self._turn = threading.Lock()
        self._state = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def pid(self) -> int | None:
        """The child's process number, while there is one."""
        child = self._child
        return child.process.pid if child else None

    def start(self) -> None:
        """Start the child without waiting for it, so that it is ready for the first file."""
        self._living_child()

    def decode(
        self,
        path: Location,
        frames: FramePlan | None,
        sound: SoundPlan | None,
        subtitles: bool = False,
        part: Part = WHOLE,
    ) -> Sample:
        """Decode as `vidgenre.media.decode` does.

        Raises:
            MediaError: also when decoding crashes, runs out of time or memory, or is closed.
            SetupError: the child process cannot start.
        """
        sample: Sample = self._ask("sample", path, frames, sound, subtitles, part)
        return sample

    def outline(self, path: Location, subtitles: bool) -> Outline:
        """Return what a file holds, and open it afresh for `stretch`."""
        outline: Outline = self._ask("outline", path, subtitles)
        return outline

    def stretch(self, path: Location, plan: StretchPlan) -> Stretch:
        """Decode all of a stretch, within the time limit. The file stays open for the next one."""
        stretch: Stretch = self._ask("stretch", path, plan)
        return stretch

    def clip(self, path: Location, start_s: float) -> Clip:
        """Return some seconds of a video for a browser, from the key frame before a time."""
        clip: Clip = self._ask("clip", path, start_s)
        return clip

    def _ask(self, kind: str, path: Location, *arguments: object) -> Any:
        with naming_disk_errors(path):
            folder = None if path.is_absolute() else Path.cwd()
        with self._turn:
            child = self._living_child()
            try:
                answer = child.ask((kind, folder, path, *arguments), self._time_limit_s)
            except BaseException as error:  # After Ctrl-C too: its answer must not go to the next.
                self._dismiss(child)
                if isinstance(error, OSError | EOFError | ValueError | pickle.UnpicklingError):
                    raise self._failure(child, path) from None
                raise
        if isinstance(answer, str):
            raise MediaError(answer)
        return answer

    def close(self) -> None:
        """End the child, and any decode that it is running. A later call starts a new one."""
        if child := self._child:
            child.closed = True
            self._dismiss(child)

    def _living_child(self) -> _Child:
        with self._state:
            if self._child and self._child.process.poll() is not None:
                self._child.end()
                self._child = None
            self._child = self._child or _Child()
            return self._child

    def _dismiss(self, child: _Child) -> None:
        with self._state:
            if self._child is child:
                self._child = None
            child.end()

    def _failure(self, child: _Child, path: Location) -> Exception:
        if child.closed:
            return refusal(path, "decoding was stopped before it finished. Run it again.")
        if not child.ready:
            return SetupError(
                "The process that decodes media did not start. To see why, run: "
                f'{sys.executable} -c "import vidgenre.media.reading"'
            )
        if child.late:
            limit = f"decoding took longer than the time limit of {self._time_limit_s:g} s"
            return refusal(path, f"{limit}. Check that it plays, or raise the limit.")
        crash = f"the decoder crashed (exit status {child.process.returncode})"
        return refusal(path, f"{crash}. Check that it plays, and convert it to MP4.")


class _Child:
    """One child process, and why it ended."""

    def __init__(self) -> None:
        self.ready = self.late = self.closed = False
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=_run_process, args=(started,), daemon=True).start()
        self.process = started.result()
        # A decoder that is dropped unclosed takes its child along.
        weakref.finalize(self, self.process.kill).atexit = False

    def ask(self, request: tuple[Any, ...], limit_s: float) -> Any:
        """Send a request, and return the answer or the message of its error."""
        assert self.process.stdin
        if not self.ready:  # Loading libraries is not the first file's fault.
            self.ready = self._receive(_START_LIMIT_S)
        self.process.stdin.write(pickle.dumps(request))
        self.process.stdin.flush()
        return self._receive(limit_s)

    def _receive(self, limit_s: float) -> Any:
        assert self.process.stdout
        watchdog = threading.Timer(min(limit_s, threading.TIMEOUT_MAX), self._give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            return pickle.load(self.process.stdout)
        finally:
            watchdog.cancel()

    def _give_up(self) -> None:
        self.late = True
        self.process.kill()

    def end(self) -> None:
        """Kill the process and free its pipes."""
        self.process.kill()
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()


def _run_process(started: Future[subprocess.Popen[bytes]]) -> None:
    """Start a child and outlive it: Linux ends the child with the thread that started it."""
    try:
        process = subprocess.Popen(
            child_command("vidgenre.media.child", os.getpid()),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": ""},
        )
    except Exception as error:
        started.set_exception(SetupError(f"Cannot start a process to decode media: {error}."))
    else:
        started.set_result(process)
        process.wait()


def child_command(module: str, number: int) -> list[str]:
    """Return the command for a process that calls `serve(number)` of one of our modules.

    Unlike `multiprocessing`, it does not run the user's script a second time.
    """
    code = _BOOT.format(module=module, number=number)
    return [sys.executable, "-P", "-c", code, *_module_folders()]


def _module_folders() -> list[str]:
    """Return where this process finds modules, less the current directory, which holds media."""
    folders = [Path(entry) for entry in sys.path]
    kept = [f for f in folders if f.is_absolute() and f.exists() and not f.samefile(os.curdir)]
    return [*map(str, kept), str(Path(__file__).parents[2])]
