"""Where the networks run, and the one loaded copy of each that all threads share."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidgenre.errors import InputError
from vidgenre.networks.allocator import release_freed_memory, reuse_freed_arrays
from vidgenre.networks.encoders import (
    AudioEncoder,
    ImageEncoder,
    Role,
    TextEncoder,
    implementation,
)
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.machine import likely_format, requested_format

if TYPE_CHECKING:
    from vidgenre.networks.precision import Precision
    from vidgenre.networks.transcriber import Transcriber
    from vidgenre.networks.voice import VoiceDetector
    from vidgenre.networks.whisper import SoundEncoder

_loaded: dict[Hashable, Any] = {}
_locks: dict[Hashable, threading.Lock] = {}
_thread = threading.local()
# PyTorch's back end for Apple's GPUs crashes when several threads use it.
_mps_thread = ThreadPoolExecutor(1, thread_name_prefix="vidgenre-mps")


@dataclass(frozen=True)
class Runtime:
    """Hands out the networks, each fetched when first needed and loaded once a process.

    Attributes:
        device: `auto` (a GPU if there is one that works), `cpu`, `cuda`, `cuda:N` or `mps`.
        threads: the cores that one call of a network may use.
        progress: told a stage's name, the steps done and the steps in all, during long work.
        cache: the run's feature cache, which also keeps phrases where the home is read-only.
        computed_in: the number format of features that another machine has computed.
    """

    device: str = "auto"
    threads: int = 1
    progress: Callable[[str, int, int], None] | None = field(default=None, compare=False)
    cache: Path | str | None = None
    computed_in: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(f"Unknown device {self.device!r}; use auto, cpu, cuda, cuda:N or mps.")

    @property
    def number_format(self) -> str:
        """The name for cache keys. It is a forecast until `activate` has asked PyTorch."""
        if self.computed_in:
            return self.computed_in
        if "_precision" in vars(self):
            return self._precision.name
        return requested_format() or likely_format(self.device)

    @cached_property
    def _precision(self) -> Precision:
        import torch

        from vidgenre.networks.precision import choose_precision

        reuse_freed_arrays()
        if self.device != "cpu" and torch.backends.mps.is_available():
            return _mps_thread.submit(choose_precision, self.device).result()
        return choose_precision(self.device)

    def activate(self) -> Precision:
        """Limit the calling thread to its share of the cores, and return how to compute."""
        import torch

        if getattr(_thread, "threads", None) != self.threads:
            torch.get_num_threads()  # PyTorch sets a new thread's count on first use; not after us.
            torch.set_num_threads(self.threads)
            _thread.threads = self.threads
        return self._precision

    def images(self, checkpoint: Checkpoint, quickest: bool = False) -> ImageEncoder:
        """With `quickest`, a processor that has bfloat16 too uses 8 bits and merges patches."""
        return self._once("images", checkpoint, quickest=quickest)

    def captions(self, checkpoint: Checkpoint) -> TextEncoder:
        """The text side of `images`. It is loaded afresh, since it is large and seldom needed."""
        return _load("captions", checkpoint, self._suited(checkpoint))

    def sentences(self, checkpoint: Checkpoint) -> TextEncoder:
        return self._once("sentences", checkpoint)

    def audio(self, checkpoint: Checkpoint) -> AudioEncoder:
        """The sound side of `sentences`, if the model has one."""
        text = self.sentences(checkpoint)
        return self._once("audio", checkpoint, getattr(text, "network", text))

    def sounds(self, checkpoint: Checkpoint) -> SoundEncoder:
        return self._once("sounds", checkpoint)

    def transcriber(self, checkpoint: Checkpoint) -> Transcriber:
        return self._once("transcriber", checkpoint)

    def voice(self) -> VoiceDetector:
        from vidgenre.networks.voice import voice_detector

        self.activate()
        return voice_detector()

    def prepare(self) -> None:
        """Begin to import PyTorch, which takes a second, while the caller waits for a decoder."""
        if "torch" not in sys.modules:
            threading.Thread(target=_import_torch, daemon=True).start()

    def _suited(self, checkpoint: Checkpoint) -> Precision:
        return self.activate().approximate if checkpoint.approximate else self.activate()

    def _once(self, role: Role, checkpoint: Checkpoint, *parts: Any, quickest: bool = False) -> Any:
        precision = self._suited(checkpoint).quickest if quickest else self._suited(checkpoint)
        key = (role, checkpoint, precision)
        with _locks.setdefault(key, threading.Lock()):
            if key not in _loaded:
                _loaded[key] = _load(role, checkpoint, precision, *parts)
        return _loaded[key]


def _import_torch() -> None:
    with suppress(Exception):  # `activate` meets the same error, and reports it.
        import torch  # noqa: F401


def _load(role: Role, checkpoint: Checkpoint, precision: Precision, *parts: Any) -> Any:
    kind = implementation(role, checkpoint)
    if precision.device == "mps":
        return _OnMpsThread(_mps_thread.submit(kind, checkpoint, precision, *parts).result())
    network = kind(checkpoint, precision, *parts)
    release_freed_memory()  # Converting weights frees many times what it keeps.
    return network


@dataclass(frozen=True)
class _OnMpsThread:
    """Stands for a network, and makes all its calls from the one thread."""

    network: Any

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.network, name)
        if not callable(found):
            return found
        return lambda *given, **named: _mps_thread.submit(found, *given, **named).result()
