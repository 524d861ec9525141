"""An HLS video as one open media file, which seeks by its playlist and reads no other segments."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Any

import av
from av.packet import PacketSideData, packet_sidedata_type_from_literal
from av.stream import Discard

from vidgenre.media.container import Container, demuxer
from vidgenre.media.hls import Joined, is_hls
from vidgenre.media.source import open_regular
from vidgenre.remote import Address, Location
from vidgenre.store.playlists import Stream, no_segments, read_stream

# A segment whose own clock is this near to the playlist's keeps it, since it is the more exact.
_SAME_CLOCK_S = 1.0
_REMOTE_FIRST_TRIES = 8
_HELD_PACKETS = 2000
_BACK_SEGMENTS = 3  # Not every segment begins with a key frame.
# The first segment has told what the tracks are, so the others need not be studied.
_QUICKLY = {"skip_estimate_duration_from_pts": "1", "fpsprobesize": "0"}


@contextmanager
def open_media(path: Location) -> Iterator[Container]:
    """Open a media file or an HLS video."""
    if is_hls(path):
        with closing(Segmented(path, read_stream(path))) as video:
            yield video
    else:
        with open_regular(path) as file, closing(Container(path, file)) as media:
            yield media


class Segmented(Container):
    """Each segment is demuxed alone, and its packets are put where the playlist says it plays.

    So a clock that jumps between segments needs no repair. The tracks are the first segment's.

    Attributes:
        zero_s: where the playlist starts on the clock of the packets.
        length_s: how long the playlist says that it plays.
    """

    def __init__(self, path: Location, stream: Stream) -> None:
        self._stream, self._segments = stream, stream.segments
        *self._starts_s, self.length_s = 0.0, *accumulate(one.duration_s for one in stream.segments)
        self._headers = {one.pieces[:-1] for one in stream.segments}
        self._looked_up = lru_cache(None)(Address.looked_up)
        tries = len(self._segments) if isinstance(path, Path) else _REMOTE_FIRST_TRIES
        present = (n for n in range(len(self._segments))[:tries] if self._is_present(n))
        if (first := next(present, None)) is None:
            raise no_segments(path)
        self._at = self._first_present = first
        super().__init__(path, self._joined(first))
        self.zero_s = self._own_start_s(self.av) - self._starts_s[first]

    def _suffix(self) -> str:
        return self._segments[0].pieces[-1].path.suffix

    def _joined(self, number: int) -> Joined:
        return Joined(
            replace(one, path=self._looked_up(one.path)) if isinstance(one.path, Address) else one
            for one in self._segments[number].pieces
        )

    def _is_present(self, number: int) -> bool:
        return not self._joined(number).has_gaps

    def has_gaps(self) -> bool:
        """Tell whether segments are missing. Remote ones are only missed when they are read."""
        on_disk = isinstance(self.path, Path) and Joined(self._stream.pieces()).has_gaps
        return on_disk or self._first_present > 0

    def again(self) -> Container:
        return self._opened.enter_context(closing(Segmented(self.path, self._stream)))

    def apart(self) -> Container | None:
        sound = self._stream.sound
        return self._opened.enter_context(closing(Segmented(self.path, sound))) if sound else None

    def close(self) -> None:
        super().close()
        self.file.close()

    def _number_at(self, time_s: float) -> int:
        return max(self._first_present, bisect_right(self._starts_s, time_s - self.zero_s) - 1)

    def seek(self, stream: Any, time_s: float) -> bool:
        self._unread, self._at = False, self._number_at(time_s)
        return True

    def worth_seeking(self, stream: Any, here_s: float, there_s: float) -> bool:
        return there_s > here_s and self._number_at(there_s) > self._number_at(here_s)

    def from_start(self, streams: Sequence[Any]) -> Iterator[av.Packet]:
        self._at = self._first_present
        return self.onward(streams)

    def from_time(self, stream: Any, time_s: float, first_s: float) -> Iterator[av.Packet]:
        """Start at the last key frame before the time, as the same video in one file does."""
        number = self._number_at(time_s)
        for earlier in range(number, max(self._first_present, number - _BACK_SEGMENTS) - 1, -1):
            self._at = earlier
            held: list[av.Packet] = []
            packets, has_key = self.onward([stream]), False
            for packet in islice(packets, _HELD_PACKETS):
                is_key = packet.is_keyframe or stream.type != "video"
                if is_key and self.seconds(packet) <= max(time_s, first_s) + 1e-3:
                    held, has_key = [], True
                held.append(packet)
                if self.seconds(packet) > time_s:
                    break
            if has_key:
                break
        return chain(held, packets)

    def first_segment(self, streams: Sequence[Any]) -> Iterator[av.Packet]:
        """Yield the packets of `streams` in the first segment."""
        return self._packets(self._first_present, streams)

    def onward(self, streams: Sequence[Any]) -> Iterator[av.Packet]:
        numbers = range(self._at, len(self._segments))
        return chain.from_iterable(self._packets(number, streams) for number in numbers)

    def _packets(self, number: int, streams: Sequence[Any]) -> Iterator[av.Packet]:
        with self._joined(number) as file:
            self.broken |= file.has_gaps
            try:
                opened = demuxer(file, self._suffix(), **_QUICKLY)
            except av.FFmpegError:
                self.broken = True
                return
            with opened:
                tracks = self._counterparts(opened, streams)
                shift_s = self.zero_s + self._starts_s[number] - self._own_start_s(opened)
                shift_s *= abs(shift_s) > _SAME_CLOCK_S
                for packet in self._demux(opened):
                    track = tracks.get(packet.stream_index) if packet.size else None
                    if track and (packet.pts, packet.dts) != (None, None):
                        if len(self._headers) > 1 and packet.is_keyframe:
                            _add_codec_settings(packet)
                        yield _moved(packet, track, shift_s)

    def _counterparts(self, opened: Any, streams: Sequence[Any]) -> dict[int, Any]:
        """Return `streams` by their indexes in a segment. An advert may order its tracks anew."""
        indexes = {stream.index for stream in streams}
        found: dict[int, Any] = {}
        for kind in ("video", "audio", "subtitles"):
            pairs = zip(getattr(opened.streams, kind), getattr(self.streams, kind), strict=False)
            found |= {own.index: first for own, first in pairs if first.index in indexes}
        if self.format == "mov":  # The other tracks' bytes can then go unread.
            for own in opened.streams:
                own.discard = Discard.default if own.index in found else Discard.all
        return found

    @staticmethod
    def _own_start_s(opened: Any) -> float:
        tracks = (*opened.streams.video, *opened.streams.audio)
        starts = (one.start_time * one.time_base for one in tracks if one.start_time is not None)
        return float(next(starts, 0))


def _add_codec_settings(packet: Any) -> None:
    """Tell the decoder, which was opened for the first segment, how this one is coded."""
    codec = packet.stream.codec_context
    if codec and (settings := codec.extradata):
        kind = packet_sidedata_type_from_literal("new_extradata")
        side: Any = PacketSideData(kind, len(settings))  # type: ignore[call-arg]
        side.update(settings)
        packet.set_sidedata(side)


def _moved(packet: Any, track: Any, shift_s: float) -> Any:
    """Return a segment's packet as one of the whole video's `track`."""
    if packet.pts is None:
        packet.pts = packet.dts
    own, tick = packet.time_base, track.time_base
    if shift_s or own != tick:
        scale, shift = own / tick, round(shift_s / tick)
        packet.pts = round(packet.pts * scale) + shift
        packet.dts = None if packet.dts is None else round(packet.dts * scale) + shift
        packet.duration, packet.time_base = round((packet.duration or 0) * scale), tick
    packet.stream = track
    return packet
