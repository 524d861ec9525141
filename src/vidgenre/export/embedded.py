"""The keywords and genres inside a video, which those of a new sidecar would hide."""

from __future__ import annotations

import logging
import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from vidgenre.errors import InputError, MediaError
from vidgenre.export import rdf
from vidgenre.export.spliced_xml import MAX_BYTES, Document, decode
from vidgenre.inputs.text import tidy
from vidgenre.media import container_tags

logger = logging.getLogger(__name__)

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
# A fragmented file has two boxes for every few seconds.
_MAX_BOXES = 200_000


def embedded_genres(video: Path) -> list[str]:
    """Return the genres in a video's own tags, split as Jellyfin splits them."""
    parts = (part for tag in _tags(video, "genre") for part in re.split("[;/,]", tag))
    return list(filter(None, map(str.strip, parts)))


def embedded_keywords(video: Path) -> list[str]:
    """Return a video's QuickTime or Matroska keywords. Immich shows each text whole, as one tag."""
    return _tags(video, "com.apple.quicktime.keywords", "keywords")


def _tags(video: Path, *names: str) -> list[str]:
    try:
        tags = container_tags(video) if video.is_file() and video.stat().st_size else {}
    except (OSError, MediaError) as error:
        logger.debug("No tags were read from %r: %s", video, error)
        return []
    return [text for name in names if (text := tidy(tags.get(name, "")))]


def embedded_xmp(video: Path) -> Document | None:
    """Return an MP4 or QuickTime file's own XMP, if any can be read. No media data is read."""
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
