"""The uploader's text from yt-dlp, Kodi, Jellyfin and blip.tv files."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import json_values, large_json_fields, parse_xml, xml_root
from vidgenre.inputs.grids import cell_text
from vidgenre.inputs.text import MAX_SIDECAR_MB, decode, plain, read_bytes
from vidgenre.records import Metadata

_NFO_ROOTS = frozenset({"movie", "episodedetails", "musicvideo", "tvshow"})
XML_ROOTS = _NFO_ROOTS | {"video"}
EXPORT_NOTE = "vidgenre"
"""The element of an NFO that lists what `vidgenre export` put there."""

_JSON_FIELDS = (
    *("_type", "title", "fulltitle", "description", "tags"),
    *("uploader", "channel", "uploader_id", "channel_id"),
)
_LABEL = re.compile(r"genre|categor|label|class|topic")
_NFO_START = re.compile(rf"<(?:\?xml|{'|'.join(sorted(XML_ROOTS))})[\s>]".encode(), re.IGNORECASE)


def read_metadata(path: Path | str) -> Metadata:
    """Read a sidecar. One that describes no video, such as a playlist's, gives empty text."""
    path = Path(path)
    if path.suffix.lower() == ".json" and (info := large_json_fields(path, _JSON_FIELDS)):
        return _from_json([info], path)
    data = read_bytes(path, MAX_SIDECAR_MB)
    is_nfo = path.suffix.lower() == ".nfo"
    if is_nfo and not _NFO_START.search(data.replace(b"\0", b"")):
        return Metadata()  # A release's ASCII art, or a link for Kodi to follow.
    text = decode(data, path).strip()
    if not text:
        return Metadata()
    if is_nfo and xml_root(text) is None:
        text = text[max(text.find("<"), 0) :]
    if is_nfo or text.startswith("<"):
        return _from_xml(parse_xml(text, path), path)
    if text.startswith(("{", "[")) or path.suffix.lower() == ".json":
        return _from_json([value for _, value in json_values(text, path)], path)
    raise _unknown(path)


def _unknown(path: Path) -> InputError:
    return InputError(
        f"{path} is not one video's metadata. Give a yt-dlp .info.json, a Kodi or Jellyfin .nfo "
        "or a blip.tv XML file."
    )


def _from_json(values: list[Any], path: Path) -> Metadata:
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise _unknown(path)
    info = {key.strip().lower(): value for key, value in values[0].items()}
    if info.get("_type") in ("playlist", "multi_video"):
        return Metadata()

    def first(*keys: str) -> str:
        return _first(_scalars(info.get(key) for key in keys))

    tags = info.get("tags")
    if isinstance(tags, str):
        tags = re.split(r"[|,]", tags)
    return Metadata(
        title=first("title", "fulltitle"),
        description=first("description"),
        tags=_distinct(_scalars(tags if isinstance(tags, list) else [tags])),
        uploader=first("uploader", "channel", "uploader_id", "channel_id"),
    )


def _scalars(values: Iterable[Any]) -> Iterator[str]:
    return (cell_text(value) for value in values if isinstance(value, str | int | float))


def _from_xml(root: Element, path: Path) -> Metadata:
    def texts(*places: str) -> Iterator[str]:
        return ("".join(_texts(each)) for place in places for each in root.iterfind(place))

    if root.tag == "video":
        return Metadata(
            title=_first(texts("title")),
            description=_first(texts("description")),
            tags=_distinct(texts("tags/*")),
            uploader=_first(texts("uploader/login")),
            document=" ".join(filter(None, map(plain, _texts(root)))),
        )
    if root.tag in _NFO_ROOTS:
        # An export repeats the file's name as a title, which no person wrote.
        ours = "".join(texts(EXPORT_NOTE))
        titles = texts("title", "originaltitle")
        return Metadata(
            title=_first(t for t in titles if f'"title": [{json.dumps(t.strip())}]' not in ours),
            description=_first(texts("plot", "outline", "tagline")),
            tags=_distinct(texts("tag")),
            uploader=_first(texts("studio", "showtitle")),
        )
    if path.suffix.lower() == ".nfo":
        return Metadata()  # An album's, an artist's or a season's.
    raise _unknown(path)


def _texts(element: Element) -> Iterator[str]:
    """Yield the text inside an element, less whatever is a label."""
    yield element.text or ""
    for child in element:
        if not _LABEL.search(child.tag):
            gap = "" if child.tag in ("a", "b", "i", "u", "em", "span", "strong") else " "
            yield from (gap, *_texts(child), gap)
        yield child.tail or ""


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, map(plain, texts)), "")


def _distinct(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(plain, texts))))
