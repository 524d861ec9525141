"""Where each track really begins and ends, and whether the file is as long as it claims."""

from __future__ import annotations

import math
import statistics
import struct
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import av
from av.format import Flags

from vidgenre.media.container import Container
from vidgenre.media.scrambling import PARTLY_SCRAMBLED
from vidgenre.media.segmented import Segmented
from vidgenre.media.stretch import WHOLE, Part

_SMALL_BYTES = 1024 * 1024
_TAILS_S = (1.0, 60.0)
_FEW_SEGMENTS_S = 5.0
_LANDMARKS = 16
_HEAD_PACKETS = 400
# Formats whose header states the duration. In the others FFmpeg guesses it.
_STATED = ("mov", "matroska", "flv", "mxf", "flac", "rm", "ape", "wv", "tta")
_ASF_FILE_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_AGAIN = "Copy or download it again."


@dataclass(slots=True)
class Extent:
    """A track's span on the file's own clock, and its number of packets if that is known."""

    start_s: float = math.inf
    end_s: float = -math.inf
    packets: int = 0

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


@dataclass(frozen=True, slots=True)
class Survey:
    """The extents of the tracks that hold anything, and how the file falls short, if it does.

    `zero_s` is where the file starts on its own clock, even if this is the survey of a part.
    """

    video: Extent | None
    audio: Extent | None
    damage: str
    zero_s: float
    is_part: bool = False

    def within(self, part: Part) -> Survey:
        """Return the survey of a part of the file."""
        if part == WHOLE:
            return self

        def cut(track: Extent | None) -> Extent | None:
            if track is None:
                return None
            start_s = max(track.start_s, self.zero_s + part[0])
            end_s = min(track.end_s, self.zero_s + part[1])
            return Extent(start_s, end_s) if start_s < end_s else None

        return replace(self, video=cut(self.video), audio=cut(self.audio), is_part=True)

    @property
    def start_s(self) -> float:
        return min(track.start_s for track in (self.video, self.audio) if track)

    @property
    def duration_s(self) -> float:
        return max(track.end_s for track in (self.video, self.audio) if track) - self.start_s


def survey(media: Container) -> Survey:
    """Measure a file from its two ends, or, if they leave a doubt, from all of its packets."""
    if isinstance(media, Segmented):
        claim_s, extents = 0.0, _from_end_segments(media)
    else:
        claim_s = _stated_duration_s(media)
        media.sequential = not _has_steady_clock(media)
        is_small = media.size <= _SMALL_BYTES and not _has_whole_index(media)
        extents = None if media.sequential or is_small else _from_ends(media)
    if extents is None or _falls_short(extents, claim_s):
        extents = _measure(media, media.from_start(list(media.streams)))
    video, audio = (extents.get(s.index) if s else None for s in (media.video, media.audio))
    damage = ""
    if media.scrambled:
        damage = PARTLY_SCRAMBLED
    elif _falls_short(extents, claim_s):
        found_s = max(extent.length_s for extent in extents.values())
        damage = f"cut off: only {found_s:.1f} s of {claim_s:.1f} s are there. {_AGAIN}"
    elif isinstance(media, Segmented) and media.has_gaps():
        damage = f"some of its segments are missing or cut off. {_AGAIN}"
    elif media.size < _stated_size(media):
        damage = f"cut off: the file is smaller than its header says. {_AGAIN}"
    zero_s = min((track.start_s for track in (video, audio) if track), default=0.0)
    return Survey(video, audio, damage, zero_s)


def _measure(media: Container, packets: Iterable[Any]) -> dict[int, Extent]:
    """Return the extent of every stream among `packets`, by its index."""
    extents: dict[int, Extent] = {}
    first_keys: dict[int, float] = {}
    # Joined and edited MPEG streams flag packets that decode well.
    heed_flags = media.format not in ("mpegts", "mpeg", "wav", "w64", "aiff", "au", "caf", "mp3")
    for packet in packets:
        if packet.pts is None or packet.is_discard:
            first_keys.setdefault(packet.stream_index, -math.inf)
            continue
        index, time_s = packet.stream_index, media.seconds(packet)
        extent = extents.get(index) or extents.setdefault(index, Extent())
        lasts_s = (packet.duration or 0) * media.ticks_s[index]
        if not lasts_s and extent.packets and time_s > extent.start_s:
            lasts_s = (time_s - extent.start_s) / extent.packets
        extent.start_s = min(extent.start_s, time_s)
        extent.end_s = max(extent.end_s, time_s + lasts_s)
        extent.packets += 1
        if packet.is_keyframe:
            first_keys.setdefault(index, time_s)
        if heed_flags and packet.is_corrupt:
            media.broken = True
    for index, extent in extents.items():  # A recording may begin between key frames.
        extent.start_s = max(extent.start_s, first_keys.get(index, -math.inf))
    return extents


