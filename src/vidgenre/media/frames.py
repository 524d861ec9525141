"""Decoding the chosen packets, one at a time, so that damage costs only what it touches."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any

import av

from vidgenre.media.choosing import Step
from vidgenre.media.container import MAX_VIDEO_PIXELS

# Elsewhere a "non-reference" frame may yet be needed: HEVC's sub-layers, DivX's packed frames.
_SKIPPABLE = ("h264", "mpeg1video", "mpeg2video")
_PROGRESSIVE = 1  # FFmpeg's field orders above this are interlaced.


def may_skip_frames(codec: Any) -> bool:
    """Tell whether a decoder can be told, packet by packet, to skip non-reference frames."""
    # H.264 may put a frame's two fields in two packets, of which only one is marked.
    in_fields = codec.name == "h264" and codec.field_order > _PROGRESSIVE
    return codec.name in _SKIPPABLE and not in_fields


class FrameReader:
    """Turns steps into frames.

    Attributes:
        faults: how many packets and frames were damaged.
        missed: how many wanted frames never came out of the decoder.
    """

    def __init__(self, stream: Any) -> None:
        self.faults = self.missed = 0
        self._codec = codec = stream.codec_context
        if not codec.is_open:
            codec.thread_count = 1
            codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        self._may_skip = may_skip_frames(codec)
        self._due: list[tuple[int, float]] = []  # A heap of (timestamp, seconds).
        self._marked: set[int] = set()
        self._spare: av.VideoFrame | None = None

    def read(self, steps: Iterable[Step | None]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Yield each wanted frame with its time on the file's clock."""
        key_s = None
        for step in steps:
            if key_s is not None and (step is None or step.afresh):
                yield from self._drain()
                key_s = None
            if step is None:
                continue
            if key_s is None:
                key_s = step.time_s if step.afresh else -math.inf
            elif step.time_s < key_s:  # It leans on frames from before the key.
                continue
            if step.wanted:
                heapq.heappush(self._due, (step.packet.pts, step.time_s))
                self._marked.add(step.packet.pts)
            if self._may_skip:
                needed = step.wanted or step.afresh
                self._codec.skip_frame = "DEFAULT" if needed else "NONREF"
            yield from self._decode(step.packet)
        if key_s is not None:
            yield from self._drain()

    def _decode(self, packet: av.Packet | None) -> Iterator[tuple[float, av.VideoFrame]]:
        try:
            frames = self._codec.decode(packet)
        except av.FFmpegError:
            self.faults += 1
            return
        for frame in frames:
            self.faults += frame.is_corrupt
            # AVI and bare streams stamp frames in decoding order, so a mark can come out of turn.
            due = self._due and (
                frame.pts is None or frame.pts in self._marked or frame.pts >= self._due[0][0]
            )
            self._spare = None if due else frame
            if due:
                yield heapq.heappop(self._due)[1], frame

    def _drain(self) -> Iterator[tuple[float, av.VideoFrame]]:
        yield from self._decode(None)
        if self._due and self._spare is not None:  # The wanted packet held no picture of its own.
            yield heapq.heappop(self._due)[1], self._spare
        self.missed += len(self._due)
        self._due, self._marked, self._spare = [], set(), None
        self._codec.flush_buffers()
