"""The process behind a `Decoder`: requests come on standard input, answers go to its output."""

from __future__ import annotations

import contextlib
import ctypes
import os
import pickle
import queue
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

from vidgenre.errors import MediaError
from vidgenre.media.reading import is_timed, naming_errors, read
from vidgenre.media.sequential import Scanner
from vidgenre.media.source import refusal
from vidgenre.media.stretch import Clip, Outline, Stretch, StretchPlan
from vidgenre.records import Sample
from vidgenre.remote import Location

MEMORY_CAP_BYTES = 4 * 1024**3
_PARENT_CHECK_S = 0.5
_PR_SET_PDEATHSIG = 1


def serve(parent: int) -> None:
    """Answer requests until the process `parent` closes the pipe or dies."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not land among the answers.
    _cap_memory()
    if sys.platform == "linux":  # The kernel can end even a process that is stopped.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
    requests: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
    # FFmpeg releases the interpreter's lock, so these threads run even while it hangs.
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    if sys.platform != "win32":
        threading.Thread(target=_watch, args=(parent,), daemon=True).start()
    readers = _Readers()
    answer: object = True  # The first answer says that the libraries are loaded.
    while True:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
        del answer
        answer = _answer(readers, *requests.get())


class _Readers:
    """The kinds of request. A file that is read in stretches stays open until another is named."""

    def __init__(self) -> None:
        self._open: tuple[Location, Scanner] | None = None

    def sample(self, path: Location, *plans: Any) -> Sample:
        self._close()
        return read(path, *plans)

    def outline(self, path: Location, subtitles: bool) -> Outline:
        self._close()
        with naming_errors(path):
            return self._scanner(path).outline(subtitles) if is_timed(path) else Outline()

    def stretch(self, path: Location, plan: StretchPlan) -> Stretch:
        with naming_errors(path):
            return self._scanner(path).read(plan)

    def clip(self, path: Location, start_s: float) -> Clip:
        with naming_errors(path):
            try:
                return self._scanner(path).clip(start_s)
            except BaseException:
                self._close()
                raise

    def _scanner(self, path: Location) -> Scanner:
        if self._open is None or self._open[0] != path.absolute():
            self._close()
            self._open = path.absolute(), Scanner(path)
        return self._open[1]

    def _close(self) -> None:
        if self._open:
            self._open[1].close()
        self._open = None


def _answer(
    readers: _Readers, kind: str, folder: Path | None, path: Location, *plans: Any
) -> object:
    try:
        if folder:
            os.chdir(folder)
        return getattr(readers, kind)(path, *plans)
    except MediaError as error:
        return str(error)
    except MemoryError:
        problem = f"decoding needs over {MEMORY_CAP_BYTES // 1024**3} GiB of memory. Scale it down."
    except Exception as error:  # One odd file must not end the run.
        problem = f"decoding failed ({error!r}). Check that it plays, and convert it to MP4."
    return str(refusal(path, problem))


def _listen(requests: queue.SimpleQueue[tuple[Any, ...]]) -> None:
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def _watch(parent: int) -> None:
    """Notice the parent's death even if a fork of it keeps the pipe open."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_S)
    os._exit(0)


def _cap_memory() -> None:
    if sys.platform != "win32":
        import resource

        with contextlib.suppress(ValueError, OSError):  # A lower cap is in force, or none can be.
            resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
