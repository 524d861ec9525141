"""The XMP inside an MP4 or QuickTime file, whose keywords a sidecar's would hide."""

from __future__ import annotations

import logging
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from vidgenre.errors import InputError
from vidgenre.export import rdf
from vidgenre.export.document import MAX_BYTES, Document, decode

logger = logging.getLogger(__name__)

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
# A fragmented file has two boxes for every few seconds.
_MAX_BOXES = 200_000


def embedded_xmp(video: Path) -> Document | None:
    """Return the video's own XMP, if it has any that can be read. No media data is read."""
    if not video.is_file():
        return None
    try:
        with video.open("rb") as file:
            packet = _packet(file)
        if not packet:
            return None
        document = Document(*decode(packet), trailer=True)
        rdf.graph(document)
    except (OSError, InputError) as error:
        logger.debug("No XMP was read from %r: %s", video, error)
        return None
    return document


def _packet(file: BinaryIO) -> bytes:
    for kind, end in _boxes(file, os.fstat(file.fileno()).st_size):
        if kind == b"uuid" and file.read(len(_XMP_UUID)) == _XMP_UUID:
            return _rest(file, end)
        if kind == b"moov" and (xmp_end := _seek(file, _seek(file, end, b"udta"), b"XMP_")):
            return _rest(file, xmp_end)
    return b""


def _seek(file: BinaryIO, end: int, wanted: bytes) -> int:
    """Move to the content of a box and return where it ends, or 0 if there is no such box."""
    return next((box_end for kind, box_end in _boxes(file, end) if kind == wanted), 0)


def _rest(file: BinaryIO, end: int) -> bytes:
    return file.read(max(0, min(end - file.tell(), MAX_BYTES)))


def _boxes(file: BinaryIO, end: int) -> Iterator[tuple[bytes, int]]:
    """Yield the type and end of each box from here on, with the file at the box's content."""
    start = file.tell()
    for _ in range(_MAX_BOXES):
        file.seek(start)
        size, kind, long_size = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
        header, size = (16, long_size) if size == 1 else (8, size)
        if not header <= size <= end - start:
            return
        file.seek(start + header)
        start += size
        yield kind, start
