"""Noticing encrypted tracks, which decoders take for damaged ones or turn into noise."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from vidgenre.media.transport import Peek, scrambled_shares

_REMEDY = "Use a copy that plays without a key or a card."
SCRAMBLED = f"it is scrambled or encrypted (DRM). {_REMEDY}"
PARTLY_SCRAMBLED = f"part of it is scrambled or encrypted (DRM). {_REMEDY}"
# Shares of a track's packets. A few get the flag from bad reception, and a few stay clear.
SOME, ALL = 0.02, 0.95

_HEAD_BYTES = 1 << 16
_MOST_BOXES = 256
_MP4_PATH = (b"mdia", b"minf", b"stbl", b"stsd")
_MP4_ENCRYPTED = (b"encv", b"enca", b"drmi", b"drms", b"aavd")
_ASF_ENCRYPTION = ("fbb3112223bdd211b4b700a0c955fc6e", "14e68a292226174cb935dae07ee9289c")
# A DVD's sector of picture or sound, with the byte that holds its scrambling flags.
_DVD_SECTOR = re.compile(rb"\0\0\x01\xba[\x44-\x7f].{9}\0\0\x01[\xe0\xbd\xc0]..(.)", re.DOTALL)


def scrambled(file_format: str, streams: Sequence[Any], peek: Peek, size: int) -> list[float]:
    """Return the share of each track that is scrambled."""
    if file_format == "mpegts":
        shares = scrambled_shares(peek, size)
        return [shares.get(stream.id, 0.0) for stream in streams]
    if file_format == "mov":
        entries = list(_mp4_sample_entries(peek, size))
        entries += [b""] * len(streams)
        return [float(entries[stream.index] in _MP4_ENCRYPTED) for stream in streams]
    whole = False
    if file_format == "asf":
        head = peek(0, _HEAD_BYTES)
        whole = any(bytes.fromhex(name) in head for name in _ASF_ENCRYPTION)
    elif file_format == "mpeg":  # CSS scrambles only some sectors, but that spoils every picture.
        flags = _DVD_SECTOR.findall(peek(size // 2, 4 * _HEAD_BYTES))
        whole = sum(flag[0] & 0x30 > 0 for flag in flags) > max(1, SOME * len(flags))
    return [float(whole or "enc_key_id" in stream.metadata) for stream in streams]


def _mp4_sample_entries(peek: Peek, size: int) -> Iterator[bytes]:
    """Yield the four letters that name each track's coding."""
    movie = next(_boxes(peek, b"moov", 0, size), (0, 0))
    for box in _boxes(peek, b"trak", *movie):
        for name in _MP4_PATH:
            box = next(_boxes(peek, name, *box), (0, 0))
        yield peek(box[0] + 12, 4) if box[1] else b""


def _boxes(peek: Peek, name: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield where the content of each box of one name starts and ends."""
    for _ in range(_MOST_BOXES):
        if start + 8 > end:
            return
        head = peek(start, 16)
        length, skip = int.from_bytes(head[:4]) or end - start, 8
        if length == 1:
            length, skip = int.from_bytes(head[8:]), 16
        if head[4:8] == name:
            yield start + skip, min(start + length, end)
        start += max(length, skip)
