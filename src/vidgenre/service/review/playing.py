"""What the page's player gets of a remote file or an HLS video. It never gets an address."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

from fastapi import Response
from fastapi.responses import StreamingResponse

from vidgenre.media.stretch import Clip
from vidgenre.remote import Address
from vidgenre.service.answers import refusal

MEDIA = "application/octet-stream"
"""Browsers know media by their content, and will not show this type as a page."""
NO_FILE = "This video has no file that can be played, or is not read yet."
_CHUNK_BYTES = 512 << 10
# A browser asks for all the rest of a file, and asks again where an answer ends.
_OPEN_RANGE_BYTES = 4 << 20
_RANGE = re.compile(r"bytes=(?:(\d{1,18})-(\d{0,18})|-(\d{1,18}))")


def send_clip(clip: Clip) -> Response:
    headers = {
        "Clip-Type": clip.media_type,
        "Clip-Times": f"{clip.lead_s} {clip.end_s} {clip.duration_s}",
    }
    return Response(clip.data, media_type=MEDIA, headers=headers)


def send_remote(address: Address, span: str) -> Response:
    """Pass on a remote file, or the part of it that the header `Range` asks for."""
    try:
        file = address.with_state(None).open()
    except FileNotFoundError:
        raise refusal(404, NO_FILE) from None
    size = file.seek(0, io.SEEK_END)
    start, end, headers = 0, size, {"Accept-Ranges": "bytes"}
    if span:
        if not (found := _RANGE.fullmatch(span)):
            return Response(status_code=400)
        start = max(0, size - int(found[3])) if found[3] else int(found[1])
        if not found[3]:
            end = min(size, int(found[2]) + 1 if found[2] else start + _OPEN_RANGE_BYTES)
        if start >= end:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{size}"})
        headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    headers["Content-Length"] = str(end - start)
    return StreamingResponse(_chunks(file, start, end), 206 if span else 200, headers, MEDIA)


def _chunks(file: io.RawIOBase, start: int, end: int) -> Iterator[bytes]:
    with file:
        for position in range(file.seek(start), end, _CHUNK_BYTES):
            yield file.read(min(_CHUNK_BYTES, end - position)) or b""
