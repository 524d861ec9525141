"""One open media file: its tracks, and its packets from any moment on."""

from __future__ import annotations

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from typing import Any

import av
from av.stream import Discard, Disposition

from vidgenre.media import scrambling, transport
from vidgenre.media.clock import Clock
from vidgenre.media.holes import HoleFinder
from vidgenre.media.source import open_regular, refusal
from vidgenre.media.tracks import best_first
from vidgenre.remote import Location, UnreachableError

MAX_VIDEO_PIXELS = 8192 * 8192

# Formats that hold their own media. Playlists and scripts (concat, hls, dash) name other files.
_FORMATS = (
    "mov,matroska,avi,flv,live_flv,asf,mpeg,mpegts,ogg,mxf,gxf,rm,dv,nut,ivf,wtv,nsv,nuv,swf,dhav,"
    "yuv4mpegpipe,gif,apng,mjpeg,mpjpeg,jpeg_pipe,h261,h263,h264,hevc,vvc,m4v,mpegvideo,vc1,av1,"
    "obu,dirac,dnxhd,bink,smk,flic,mp3,aac,loas,ac3,eac3,dts,truehd,flac,wav,w64,aiff,au,caf,amr,"
    "ape,wv,tta,tak,mpc,mpc8,dsf,oma,voc,xwma,nistsphere"
)
# A tag that is not UTF-8 must not stop the file from opening. PyAV 19 needs no setting for that.
_KEEP_TAG_BYTES: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_INDEXED = ("mov", "matroska", "avi")
_SEEK_BACK_S = (0.0, 1.5, 6.0, 30.0)
_NEAR_S = 2.0
_PACKETS_TO_A_KEY = 1000
_DEMUX_ERRORS = 50
_DISC_MARK_AT = 32769  # In ISO 9660 and UDF.
_NOT_MOVING = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.dependent


class _Bytes:
    """A file as FFmpeg expects it: a wild seek fails quietly, and the name is only a hint."""

    def __init__(self, file: io.RawIOBase, suffix: str) -> None:
        self.name = "media" + (suffix if suffix[1:].isalnum() and suffix.isascii() else "")
        self.tell, self._file = file.tell, file

    def read(self, count: int) -> bytes | None:
        try:
            return self._file.read(count)
        except UnreachableError:  # `noticing_faults` raises it once FFmpeg has returned.
            return b""

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:
            return -1


def demuxer(file: io.RawIOBase, suffix: str, **options: str) -> Any:
    """Open a file in FFmpeg, which may read nothing else."""
    file.seek(0)
    return av.open(
        _Bytes(file, suffix),
        "r",
        container_options={
            "format_whitelist": _FORMATS,
            "protocol_whitelist": "none",
            "fflags": "+fastseek",
        },
        options={"max_pixels": str(MAX_VIDEO_PIXELS), "threads": "1", **options},
        **_KEEP_TAG_BYTES,
    )


