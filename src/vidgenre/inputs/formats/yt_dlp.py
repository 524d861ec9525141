"""yt-dlp's `.info.json`, and any JSON object with its field names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from vidgenre.inputs.documents import json_values, large_json_fields
from vidgenre.inputs.formats import takeout
from vidgenre.inputs.formats.entry import Entry, distinct, first, unknown
from vidgenre.inputs.grids import cell_text
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text
from vidgenre.records import Metadata
from vidgenre.remote import Location

_TITLES = ("title", "fulltitle")
_UPLOADERS = ("uploader", "channel", "uploader_id", "channel_id")
_GENRES = ("categories", "category", "genres", "genre")
_FIELDS = ("_type", "description", "tags", *_TITLES, *_UPLOADERS, *_GENRES)


def recognises(start: str) -> bool:
    """Whether a file starts as JSON, other than Google Takeout's."""
    return start.lstrip().startswith(("{", "[")) and not takeout.recognises(start)


def read(path: Location) -> Entry:
    """Read a video's file. A playlist's or a channel's is empty."""
    info = large_json_fields(path, _FIELDS) or _object(path)
    if info.get("_type") in ("playlist", "multi_video"):
        return Entry()

    def field(*keys: str) -> str:
        return first(_scalars(info.get(key) for key in keys))

    def listed(key: str, separator: str) -> tuple[str, ...]:
        found = info.get(key)
        if isinstance(found, str):
            found = re.split(separator, found)
        return distinct(_scalars(found if isinstance(found, list) else [found]))

    return Entry(
        Metadata(field(*_TITLES), field("description"), listed("tags", "[|,]"), field(*_UPLOADERS)),
        next(filter(None, (listed(key, r"\|") for key in _GENRES)), ()),
    )


def _object(path: Location) -> dict[str, Any]:
    text = read_text(path, MAX_SIDECAR_MB).strip()
    values = [value for _, value in json_values(text or "{}", path)]
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    if len(values) != 1 or not isinstance(values[0], dict):
        raise unknown(path)
    return {key.strip().lower(): value for key, value in values[0].items()}


def _scalars(values: Iterable[Any]) -> Iterator[str]:
    return (cell_text(value) for value in values if isinstance(value, str | int | float))
