"""Where the networks run, and the one loaded copy of each that all threads share."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from vidgenre.errors import InputError
from vidgenre.networks.allocator import reuse_freed_arrays
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.machine import likely_format, requested_format

if TYPE_CHECKING:
    from vidgenre.networks.arithmetic import Arithmetic
    from vidgenre.networks.sentences import SentenceEncoder
    from vidgenre.networks.siglip import CaptionEncoder, ImageEncoder
    from vidgenre.networks.transcriber import Transcriber
    from vidgenre.networks.voice import VoiceDetector
    from vidgenre.networks.whisper import SoundEncoder

Network = TypeVar("Network")

_loaded: dict[Hashable, Any] = {}
_locks: dict[Hashable, threading.Lock] = {}
_thread = threading.local()


@dataclass(frozen=True)
class Runtime:
    """Hands out the networks, each loaded once a process.

    Attributes:
        device: `auto` (a GPU if there is one), `cpu`, `cuda`, `cuda:N` or `mps`.
        threads: the cores that one call of a network may use.
        computed_in: the number format of features that another machine has computed.
    """

    device: str = "auto"
    threads: int = 1
    computed_in: str | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise InputError(f"Unknown device {self.device!r}; use auto, cpu, cuda, cuda:N or mps.")

    @property
    def number_format(self) -> str:
        """The format's name, for cache keys. Until `claim` has asked PyTorch, it is a forecast."""
        if self.computed_in:
            return self.computed_in
        if "_arithmetic" in vars(self):
            return self._arithmetic.name
        return requested_format() or likely_format(self.device)

    @cached_property
    def _arithmetic(self) -> Arithmetic:
        from vidgenre.networks.arithmetic import choose_arithmetic

        reuse_freed_arrays()
        return choose_arithmetic(self.device)

    def claim(self) -> Arithmetic:
        """Limit the calling thread to its share of the cores, and return how to compute."""
        import torch

        if getattr(_thread, "threads", None) != self.threads:
            torch.get_num_threads()  # PyTorch sets a new thread's count on first use; not after us.
            torch.set_num_threads(self.threads)
            _thread.threads = self.threads
        return self._arithmetic

    def images(self, checkpoint: Checkpoint) -> ImageEncoder:
        from vidgenre.networks.siglip import ImageEncoder

        return self._once(ImageEncoder, checkpoint)

    def captions(self, checkpoint: Checkpoint) -> CaptionEncoder:
        """Load afresh: captions are embedded once, and the tokenizer alone holds 400 MB."""
        from vidgenre.networks.siglip import CaptionEncoder

        return CaptionEncoder(checkpoint, self.claim())

    def sentences(self, checkpoint: Checkpoint) -> SentenceEncoder:
        from vidgenre.networks.sentences import SentenceEncoder

        return self._once(SentenceEncoder, checkpoint)

    def sounds(self, checkpoint: Checkpoint) -> SoundEncoder:
        from vidgenre.networks.whisper import SoundEncoder

        return self._once(SoundEncoder, checkpoint)

    def transcriber(self, checkpoint: Checkpoint) -> Transcriber:
        from vidgenre.networks.transcriber import Transcriber

        return self._once(Transcriber, checkpoint)

    def voice(self) -> VoiceDetector:
        from vidgenre.networks.voice import voice_detector

        self.claim()
        return voice_detector()

    def _once(
        self, load: Callable[[Checkpoint, Arithmetic], Network], checkpoint: Checkpoint
    ) -> Network:
        arithmetic = self.claim()
        key = (load, checkpoint, arithmetic)
        with _locks.setdefault(key, threading.Lock()):
            if key not in _loaded:
                _loaded[key] = load(checkpoint, arithmetic)
        network: Network = _loaded[key]
        return network