class Container:
    """The tracks of a file's programme, and a way to any of their packets.

    Attributes:
        format: FFmpeg's name for the kind of file.
        sounds: the sound tracks that may be the programme's. The likeliest is also `audio`.
        subtitles: likewise, the text tracks.
        scrambled: some or all of the programme is encrypted.
        ticks_s: each stream's unit of time. Fractions are too slow to use on every packet.
        sequential: times cannot be sought, so every reading starts from the first byte.
        broken: the file's structure was damaged somewhere in what has been read.
    """

    def __init__(self, path: Location, file: io.RawIOBase) -> None:
        self.path, self.file = path, file
        self.size = file.seek(0, os.SEEK_END)
        self.sequential = self.broken = False
        # The first opening outlives any later one, because the tracks belong to it.
        self.av = self._first = self._open()
        self.format = self.av.format.name.split(",")[0]
        self._unread = True
        self.streams = streams = self.av.streams
        self.ticks_s = [float(stream.time_base or 0) for stream in streams]
        self._twins: dict[int, Container] = {}
        self._opened = ExitStack()
        self._choose_tracks()
        self.lacks_decoder = any(not s.codec_context for s in (*streams.video, *streams.audio))

    def _choose_tracks(self) -> None:
        streams = list(self.streams)
        shares = scrambling.scrambled(self.format, streams, self.peek, self.size)
        pictures = [s for s in self.streams.video if not s.disposition & _NOT_MOVING]
        sounds = [s for s in self.streams.audio if s.codec_context and s.sample_rate]
        locked = {s.index for s in streams if shares[s.index] >= scrambling.ALL}
        # A multiplex may list services that were not recorded, whose pictures have no size.
        shown = best_first(s for s in pictures if s.index not in locked)
        self.video: Any = min(shown, key=lambda stream: not stream.width, default=None)
        own = {stream.index for stream in streams}
        lead = self.video or next(iter(pictures + sounds), None)
        if self.format == "mpegts" and lead:
            others = transport.other_services(self.peek, lead.id, [s.id for s in streams])
            own = {stream.index for stream in streams if stream.id not in others}
        self.sounds = best_first(s for s in sounds if s.index in own - locked)
        self.audio: Any = next(iter(self.sounds), None)
        texts = (s for s in self.streams.subtitles if s.index in own and s.codec_context)
        self.subtitles = best_first(s for s in texts if s.codec_context.codec.text_sub)
        meant = [self.video] if self.video else pictures
        meant = meant + ([self.audio] if self.audio else list(self.streams.audio))
        self.scrambled = any(shares[s.index] > scrambling.SOME for s in meant if s.index in own)

    def peek(self, position: int, count: int) -> bytes:
        """Return some of the file's bytes, without disturbing the demuxer."""
        before = self.file.tell()
        self.file.seek(position)
        data = self.file.read(count)
        self.file.seek(before)
        return data

    def twin(self, sound: Any) -> Container:
        """Return another opening of the file, whose `audio` is this one of the `sounds`."""
        if sound.index not in self._twins:
            twin = self.again()
            twin.audio, twin.sequential = twin.streams[sound.index], self.sequential
            self._twins[sound.index] = twin
        return self._twins[sound.index]

    def again(self) -> Container:
        """Return another opening of the file, which ends with this one."""
        file = self._opened.enter_context(open_regular(self.path))
        return self._opened.enter_context(closing(Container(self.path, file)))

    def apart(self) -> Container | None:
        """Return an opening of the sound, if that is stored apart from the pictures."""
        return None

    def _open(self) -> Any:
        try:
            return demuxer(self.file, self._suffix())
        except av.FFmpegError as error:
            raise refusal(self.path, self._why_unopened()) from error

    def _suffix(self) -> str:
        return self.path.suffix

    def _why_unopened(self) -> str:
        self.file.seek(0)
        head = self.file.read(256).removeprefix(b"\xef\xbb\xbf")
        if head[4:8] == b"ftyp":
            return (
                "the MP4 index is missing or damaged, as in a cut file. Copy or download it again."
            )
        if max(transport.scrambled_shares(self.peek, self.size).values(), default=0) > 0.5:
            return scrambling.SCRAMBLED
        if head.startswith((b"#EXTM3U", b"ffconcat", b"[playlist]")):
            return "this is a playlist, and is not followed. Name the media files themselves."
        if self.path.suffix.lower() == ".strm":
            return "this .strm file is a link to a stream, and is not followed. Give the video."
        self.file.seek(_DISC_MARK_AT)
        if self.file.read(5) in (b"CD001", b"BEA01") or self.path.suffix.lower() == ".iso":
            return "this is a disc image. Mount or unpack it, and give its folder."
        if head.lstrip().startswith(b"<"):
            return "this is a web page or other markup, not media. Download the video again."
        return "this is no video, sound or image that can be read. Check that it plays."

    def seconds(self, packet: Any) -> float:
        """Return when a packet is shown, on the file's own clock."""
        return packet.pts * self.ticks_s[packet.stream_index]

    def is_oversized(self) -> bool:
        """Tell whether the picture is past the limit. FFmpeg erases such a size from a header."""
        if self.video is None:
            return False
        pixels = self.video.width * self.video.height
        return pixels > MAX_VIDEO_PIXELS or (not pixels and self.format in _INDEXED)

    def close(self) -> None:
        """Free the demuxer. The file belongs to the caller."""
        self._opened.close()
        self.av.close()
        self._first.close()

    def from_start(self, streams: Sequence[Any]) -> Iterator[av.Packet]:
        """Yield the packets of `streams` from the first byte, on clocks that run steadily."""
        if not self._unread:  # Seeking to the start skips packets in some formats; FLV refuses.
            if self.av is not self._first:
                self.av.close()
            self.av = self._open()
        packets = self.onward(streams)
        if not self.sequential:
            return packets
        clocks = {stream.index: Clock(stream) for stream in streams}
        return (clocks[packet.stream_index].steady(packet) for packet in packets)

    def from_time(self, stream: Any, time_s: float, first_s: float) -> Iterator[av.Packet]:
        """Yield a stream's packets from one at or before `time_s`, a key frame if it has those.

        `first_s` is the time of the stream's first packet.
        """
        for back_s in (
            () if self.sequential or (self._unread and time_s <= first_s) else _SEEK_BACK_S
        ):
            if not self.seek(stream, time_s - back_s):
                break
            packets = self.onward([stream])
            is_picture = stream.type == "video"
            for packet in islice(packets, _PACKETS_TO_A_KEY):
                if packet.pts is None:
                    continue
                if self.seconds(packet) > max(time_s, first_s) + 1e-3:
                    break  # MPEG streams overshoot.
                if packet.is_keyframe or not is_picture:
                    return chain([packet], packets)
        return self.from_start([stream])

    def keep_exact_times(self) -> None:
        """Give up seeking where it is a guess: in an MP3 it can land many seconds off."""
        self.sequential |= self.format == "mp3"

    def worth_seeking(self, stream: Any, here_s: float, there_s: float) -> bool:
        """Tell whether a seek reaches `there_s` sooner than reading on from `here_s` does."""
        if self.sequential or there_s - here_s < _NEAR_S:
            return False
        anchor = self._anchor(stream)
        if self.format not in _INDEXED:
            return True
        index = anchor.index_entries
        place = index.search_timestamp(int(there_s / anchor.time_base))
        return place < 0 or index[place].timestamp * anchor.time_base > here_s

    def seek(self, stream: Any, time_s: float) -> bool:
        """Move to about `time_s` for reading `stream`; return whether the format allowed it."""
        self._unread = False
        anchor = self._anchor(stream)
        try:
            self.av.seek(round(time_s / anchor.time_base), stream=anchor)
        except av.FFmpegError:
            return False
        return True

    def _anchor(self, stream: Any) -> Any:
        """Return the stream to seek by: most formats index the picture alone."""
        by_picture = self.video is not None and self.format != "mov"
        return self.av.streams[(self.video if by_picture else stream).index]

    def onward(self, streams: Sequence[Any]) -> Iterator[av.Packet]:
        """Yield the packets of `streams` from where the file stands, past any broken ones."""
        self._unread = False
        indexes = {stream.index for stream in streams}
        holes = None
        if self.format == "mov":  # Its index lets the other tracks' bytes go unread.
            for stream in self.av.streams:
                stream.discard = Discard.default if stream.index in indexes else Discard.all
        # MPEG streams pad between pictures, however far apart those are.
        elif pacer := self.audio or (None if self.format.startswith("mpeg") else self.video):
            holes = HoleFinder(pacer.index, self.ticks_s[pacer.index])
        for packet in self._demux(self.av):
            if holes and holes.follows_a_hole(packet):
                self.broken = True
            if packet.size and packet.stream_index in indexes:
                if packet.pts is None:
                    packet.pts = packet.dts
                yield packet

    def _demux(self, opened: Any) -> Iterator[av.Packet]:
        for _ in range(_DEMUX_ERRORS):
            try:
                yield from opened.demux()
                return
            except IndexError:  # PyAV, at the end of a file in which a new stream has appeared.
                return
            except av.FFmpegError:
                self.broken = True
