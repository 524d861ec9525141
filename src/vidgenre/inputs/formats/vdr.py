"""The `info` file in the folder of a VDR recording."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from vidgenre.inputs.formats.entry import Entry
from vidgenre.inputs.formats.guide import guide_entry
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text
from vidgenre.remote import Location

_NAMES = ("info", "info.vdr")
_PART = re.compile(r"\d{5}\.ts|\d{3}\.vdr")
_LINE = re.compile(r"^([A-Z]) (.*)$", re.MULTILINE)


def recognises(start: str) -> bool:
    """Whether a file starts with tagged lines, of which one is the title."""
    return re.match(r"(?:[A-Z@#](?: .*)?\r?\n)*?T ", start) is not None


def read(path: Location) -> Entry:
    """Read the title, the short text, the description and the channel's name."""
    lines = dict(_LINE.findall(read_text(path, MAX_SIDECAR_MB)))
    return guide_entry(
        lines.get("T", ""),
        [lines.get(tag, "").replace("|", "\n") for tag in "SD"],
        channel=lines.get("C", "").partition(" ")[2],
        codes=[int(code, 16) for code in re.findall(r"\b[0-9A-Fa-f]{2}\b", lines.get("G", ""))],
    )


def pairs(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Give a recording's description to each of the files that it is split into."""
    for info in filter(names.__contains__, _NAMES):
        yield from ((name, info) for name in names if _PART.fullmatch(name))
