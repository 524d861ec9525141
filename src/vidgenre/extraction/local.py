"""Extraction in this process: a thread and a guarded decoder for each video in hand."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from queue import LifoQueue
from typing import Any

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.item import Extracted, extract_one
from vidgenre.media import Decoder
from vidgenre.networks import Runtime, usable_cores
from vidgenre.networks.machine import parallel_calls
from vidgenre.records import Sample, Video
from vidgenre.remote import Address, is_address
from vidgenre.store.feature_cache import Cache

_AHEAD_A_THREAD = 8
# While one remote video waits for its server, another has the core.
_REMOTE_A_CORE = 4


class _RemoteDecoder(Decoder):
    """Gives up its caller's turn on a core while it waits for a server."""

    def __init__(self, time_limit_s: float, turns: threading.Semaphore) -> None:
        super().__init__(time_limit_s)
        self._turns = turns

    def decode(self, *values: Any, **named: Any) -> Sample:
        self._turns.release()
        try:
            return super().decode(*values, **named)
        finally:
            self._turns.acquire()


class ExtractionPool:
    """Extracts several videos at once, each on its own share of the cores.

    One video a core beats all cores on one video: no thread waits, or spins, for another, and
    one video decodes while the next is in a network. Safe to call from several threads.
    """

    def __init__(
        self, cache: Cache | None, device: str, time_limit_s: float, most: int | None = None
    ) -> None:
        cores = usable_cores()
        self.count = max(1, parallel_calls() if most is None else min(parallel_calls(), most))
        self._cache, self._runtime = cache, Runtime(device, cores // self.count)
        self._turns = threading.Semaphore(self.count)
        # None has a process until it is used.
        remote = self.count * _REMOTE_A_CORE
        self._decoders = [Decoder(time_limit_s) for _ in range(self.count)]
        self._decoders += [_RemoteDecoder(time_limit_s, self._turns) for _ in range(remote)]
        self._open = True
        self._idle = {False: LifoQueue[Decoder](), True: LifoQueue[Decoder]()}
        for decoder in self._decoders:
            self._idle[isinstance(decoder, _RemoteDecoder)].put(decoder)

    def __enter__(self) -> ExtractionPool:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the decoders. Videos in hand are given up before their next costly step."""
        self._open = False
        for decoder in self._decoders:
            decoder.close()

    def extract(self, video: Video, extractors: Sequence[Extractor]) -> Extracted:
        """Extract one video in the calling thread, once a decoder is free if it has media."""
        idle = self._idle[is_remote := is_address(video.path)]
        if isinstance(video.path, Address):
            video = replace(video, path=video.path.looked_up())
        decoder = idle.get() if video.path else self._decoders[0]
        try:
            with self._turns if is_remote else nullcontext():
                return extract_one(
                    video, extractors, self._cache, decoder, self._runtime, lambda: self._open
                )
        finally:
            if video.path:
                idle.put(decoder)

    def extract_all(
        self, videos: Iterable[Video], extractors: Sequence[Extractor]
    ) -> Iterator[Extracted]:
        """Yield results in order, working only a few videos ahead of the reader."""
        most_ahead = self.count * _AHEAD_A_THREAD
        media = ThreadPoolExecutor(self.count, thread_name_prefix="vidgenre")
        remote = ThreadPoolExecutor(self.count * _REMOTE_A_CORE, thread_name_prefix="vidgenre")
        # Texts alone wait in many threads, so that the sentence encoder can batch them.
        texts = ThreadPoolExecutor(most_ahead, thread_name_prefix="vidgenre-text")
        ahead: deque[Future[Extracted]] = deque()
        try:
            for video in videos:
                pool = remote if is_address(video.path) else media if video.path else texts
                ahead.append(pool.submit(self.extract, video, extractors))
                if len(ahead) >= most_ahead:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()
        finally:
            for pool in (media, remote, texts):
                pool.shutdown(wait=False, cancel_futures=True)
