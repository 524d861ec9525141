"""The text inside a media file: its tags and its subtitles."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import av

from vidgenre.media.container import Container, preferred
from vidgenre.media.survey import Survey
from vidgenre.records import Cue, Metadata
from vidgenre.store.files import as_text_file

MAX_TAG_CHARACTERS = 20_000
MAX_CUES = 10_000
MAX_CUES_IN_ALL = 200_000
_MAX_CUE_CHARACTERS = 2_000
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


def _tag_text(value: str) -> str:
    data = value[:MAX_TAG_CHARACTERS].encode("utf-8", "surrogateescape")  # The file's own bytes.
    return " ".join(as_text_file(data, "replace").read().split())


def read_subtitles(media: Container, extents: Survey) -> tuple[Cue, ...]:
    """Return the cues of the main text track: all, or stretches spread over a long video."""
    return _cues(media, extents, lambda s: islice(_sampled_packets(media, s, extents), MAX_CUES))


def read_all_subtitles(media: Container, extents: Survey) -> tuple[Cue, ...]:
    """Return every cue of the main text track. Outside MP4, that reads the file through."""
    return _cues(media, extents, lambda s: islice(media.from_start([s]), MAX_CUES_IN_ALL))


def _cues(
    media: Container, extents: Survey, packets: Callable[[Any], Iterator[Any]]
) -> tuple[Cue, ...]:
    streams = media.streams.subtitles
    stream = preferred([s for s in streams if s.codec_context and s.codec_context.codec.text_sub])
    if stream is None:
        return ()
    cues = []
    for packet in packets(stream):
        if packet.pts is not None and (text := _cue_text(stream.codec_context, packet)):
            start_s = max(0.0, media.seconds(packet) - extents.zero_s)
            end_s = start_s + (packet.duration or 0) * media.ticks_s[stream.index]
            cues.append(Cue(text, round(start_s, 3), round(end_s, 3)))
    return tuple(dict.fromkeys(cues))


def _sampled_packets(media: Container, stream: Any, extents: Survey) -> Iterator[Any]:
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
        for packet in (media.onward if sought else media.from_start)([stream, pacer]):
            if packet.pts is None:
                continue
            if media.seconds(packet) > end_s:
                break
            if packet.stream_index == stream.index and first_s <= media.seconds(packet) < last_s:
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
