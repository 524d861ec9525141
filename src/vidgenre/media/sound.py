"""Windows of mono sound, spread over a track. Only they are decoded."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import av
import numpy as np

from vidgenre.media.container import Container
from vidgenre.media.signals import is_lively
from vidgenre.media.survey import Extent
from vidgenre.media.tracks import heard_together
from vidgenre.records import SAMPLE_RATE_HZ, SoundPlan

_RUN_UP_S = 0.25  # A packet leans on those before it.
_RUN_UP_PACKETS = 3
_RECENT_PACKETS = 16
_GAP_S = 0.2
_BATCH_SAMPLES = 32_768
_MIXABLE_CHANNELS = 8  # FFmpeg knows no places for most greater numbers.
_SHORTEST_REST_S = 0.5
_SILENCE = 1e-4  # -80 dB, or three steps of 16-bit dither
_CANCELLED = 0.1  # of the channels' power, left in their mix


def window_starts(length_s: float, plan: SoundPlan) -> list[float]:
    """Return where each window begins in a sound of `length_s` seconds."""
    spare_s = length_s - plan.seconds
    if spare_s <= 0:
        return [0.0]
    share_s = length_s / plan.count
    if share_s >= plan.seconds:
        return [(place + 0.5) * share_s - plan.seconds / 2 for place in range(plan.count)]
    if plan.overlap:
        return [spare_s * place / (plan.count - 1) for place in range(plan.count)]
    rest_s = min(_SHORTEST_REST_S, plan.seconds / 2)
    return [place * plan.seconds for place in range(math.ceil((length_s - rest_s) / plan.seconds))]


class SoundReader:
    """Reads the programme's sound forwards, from whichever of its tracks carry it."""

    def __init__(self, media: Container, extent: Extent) -> None:
        self._media, self._extent = media, extent
        self._together = heard_together(media.sounds, media.format)
        self._spares = [track for track in media.sounds if track not in self._together]
        self._first = _TrackReader(media, extent)
        self._readers = {media.audio.index: self._first}

    @property
    def faults(self) -> int:
        """The number of packets that were damaged."""
        return self._first.faults

    @property
    def decoded(self) -> bool:
        return any(reader.decoded for reader in self._readers.values())

    def read(self, plan: SoundPlan) -> list[tuple[float, np.ndarray]]:
        """Return (start on the file's clock, float32 samples) pairs; none if all are silent."""
        extent = self._extent
        windows = []
        starts = [extent.start_s + start_s for start_s in window_starts(extent.length_s, plan)]
        for run in _runs(starts, plan.seconds):
            samples = self.stretch(run[0], min(run[-1] + plan.seconds, extent.end_s))
            for start_s in run:
                first = round((start_s - run[0]) * SAMPLE_RATE_HZ)
                last = first + round(plan.seconds * SAMPLE_RATE_HZ)
                if plan.overlap and last > len(samples):  # Rounding must not shorten it.
                    first = max(0, len(samples) - (last - first))
                windows.append((start_s, samples[first:last].copy()))
        audible = any(np.abs(samples).max(initial=0) > _SILENCE for _, samples in windows)
        return windows if audible else []

    def stretch(self, start_s: float, end_s: float) -> np.ndarray:
        """Return the sound between two times. Silence, tone and hiss yield to any other track."""

        def read(track: Any) -> np.ndarray:
            if track.index not in self._readers:
                self._readers[track.index] = _TrackReader(self._media.twin(track), self._extent)
            return self._readers[track.index].stretch(start_s, end_s)

        channels = [read(track) for track in self._together]
        if len(self._media.sounds) == 1:
            return channels[0]
        spares = filter(is_lively, map(read, self._spares))
        mix = np.sum([*filter(is_lively, channels)] or [*islice(spares, 1)] or channels, axis=0)
        scaled: np.ndarray = mix / np.abs(mix).max(initial=1)
        return scaled


