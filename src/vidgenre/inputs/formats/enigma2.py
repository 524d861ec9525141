"""What an Enigma2 receiver saves beside a recording: `.meta`, and the guide's event as `.eit`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from vidgenre.errors import InputError
from vidgenre.inputs.formats.entry import Entry
from vidgenre.inputs.formats.guide import guide_entry
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_bytes, read_text
from vidgenre.remote import Location
from vidgenre.store.files import as_text_file

_REFERENCE_FIELDS = 11
_EVENT_HEADER_BYTES = 12
_SHORT_EVENT, _EXTENDED_EVENT, _CONTENT = 0x4D, 0x4E, 0x54
# A DVB text may begin with the number of its character table (ETSI EN 300 468, annex A).
_TABLES = {
    **{bytes([n - 4]): f"iso8859-{n}" for n in range(5, 16) if n != 12},
    **{bytes([0x10, 0, n]): f"iso8859-{n}" for n in range(1, 16) if n != 12},
    **{b"\x11": "utf-16-be", b"\x12": "euc-kr", b"\x13": "gb2312", b"\x15": "utf-8"},
}
_TABLE = re.compile(rb"\x10..|[\x01-\x1f]|", re.DOTALL)
_LINE_BREAK = re.compile(rb"(?<![\x80-\xff])\x8a")


def recognises_meta(start: str) -> bool:
    """Whether a file starts with a service's reference."""
    return re.match(r"-?\d+:\d+:(?:[0-9A-Fa-f]+:){8}", start) is not None


def read_meta(path: Location) -> Entry:
    """Read the lines with the service, the title, the short description and the tags."""
    lines = read_text(path, MAX_SIDECAR_MB).split("\n", 5)
    service, title, description, _, tags, *_ = lines + [""] * 4
    channel = "".join(service.split(":", _REFERENCE_FIELDS)[_REFERENCE_FIELDS:])
    words = (tag.replace("_", " ") for tag in tags.split())
    return guide_entry(title, [description], channel, tags=words)


def read_event(path: Location) -> Entry:
    """Read a DVB event's title, descriptions and content codes, in the first of its languages."""
    title = short = language = b""
    long: list[bytes] = []
    codes: list[int] = []
    for tag, body in _descriptors(read_bytes(path, MAX_SIDECAR_MB), path):
        if tag == _SHORT_EVENT and not title:
            title, short = _two_strings(body[3:])
        elif tag == _EXTENDED_EVENT and language in (b"", body[1:4]):
            language = body[1:4]
            long.append(_two_strings(body[4:])[1])
        elif tag == _CONTENT:
            codes += body[::2]
    return guide_entry(_text([title]), [_text([short]), _text(long)], codes=codes)


def _descriptors(data: bytes, path: Location) -> Iterator[tuple[int, bytes]]:
    at = _EVENT_HEADER_BYTES
    length = int.from_bytes(data[at - 2 : at]) & 0xFFF
    data = data[: at + (length or 0xFFF)]
    while at + 2 <= len(data):
        end = at + 2 + data[at + 1]
        if end > len(data):
            raise InputError(f"{path} is cut off, or is no event of a guide. Copy it again.")
        yield data[at], data[at + 2 : end]
        at = end


def _two_strings(data: bytes) -> tuple[bytes, bytes]:
    """Split two strings that each follow a byte with their length."""
    end = 1 + int.from_bytes(data[:1])
    return data[1:end], data[end + 1 : end + 1 + int.from_bytes(data[end : end + 1])]


def _text(pieces: list[bytes]) -> str:
    """Decode a text whose pieces each name the table, and may end within a character."""
    tables = [match[0] for piece in pieces if (match := _TABLE.match(piece))]
    data = b"".join(piece[len(table) :] for piece, table in zip(pieces, tables, strict=True))
    if codec := next(filter(None, map(_TABLES.get, tables)), None):
        return data.decode(codec, "replace").replace("\x8a", "\n").replace("\ue08a", "\n")
    return as_text_file(_LINE_BREAK.sub(b"\n", data), "replace").read()
