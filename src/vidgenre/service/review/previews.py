"""Pictures and clips of a video for the page."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PIL import Image

from vidgenre.library.collection import file_state
from vidgenre.media import Decoder
from vidgenre.media.stretch import Clip
from vidgenre.records import FramePlan
from vidgenre.remote import Location

Part = tuple[float, float]

_SIZE_PX, _MOST_FRAMES = 400, 8
_POSTER = FramePlan(1, 240, slack=0.5)


@dataclass(frozen=True)
class Frame:
    """`index` is as in the evidence's moments, and `image` is a JPEG as a data URL."""

    index: int
    time_s: float | None
    image: str


class Previews:
    """Decodes behind a time limit. The video in view never waits for the others' posters."""

    def __init__(self, time_limit_s: float) -> None:
        self._strips, self._posters = Decoder(time_limit_s), Decoder(time_limit_s)
        self._clips = Decoder(time_limit_s)
        self._strip, self._poster = lru_cache(64)(_decode), lru_cache(1024)(_decode)

    def start(self) -> None:
        self._strips.start()
        self._posters.start()

    def strip(self, path: Location, part: Part, plan: FramePlan) -> list[Frame]:
        """Return the frames that a recipe's plan samples, unstretched."""
        plan = replace(plan, size=_SIZE_PX, square=False)
        return self._strip(self._strips, path, part, plan, str(file_state(path)))

    def poster(self, path: Location, part: Part) -> list[Frame]:
        return self._poster(self._posters, path, part, _POSTER, str(file_state(path)))

    def clip(self, path: Location, start_s: float) -> Clip:
        return self._clips.clip(path, start_s)

    def close(self) -> None:
        self._clips.close()
        self._strips.close()
        self._posters.close()


def _decode(
    decoder: Decoder, path: Location, part: Part, plan: FramePlan, _state: str
) -> list[Frame]:
    """The file's state is an argument so that a replaced file's frames are not remembered."""
    sample = decoder.decode(path, plan, None, part=part)
    count, times_s = len(sample.frames), sample.frame_times_s
    return [
        Frame(index, times_s[index] if times_s else None, _data_url(sample.frames[index]))
        for index in range(0, count, max(1, -(-count // _MOST_FRAMES)))
    ]


def _data_url(frame: np.ndarray) -> str:
    jpeg = io.BytesIO()
    Image.fromarray(frame).save(jpeg, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
