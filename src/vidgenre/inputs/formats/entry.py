"""What a sidecar holds, and the steps that the readers of all formats share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import xml_root
from vidgenre.inputs.text import plain
from vidgenre.records import Metadata
from vidgenre.remote import Location

_LABEL = re.compile(r"genre|categor|label|class|topic")


@dataclass(frozen=True, slots=True)
class Entry:
    """A sidecar's text, and apart from it the genres that people gave the video."""

    text: Metadata = field(default_factory=Metadata)
    genres: tuple[str, ...] = ()


def unknown(path: Location) -> InputError:
    """Return the error for a file in no format that is read."""
    return InputError(
        f"{path} is not one video's metadata. Give a yt-dlp .info.json, a Kodi or Jellyfin .nfo, "
        "or a file of XMP, Google Takeout, Enigma2, VDR, PBCore or blip.tv."
    )


def root_name(start: str) -> str:
    """Return the name of an XML file's root, less its prefix; "" for another file."""
    return (xml_root(start) or "").rpartition(":")[2]


def texts(root: Element, *places: str) -> Iterator[str]:
    """Yield the text of each element at these places."""
    return ("".join(pieces(each)) for place in places for each in root.iterfind(place))


def pieces(element: Element) -> Iterator[str]:
    """Yield the text inside an element, less whatever is a label."""
    yield element.text or ""
    for child in element:
        if not _LABEL.search(child.tag):
            gap = "" if child.tag in ("a", "b", "i", "u", "em", "span", "strong") else " "
            yield from (gap, *pieces(child), gap)
        yield child.tail or ""


def first(found: Iterable[str]) -> str:
    """Return the first text that is not empty, without markup."""
    return next(filter(None, map(plain, found)), "")


def distinct(found: Iterable[str]) -> tuple[str, ...]:
    """Return each text that is not empty once, without markup."""
    return tuple(dict.fromkeys(filter(None, map(plain, found))))
