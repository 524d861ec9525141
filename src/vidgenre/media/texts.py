"""The text inside a media file: its tags and its subtitles."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import av

from vidgenre.media.container import Container
from vidgenre.media.survey import Survey
from vidgenre.media.tracks import is_aside
from vidgenre.records import Cue, Metadata
from vidgenre.store.files import as_text_file

MAX_TAG_CHARACTERS = 20_000
MAX_CUES = 10_000
MAX_CUES_IN_ALL = 200_000
_MAX_CUE_CHARACTERS = 2_000
# A track with under this share of another's cues holds only signs, songs or foreign lines.
_PARTIAL_SHARE = 1 / 3
_SPANS = 12
_SPAN_S = 20.0
_DIRECT_SPAN_S = 100.0
# What encoders, cameras and editors write where nobody typed anything.
_JUNK = re.compile(
    r"(lav[fc]\d|handbrake \d|libebml|mkvmerge v|virtualdub\S* (build|\d)|vid:v\w{20}).*"
    r"|(encoded|converted|ripped) (by|with|using) \S+( v?[\d.]+)?"
    r"|(created|made|generated) (by|with|using) (\S+ v?\d[\d.]*|ffmpeg|clipchamp|capcut|gimp)"
    r"|(\w+ ){1,2}(?-i:DIGITAL (STILL )?CAMERA).*"
    r"|(this video is about )?(untitled( project)?|my movie)( \d+)?"
    r"|(video|sound|audio) ?handler|( ?[0-9a-f]{8}){4,}|[\s._-]*",
    re.I,
)
_TIMECODE = re.compile(r"(\d\d):(\d\d):(\d\d)[:;.](\d{2,3})")
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,200}>")


def all_tags(media: Container) -> dict[str, str]:
    """Return the file's tags by their names in lower case, with its labels among them."""
    found = dict(media.av.metadata)
    if media.format == "ogg":  # It keeps the file's tags on its tracks.
        for stream in filter(None, (media.audio, media.video)):
            found |= stream.metadata
    return {name.lower(): value for name, value in found.items()}


def read_tags(media: Container) -> Metadata:
    """Return the uploader's text. Only these few tags are read, so no label can slip in."""
    tags = all_tags(media)

    def texts(*names: str) -> list[str]:
        values = (_tag_text(tags[name]) for name in names if name in tags)
        return [value for value in values if not _JUNK.fullmatch(value)]

    descriptions = texts("description", "synopsis", "summary") or texts("comment")
    keywords = re.split(r"[,;|]", ",".join(texts("keywords", "com.apple.quicktime.keywords")))
    return Metadata(
        title=next(iter(texts("title", "com.apple.quicktime.title")), ""),
        description=max(
            descriptions + texts("com.apple.quicktime.description"), key=len, default=""
        ),
        tags=tuple(dict.fromkeys(filter(None, map(str.strip, keywords)))),
    )


def read_timecode_s(media: Container) -> float:
    """Return the tape's timecode at the start of the file, or 0 if it states none."""
    rate = float((media.video and media.video.guessed_rate) or math.inf)
    for tags in (media.av.metadata, *(stream.metadata for stream in media.streams)):
        for name, value in tags.items():
            if name.lower() == "timecode" and (found := _TIMECODE.fullmatch(value)):
                hours, minutes, seconds, frames = map(int, found.groups())
                return hours * 3600 + minutes * 60 + seconds + frames / rate
    return 0.0


def _tag_text(value: str) -> str:
    data = value[:MAX_TAG_CHARACTERS].encode("utf-8", "surrogateescape")  # The file's own bytes.
    return " ".join(as_text_file(data, "replace").read().split())


def read_subtitles(media: Container, extents: Survey) -> tuple[Cue, ...]:
    """Return the cues of the main text track: all, or stretches spread over a long video."""
    return _main_track(media, extents)[1]


def read_all_subtitles(media: Container, extents: Survey) -> tuple[Cue, ...]:
    """Return every cue of the main text track. Outside MP4, that reads the file through."""
    if not (streams := _dialogue_tracks(media)):
        return ()
    stream = _main_track(media, extents)[0] if streams[1:] else streams[0]
    return _cues(media, extents, stream, islice(media.from_start([stream]), MAX_CUES_IN_ALL))