class _TrackReader:
    """Reads the track `media.audio` forwards. `faults` counts the packets that were damaged."""

    def __init__(self, media: Container, extent: Extent) -> None:
        self.faults = 0
        self.decoded = False
        self._media, self._extent = media, extent
        self._codec = media.audio.codec_context
        if not self._codec.is_open:
            self._codec.thread_count = 1
        self._packets: Iterator[Any] | None = None
        self._read_s = self._from_s = -math.inf
        # A stretch that follows on from the last one needs that one's end as its run-up.
        self._recent: deque[Any] = deque(maxlen=_RECENT_PACKETS)

    def stretch(self, start_s: float, end_s: float) -> np.ndarray:
        """Return the sound between two times, with silence where the track has none."""
        samples = np.zeros(max(0, round((end_s - start_s) * SAMPLE_RATE_HZ)), np.float32)
        for time_s, piece in _pieces(self._frames(start_s - _RUN_UP_S, end_s + 0.01)):
            place = round((time_s - start_s) * SAMPLE_RATE_HZ)
            piece = piece[max(0, -place) : max(0, len(samples) - place)]
            samples[max(0, place) :][: len(piece)] = piece
        return samples

    def _frames(self, start_s: float, end_s: float) -> Iterator[tuple[float | None, av.AudioFrame]]:
        media = self._media
        is_behind = self._packets is None or start_s < self._from_s
        if is_behind or media.worth_seeking(media.audio, self._read_s, start_s):
            self._packets = media.from_time(media.audio, start_s, self._extent.start_s)
            self._recent.clear()
        self._from_s = end_s - 2 * _RUN_UP_S
        self._codec.flush_buffers()
        fed, tick_s = 0, media.ticks_s[media.audio.index]
        again, self._recent = self._recent, deque(maxlen=_RECENT_PACKETS)
        for packet in chain(again, self._packets or ()):
            self._recent.append(packet)
            if packet.pts is not None:
                self._read_s = (packet.pts + (packet.duration or 0)) * tick_s
            if self._read_s < start_s - (0 if packet.duration else 2):
                continue
            fed += 1
            try:
                frames = self._codec.decode(packet)
            except av.FFmpegError:
                self.faults += fed > _RUN_UP_PACKETS
                continue
            for place, frame in enumerate(frames):
                self.decoded = True
                yield None if place or frame.pts is None else frame.pts * tick_s, frame
            if self._read_s >= end_s and packet not in again:
                return


def _runs(starts: list[float], length_s: float) -> list[list[float]]:
    """Group windows that touch or nearly do, so that no sound is decoded twice."""
    runs: list[list[float]] = []
    for start_s in starts:
        if runs and start_s - runs[-1][-1] < length_s + 1.5:
            runs[-1].append(start_s)
        else:
            runs.append([start_s])
    return runs


def _pieces(
    frames: Iterable[tuple[float | None, av.AudioFrame]],
) -> Iterator[tuple[float, np.ndarray]]:
    """Yield (time, mono samples) for each stretch without a gap or a change of format."""
    piece = None
    for time_s, frame in frames:
        if piece is None or not piece.continues_with(time_s, frame):
            if piece:
                yield piece.start_s, piece.finish()
            if time_s is None:
                time_s = piece.end_s if piece else 0.0
            piece = _Piece(time_s, frame)
        piece.add(frame)
    if piece:
        yield piece.start_s, piece.finish()


def _format_of(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


class _Piece:
    """Unbroken sound of one format, resampled in batches, since each call has a fixed cost."""

    def __init__(self, start_s: float, frame: av.AudioFrame) -> None:
        self.start_s = self.end_s = start_s
        self._format = _format_of(frame)
        layout = "mono" if frame.layout.nb_channels == 1 else "stereo"
        self._resampler = av.AudioResampler("fltp", layout, SAMPLE_RATE_HZ, threads=1)
        self._queue = av.AudioFifo()
        self._parts: list[np.ndarray] = []

    def continues_with(self, time_s: float | None, frame: av.AudioFrame) -> bool:
        on_time = time_s is None or abs(time_s - self.end_s) < _GAP_S
        return on_time and _format_of(frame) == self._format

    def add(self, frame: av.AudioFrame) -> None:
        self.end_s += frame.samples / frame.sample_rate
        frame.pts = None
        self._queue.write(frame)
        if self._queue.samples >= _BATCH_SAMPLES:
            self._resample(self._queue.read())

    def _resample(self, batch: av.AudioFrame | None) -> None:
        if batch is not None and not _has_places(batch.layout):
            batch = _averaged(batch)
        self._parts += [frame.to_ndarray() for frame in self._resampler.resample(batch)]

    def finish(self) -> np.ndarray:
        if self._queue.samples:
            self._resample(self._queue.read())
        self._resample(None)
        return _mix(np.concatenate(self._parts, axis=1)) if self._parts else np.zeros(0, np.float32)


def _has_places(layout: av.AudioLayout) -> bool:
    """Tell loudspeakers from numbered channels, of which FFmpeg would drop the fourth as bass."""
    is_numbered = layout.nb_channels > 2 and layout.name.endswith("channels")
    return layout.nb_channels <= _MIXABLE_CHANNELS and not is_numbered


def _averaged(frame: av.AudioFrame) -> av.AudioFrame:
    values = frame.to_ndarray()
    channels = values if frame.format.is_planar else values.reshape(frame.samples, -1).T
    mean = channels.mean(axis=0, keepdims=True).astype(values.dtype)
    mono = av.AudioFrame.from_ndarray(mean, frame.format.name, "mono")
    mono.sample_rate = frame.sample_rate
    return mono


def _mix(channels: np.ndarray) -> np.ndarray:
    """Mix (channels, samples) to mono, undoing a channel that was wired in opposite phase."""
    if not np.isfinite(channels).all():
        channels = np.nan_to_num(channels)
    left, right = np.clip(channels[0], -1, 1), np.clip(channels[-1], -1, 1)
    middle, side = (left + right) / 2, (left - right) / 2
    return side if np.square(middle).sum() < _CANCELLED * np.square(side).sum() else middle
