"""The JSON that Google Takeout saves beside each video of Google Photos."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from vidgenre.inputs.documents import json_values
from vidgenre.inputs.formats.entry import Entry, first, unknown
from vidgenre.inputs.kinds import KNOWN, suffix_of
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text
from vidgenre.records import Metadata
from vidgenre.remote import Location

_MIDDLE = ".supplemental-metadata"
ENDING = f"{_MIDDLE}.json"
# Takeout cuts a sidecar's name to this length, before the number of a duplicate and ".json".
_NAME_CHARACTERS = 46
_OWN_FIELD = re.compile(r'"(?:photoTakenTime|creationTime)"\s*:\s*\{|"imageViews"\s*:')
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(r"-(?:edited|bearbeitet|bewerkt|modifié|modificato|editado|edytowane)$")


def recognises(start: str) -> bool:
    """Whether a file starts as Takeout's JSON does."""
    return start.lstrip().startswith("{") and _OWN_FIELD.search(start) is not None


def read(path: Location) -> Entry:
    """Read the caption. The title is mostly the file's name, which is read from the file."""
    values = [value for _, value in json_values(read_text(path, MAX_SIDECAR_MB), path)]
    if len(values) != 1 or not isinstance(info := values[0], dict):
        raise unknown(path)
    title, caption = (first([str(info.get(key) or "")]) for key in ("title", "description"))
    return Entry(Metadata("" if suffix_of(title) in KNOWN else title, caption))


def pairs(names: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Match names that Takeout has cut short, numbered or marked as edited."""
    sidecars = {}
    for name in names:
        if name.endswith(".json") and not name.endswith(".info.json"):
            stem, number = _split_number(name.removesuffix(".json"))
            base, dot, middle = stem.rpartition(".")
            base = base if dot and _MIDDLE.startswith(dot + middle) else stem
            sidecars[base[:_NAME_CHARACTERS], number] = name
    for name in names if sidecars else ():
        if suffix_of(name) in KNOWN:
            whole, _, suffix = name.rpartition(".")
            stem, number = _split_number(whole)
            keys = ((stem, number), (whole, ""), (_EDITED.sub("", stem), number))
            found = (sidecars.get((f"{s}.{suffix}"[:_NAME_CHARACTERS], n)) for s, n in keys)
            if sidecar := next(filter(None, found), None):
                yield name, sidecar


def _split_number(stem: str) -> tuple[str, str]:
    match = _NUMBERED.fullmatch(stem)
    assert match
    return match[1], match[2] or ""
