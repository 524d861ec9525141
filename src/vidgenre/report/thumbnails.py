"""Small pictures of videos' frames, to embed in a page."""

from __future__ import annotations

import base64
import io
import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue

import numpy as np
from PIL import Image

from vidgenre.errors import MediaError
from vidgenre.extraction import Options
from vidgenre.media import Decoder
from vidgenre.networks import usable_cores
from vidgenre.records import FramePlan
from vidgenre.remote import Location

log = logging.getLogger(__name__)

_MOST_DECODERS = 8
_QUALITY = 60


@dataclass(frozen=True, slots=True)
class FrameRequest:
    """Which of a plan's frames to show of a file's part; with no `indices`, its most varied one."""

    path: Location | None
    part: tuple[float, float]
    indices: Sequence[int] = ()


@dataclass(frozen=True, slots=True)
class Thumbnail:
    """Frame `index` of the plan, as a data URL. `time_s` is None for stills."""

    url: str
    index: int
    time_s: float | None


@dataclass(frozen=True, slots=True)
class Pictures:
    """A video's thumbnails. `absence` says why there are none: `text`, `sound` or `unreadable`."""

    thumbnails: tuple[Thumbnail, ...] = ()
    absence: str = ""


def fetch_pictures(
    requests: Sequence[FrameRequest], plan: FramePlan, options: Options
) -> list[Pictures]:
    """Decode the files, each behind the time limit, and return their pictures in order."""
    decoders = [Decoder(options.time_limit_s) for _ in range(min(usable_cores(), _MOST_DECODERS))]
    idle: SimpleQueue[Decoder] = SimpleQueue()
    for decoder in decoders:
        idle.put(decoder)

    def fetch(request: FrameRequest) -> Pictures:
        decoder = idle.get()
        try:
            return _pictures(request, plan, decoder)
        finally:
            idle.put(decoder)

    found, pool = [], ThreadPoolExecutor(len(decoders))
    try:
        for pictures in pool.map(fetch, requests):
            found.append(pictures)
            options.advance("Making thumbnails", len(found), len(requests))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for decoder in decoders:
            decoder.close()
    return found


def _pictures(request: FrameRequest, plan: FramePlan, decoder: Decoder) -> Pictures:
    if request.path is None:
        return Pictures(absence="text")
    try:
        sample = decoder.decode(request.path, plan, None, part=request.part)
    except MediaError as error:
        log.warning("No thumbnail: %s", error)
        return Pictures(absence="unreadable")
    frames, times_s = sample.frames, sample.frame_times_s
    if not frames:
        return Pictures(absence="sound")
    indices = [index for index in request.indices if index < len(frames)]
    indices = indices or [int(np.argmax([frame[::4, ::4].std() for frame in frames]))]
    return Pictures(
        tuple(Thumbnail(data_url(frames[i]), i, times_s[i] if times_s else None) for i in indices)
    )


def data_url(frame: np.ndarray) -> str:
    file = io.BytesIO()
    Image.fromarray(frame).save(file, "WEBP", quality=_QUALITY, method=2)
    return "data:image/webp;base64," + base64.b64encode(file.getvalue()).decode()