def _dialogue_tracks(media: Container) -> list[Any]:
    """Signs and commentary do not stand in for speech that can be listened to."""
    return [stream for stream in media.subtitles if not (media.audio and is_aside(stream))]


def _main_track(media: Container, extents: Survey) -> tuple[Any, tuple[Cue, ...]]:
    """Return the first text track that is not far emptier than another, and its sampled cues."""
    if not (streams := _dialogue_tracks(media)):
        return None, ()
    packets: dict[int, list[Any]] = {stream.index: [] for stream in streams}
    for group in [[stream] for stream in streams] if media.format == "mov" else [streams]:
        for packet in islice(_sampled_packets(media, group, extents), MAX_CUES * len(group)):
            packets[packet.stream_index].append(packet)
    # A sign that moves is many cues of one text.
    found = [(s, _cues(media, extents, s, packets[s.index][:MAX_CUES])) for s in streams]
    counts = [len({cue.text for cue in cues}) for _, cues in found]
    least = _PARTIAL_SHARE * max(counts)
    return next(one for one, count in zip(found, counts, strict=True) if count >= least)


def _cues(
    media: Container, extents: Survey, stream: Any, packets: Iterable[Any]
) -> tuple[Cue, ...]:
    cues = []
    for packet in packets:
        if packet.pts is not None and (text := _cue_text(stream.codec_context, packet)):
            start_s = max(0.0, media.seconds(packet) - extents.zero_s)
            end_s = start_s + (packet.duration or 0) * media.ticks_s[stream.index]
            cues.append(Cue(text, round(start_s, 3), round(end_s, 3)))
    return tuple(dict.fromkeys(cues))


def _sampled_packets(media: Container, streams: Sequence[Any], extents: Survey) -> Iterator[Any]:
    stream, indexes = streams[0], {one.index for one in streams}
    # Cues lie between the pictures, and only an MP4's index leads straight to them.
    is_direct = media.format == "mov"
    span_s = _DIRECT_SPAN_S if is_direct else _SPAN_S
    pacer = stream if is_direct else media.video or media.audio
    starts = _span_starts(media, stream, extents)
    if media.sequential or extents.duration_s <= _SPANS * span_s:
        starts, span_s = [extents.start_s], math.inf
    first_s, last_s = -math.inf, math.inf
    if extents.is_part:
        first_s, last_s = extents.start_s, extents.start_s + extents.duration_s
    end_s = -math.inf
    for start_s in starts:
        start_s = max(start_s, end_s)
        end_s = min(start_s + span_s, last_s)
        may_seek = is_direct or (end_s < math.inf and not media.sequential)
        sought = may_seek and media.seek(pacer, start_s)
        for packet in (media.onward if sought else media.from_start)([*streams, pacer]):
            if packet.pts is None:
                continue
            if media.seconds(packet) > end_s:
                break
            if packet.stream_index in indexes and first_s <= media.seconds(packet) < last_s:
                yield packet


def _span_starts(media: Container, stream: Any, extents: Survey) -> list[float]:
    """Spread the stretches over the cues, if the file lists them, or else over its length."""
    current = media.av.streams[stream.index]
    index = current.index_entries
    listed_s = index[len(index) - 1].timestamp * current.time_base if len(index) else 0
    if listed_s > extents.duration_s / 2 and not extents.is_part:
        places = sorted({span * len(index) // _SPANS for span in range(_SPANS)})
        return [float(index[place].timestamp * current.time_base) for place in places]
    return [extents.start_s + span * extents.duration_s / _SPANS for span in range(_SPANS)]


def _cue_text(codec: Any, packet: av.Packet) -> str:
    from pysubs2 import SSAEvent

    try:
        lines = [part.ass.decode("utf-8", "replace") for part in codec.decode(packet)]
    except av.FFmpegError:
        return ""
    # FFmpeg gives every text format as an ASS event, whose ninth field is the text.
    events = (SSAEvent(text=line.split(",", 8)[-1][:_MAX_CUE_CHARACTERS]) for line in lines)
    text = " ".join(event.plaintext for event in events if not event.is_drawing)
    return " ".join(html.unescape(_MARKUP.sub("", text)).split())