def _from_ends(media: Container) -> dict[int, Extent] | None:
    tracks = [stream for stream in (media.video, media.audio) if stream]
    if not tracks or not media.av.duration or any(s.start_time is None for s in tracks):
        return None
    starts = {s.index: float(s.start_time * s.time_base) for s in tracks}
    end_s = min(starts.values()) + media.av.duration / av.time_base
    if media.video and media.format in ("mpegts", "mpeg"):  # It may begin between key frames.
        key_s = _time_at_byte(media, media.video, 0, key=True)
        starts[media.video.index] = max(starts[media.video.index], key_s)
    for tail_s in _TAILS_S:
        if not media.seek(tracks[0], end_s - tail_s):
            continue
        extents = _measure(media, media.onward(list(media.streams)))
        if all(index in extents for index in starts):
            for stream in tracks:
                extents[stream.index].start_s = starts[stream.index]
                extents[stream.index].packets = stream.frames
            return extents
    return None


def _from_end_segments(media: Segmented) -> dict[int, Extent] | None:
    tracks = [stream for stream in (media.video, media.audio) if stream]
    if not tracks or media.length_s <= _FEW_SEGMENTS_S:
        return None
    heads: dict[int, Extent] = {}
    for track in tracks:
        keys = (one for one in media.first_segment([track]) if one.is_keyframe)
        heads |= _measure(media, islice(keys, 1))
    for tail_s in (0.0, *_TAILS_S):
        media.seek(tracks[0], media.zero_s + media.length_s - tail_s)
        tails = _measure(media, media.onward(tracks))
        if len(heads) == len(tails) == len(tracks):
            return {index: Extent(heads[index].start_s, tails[index].end_s) for index in heads}
    return None


def _has_steady_clock(media: Container) -> bool:
    """Tell whether times can be sought: joined recordings and bare streams have no one clock."""
    flags = media.av.format.flags
    if media.format == "mp3" and not _has_mp3_header(media):
        return _has_constant_bit_rate(media)
    if flags & Flags.no_timestamps.value:
        return media.video is None and media.format != "aac"
    if not flags & Flags.ts_discont.value:
        return True
    stream = media.video or media.audio
    if media.size <= _SMALL_BYTES or stream is None:
        return False
    times = [_time_at_byte(media, stream, n * media.size // _LANDMARKS) for n in range(_LANDMARKS)]
    if stream.start_time is not None and stream.duration:
        times.append(float((stream.start_time + stream.duration) * stream.time_base))
    steps = [later - earlier for earlier, later in pairwise(times)]
    return all(step >= 0 for step in steps) and max(steps) <= 10 * statistics.median(steps)


def _time_at_byte(media: Container, stream: Any, position: int, key: bool = False) -> float:
    try:
        media.av.seek(position, unsupported_byte_offset=True)
    except av.FFmpegError:
        return math.nan
    packets = islice(media.onward([stream]), _HEAD_PACKETS)
    timed = (p for p in packets if p.pts is not None and (p.is_keyframe or not key))
    return next(map(media.seconds, timed), math.nan)


def _has_mp3_header(media: Container) -> bool:
    """Tell by the encoder's delay, which only the header that also holds the length states."""
    return bool(media.audio and media.audio.start_time)


def _has_constant_bit_rate(media: Container) -> bool:
    """Without a header, FFmpeg takes an MP3's length and positions from its first bit rate."""
    if media.size <= _SMALL_BYTES or media.audio is None:
        return False
    sizes = [packet.size for packet in islice(media.onward([media.audio]), _HEAD_PACKETS)]
    return len(set(sizes[1:])) <= 2


def _has_whole_index(media: Container) -> bool:
    """Tell whether this is an MP4 that lists all its packets, and holds the last of them."""
    tracks = [stream for stream in (media.video, media.audio) if stream]
    if media.format != "mov" or not all(0 < len(s.index_entries) <= s.frames for s in tracks):
        return False
    lasts = (stream.index_entries[len(stream.index_entries) - 1] for stream in tracks)
    return all(last.pos + last.size <= media.size for last in lasts)


def _stated_duration_s(media: Container) -> float:
    if _has_whole_index(media):  # It is not cut, whatever length an editor left in its header.
        return 0.0
    if media.format == "avi" and media.video and _stated_size(media):
        return media.video.frames * media.ticks_s[media.video.index]
    if media.format in _STATED or (media.format == "mp3" and _has_mp3_header(media)):
        return (media.av.duration or 0) / av.time_base
    return 0.0


def _falls_short(extents: dict[int, Extent], claim_s: float) -> bool:
    if not extents:
        return False
    # Some writers state the last timestamp, others the length.
    found_s = max(max(extent.end_s, extent.length_s) for extent in extents.values())
    return found_s < claim_s - min(max(0.5, 0.02 * claim_s), 10.0)


def _stated_size(media: Container) -> int:
    """Return the size in bytes that the header promises, for formats that hide a cut otherwise."""
    if media.format not in ("avi", "wav", "aiff", "asf"):
        return 0
    head = media.peek(0, 65536)
    if head[:4] in (b"RIFF", b"FORM"):
        size = int.from_bytes(head[4:8], "little" if head[:4] == b"RIFF" else "big")
        # A writer that streams cannot know the size, and states about 2 or 4 GiB.
        return 0 if (size + 0x1000000) % 2**31 < 0x1001000 and size > 2**30 else size
    place = head.find(_ASF_FILE_PROPERTIES, 0, len(head) - 92)
    if place < 0:
        return 0
    size, flags = struct.unpack_from("<Q40xI", head, place + 40)
    is_broadcast = flags & 1
    return 0 if is_broadcast else int(size * 0.98)  # The index at its end may be dropped.
