"""A decoded frame as a player shows it: upright, in square pixels, progressive, in sRGB."""

from __future__ import annotations

import struct
from dataclasses import dataclass
from typing import Any

import av
import av.filter
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, ColorTrc, Interpolation, VideoReformatter

from vidgenre.media import hdr

_SCALING = Interpolation.BILINEAR | Interpolation.FULL_CHR_H_INT | Interpolation.ACCURATE_RND
_UNSPECIFIED = 2
_ORIGINAL_LIGHT = {ColorTrc.SMPTE2084: hdr.from_pq, ColorTrc.ARIB_STD_B67: hdr.from_hlg}


@dataclass(frozen=True, slots=True)
class _Turn:
    transpose: bool = False
    flip_x: bool = False
    flip_y: bool = False


class Screen:
    """Shows the frames of one stream, each in its turn, at any size."""

    def __init__(self, stream: Any) -> None:
        # The stream's ratio, since a container may overrule its codec's.
        ratio = float(stream.sample_aspect_ratio or 1)
        self._pixel_ratio = ratio if 0.1 <= ratio <= 10 else 1.0
        self._scalers: dict[tuple[int, int], VideoReformatter] = {}
        self._shrinker = VideoReformatter()
        self._turn = _Turn()

    def thumbnail(self, frame: av.VideoFrame, width: int, height: int) -> np.ndarray:
        """Return a frame as it is stored, in uint8 RGB: rough, but quick enough for every frame."""
        small = self._shrinker.reformat(
            frame, width, height, "rgb24", interpolation=Interpolation.FAST_BILINEAR, threads=1
        )
        return small.to_ndarray().copy()

    def show(self, frame: av.VideoFrame) -> tuple[float, float]:
        """Make `frame` the current one, and return the width and height it is shown at."""
        self._turn = _turn_of(frame) or self._turn
        width, height = frame.width * self._pixel_ratio, float(frame.height)
        # Players take untagged high definition for BT.709; FFmpeg would take it for BT.601.
        is_untagged = frame.colorspace == _UNSPECIFIED and frame.format.name.startswith("yuv4")
        self._matrix = (
            Colorspace.ITU709 if is_untagged and min(frame.width, frame.height) >= 720 else None
        )
        self._frame = _top_field(frame) if frame.interlaced_frame else frame
        return (height, width) if self._turn.transpose else (width, height)

    def render(self, width: int, height: int) -> np.ndarray:
        """Return the current frame as uint8 RGB (height, width, 3)."""
        turn = self._turn
        if turn.transpose:
            width, height = height, width
        if len(self._scalers) > 4:
            self._scalers.clear()
        scaler = self._scalers.setdefault((width, height), VideoReformatter())
        to_light = _ORIGINAL_LIGHT.get(self._frame.color_trc)  # type: ignore[call-overload]
        pixels: np.ndarray = scaler.reformat(
            self._frame,
            width,
            height,
            "rgb48le" if to_light else "rgb24",
            src_colorspace=self._matrix,
            interpolation=_SCALING,
            threads=1,
        ).to_ndarray()
        if to_light:
            pixels = hdr.to_standard(to_light(pixels.astype(np.float32) / 65535))
        if turn.transpose:
            pixels = pixels.swapaxes(0, 1)
        return pixels[:: -1 if turn.flip_y else 1, :: -1 if turn.flip_x else 1].copy()


def _turn_of(frame: av.VideoFrame) -> _Turn | None:
    """Read the display matrix, which moves (x, y) to (ax + cy, bx + dy)."""
    # Not `frame.side_data`: that ties a cycle, which keeps the whole picture in memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("=5i", bytes(matrix))
    if abs(b) > abs(a):
        return _Turn(transpose=True, flip_x=c < 0, flip_y=b < 0)
    return _Turn(flip_x=a < 0, flip_y=d < 0)


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """Keep every other line, since the rest show another moment."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/25",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()
