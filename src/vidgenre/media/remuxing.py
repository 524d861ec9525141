"""Some seconds of a video, copied without re-encoding into what a browser's player takes."""

from __future__ import annotations

import io
import math
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile
from typing import Any

import av

from vidgenre.media.container import Container
from vidgenre.media.source import refusal
from vidgenre.media.stretch import Clip
from vidgenre.media.survey import Survey

_CLIP_S, _MOST_BYTES = 4.0, 64 << 20
_LEAD_S = 10.0  # MP4 has no negative times, and a frame may be decoded before the start.
_SPARE_S = 0.001  # A browser drops a first frame that rounding puts before the start.
_FRAGMENTED = {
    "movflags": "empty_moov+delay_moov+default_base_moof+frag_discont+frag_custom",
    "use_editlist": "0",
    "avoid_negative_ts": "disabled",
}
# A browser asks for a profile in these names, and then goes by the one in the stream.
_CODECS = {
    "h264": "avc1.640028",
    "hevc": "hev1.1.6.L120.90",
    "av1": "av01.0.08M.08",
    "vp9": "vp09.00.40.08",
    "aac": "mp4a.40.2",
    "opus": "opus",
    "flac": "flac",
}


def remux(
    seen: Container, pictures: Survey, heard: Container, sound: Survey, start_s: float
) -> Clip:
    """Return a clip between key frames. Sound that browsers do not take in MP4 is left out."""
    tracks: list[tuple[Any, float, list[Any]]] = []
    end_s = start_s + _CLIP_S
    if pictures.video and _name(seen.video):
        zero_s = pictures.zero_s
        packets = seen.from_time(seen.video, zero_s + start_s, pictures.video.start_s)
        shown, end_s = _up_to_a_key(seen, packets, zero_s + end_s)
        start_s, end_s = seen.seconds(shown[0]) - zero_s if shown else start_s, end_s - zero_s
        tracks.append((seen.video, zero_s, shown))
    if sound.audio and _name(heard.audio) and (tracks or not pictures.video):
        from_s, to_s = sound.zero_s + start_s, sound.zero_s + end_s
        packets = heard.from_time(heard.audio, from_s, sound.audio.start_s)
        packets = dropwhile(lambda one: heard.seconds(one) < from_s - 1e-4, packets)
        packets = takewhile(lambda one: heard.seconds(one) < to_s - 1e-4, packets)
        tracks.append((heard.audio, sound.zero_s, list(_limited(packets))))
    if not tracks:
        raise refusal(seen.path, "browsers do not play its codec. Convert it to H.264.")
    codecs = ",".join(_name(stream) for stream, _, _ in tracks)
    media_type = f'{tracks[0][0].type}/mp4; codecs="{codecs}"'
    duration_s = pictures.duration_s
    return Clip(_written(tracks), media_type, _LEAD_S, min(end_s, duration_s), duration_s)


def _name(stream: Any) -> str:
    return (
        _CODECS.get(stream.codec_context.codec.canonical_name, "") if stream.codec_context else ""
    )


def _limited(packets: Iterable[Any]) -> Iterator[Any]:
    size = 0
    for packet in packets:
        if (size := size + packet.size) > _MOST_BYTES:
            return
        yield packet


def _up_to_a_key(
    media: Container, packets: Iterable[Any], after_s: float
) -> tuple[list[Any], float]:
    """Return the packets before the first key frame from a time on, and that frame's time."""
    taken: list[Any] = []
    for packet in _limited(packets):
        if packet.is_keyframe and taken and media.seconds(packet) >= after_s:
            return taken, media.seconds(packet)
        taken.append(packet)
    return taken, math.inf


def _written(tracks: list[tuple[Any, float, list[Any]]]) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format="mp4", container_options=_FRAGMENTED) as output:
        copies = [output.add_stream_from_template(one, opaque=True) for one, _, _ in tracks]
        for copy, (stream, zero_s, packets) in zip(copies, tracks, strict=True):
            shift, last = round((_LEAD_S + _SPARE_S - zero_s) / stream.time_base), -1
            if _name(stream) == _CODECS["aac"]:  # MPEG-TS frames it otherwise than MP4 does.
                reframe = av.BitStreamFilterContext("aac_adtstoasc", stream, copy).filter
                packets = [new for old in packets for new in reframe(old)]
            for packet in packets:
                packet.time_base = stream.time_base
                # Segments may overlap a little, and MP4 wants times that rise.
                last = max(last + 1, shift + (packet.pts if packet.dts is None else packet.dts))
                packet.pts, packet.dts, packet.stream = max(last, packet.pts + shift), last, copy
                output.mux(packet)
    return file.getvalue()
