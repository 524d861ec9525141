"""A picture track played forwards, at a few frames a second."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import av

from vidgenre.media.container import MAX_VIDEO_PIXELS, Container
from vidgenre.media.frames import may_skip_frames
from vidgenre.media.survey import Extent

_FRAMES_A_SECOND = 8
_RUN_UP_S = 0.5
_HELD_PACKETS = 600
_THREADED_PIXELS = 640 * 480  # On smaller pictures, threads cost more than they save.

Shown = tuple[float, av.VideoFrame]


class Playback:
    """Keeps its place between calls, so that consecutive stretches are one pass over the file.

    Attributes:
        faults: how many packets and frames were damaged.
    """

    def __init__(self, media: Container, extent: Extent, threads: int) -> None:
        self.faults = 0
        self._media, self._extent = media, extent
        self._codec = codec = media.video.codec_context
        if not codec.is_open:
            codec.thread_count = threads if codec.width * codec.height > _THREADED_PIXELS else 1
            codec.thread_type = "AUTO"
            codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        self._may_skip = may_skip_frames(codec)
        self._frames: Iterator[Shown] = iter(())
        self._start_s, self._end_s = 0.0, math.inf
        self._last: Shown | None = None
        self._next: Shown | None = None

    def play(self, start_s: float, end_s: float) -> Iterator[Shown]:
        """Yield the last frame before `start_s`, if there is one, and then those up to `end_s`.

        Times are on the file's clock.
        """
        media, from_s = self._media, start_s - _RUN_UP_S
        self._start_s = start_s
        if start_s < self._end_s or media.worth_seeking(media.video, self._end_s, from_s):
            self._codec.flush_buffers()
            packets = media.from_time(media.video, from_s, self._extent.start_s)
            self._frames = self._thinned(self._needed(packets))
            self._last, self._next = None, next(self._frames, None)
        self._end_s = end_s
        while self._next and self._next[0] < start_s:
            self._last, self._next = self._next, next(self._frames, None)
        if self._last:
            yield self._last
        while self._next and self._next[0] < end_s:
            self._last, self._next = self._next, next(self._frames, None)
            yield self._last

    def _needed(self, packets: Iterable[Any]) -> Iterator[Any]:
        """Pass over whatever lies before the last key frame ahead of the stretch."""
        held: list[Any] = []
        for packet in packets:
            early = packet.pts is None or self._media.seconds(packet) < self._start_s - _RUN_UP_S
            if early and packet.is_keyframe and held:
                held = []
                self._codec.flush_buffers()
            held.append(packet)
            if not early or len(held) > _HELD_PACKETS:
                yield from held
                held = []
        yield from held

    def _thinned(self, packets: Iterable[Any]) -> Iterator[Shown]:
        """Yield the first frame of each tick of a fixed clock, wherever playing began."""
        unit_s, last = self._media.ticks_s[self._media.video.index], -math.inf
        for packet, frame in self._decoded(packets):
            stamp = packet.pts if frame.pts is None and packet is not None else frame.pts
            if stamp is not None and _tick(stamp * unit_s) > last:
                last = _tick(stamp * unit_s)
                yield stamp * unit_s, frame

    def _decoded(self, packets: Iterable[Any]) -> Iterator[tuple[Any, av.VideoFrame]]:
        """Decode, leaving out the frames that no other needs where their tick has one already."""
        recent: list[int] = []
        for packet in packets:
            if self._may_skip and packet.pts is not None:
                tick = _tick(self._media.seconds(packet))
                self._codec.skip_frame = "NONREF" if tick in recent else "DEFAULT"
                recent = [tick, *recent[:15]]
            yield from ((packet, frame) for frame in self._decode(packet))
        yield from ((None, frame) for frame in self._decode(None))

    def _decode(self, packet: Any) -> list[av.VideoFrame]:
        try:
            frames: list[av.VideoFrame] = self._codec.decode(packet)
        except av.FFmpegError:
            self.faults += 1
            return []
        self.faults += sum(frame.is_corrupt for frame in frames)
        return frames


def _tick(time_s: float) -> int:
    return math.floor(time_s * _FRAMES_A_SECOND + 1e-6)
