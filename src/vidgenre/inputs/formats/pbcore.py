"""PBCore, the catalogue record of broadcasters' archives."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.formats.entry import Entry, distinct, first, root_name, texts
from vidgenre.inputs.formats.own_exports import without
from vidgenre.records import Metadata

_RECORD = "pbcoredescriptiondocument"
_NAMES = ("pbcoreidentifier", "*/instantiationidentifier", "*/instantiationlocation")


def recognises(start: str) -> bool:
    """Whether a file starts as a PBCore record or collection does."""
    return root_name(start) in (_RECORD, "pbcorecollection")


def read(path: Path) -> Entry:
    """Read a record; of several, the one with an identifier that is the file's own name."""
    records = list(read_xml(path).iter(_RECORD))
    if len(records) > 1:
        records = [record for record in records if _is_named(record, path)]
        if len(records) != 1:
            raise InputError(
                f"{path} holds the records of several works, and not just one has its name as an "
                "identifier. Give each video a file with its own record."
            )
    return _entry(records[0]) if records else Entry()


def _is_named(record: Element, path: Path) -> bool:
    own = path.name.lower().removesuffix(".xml").removesuffix("pbcore").rstrip("._")
    names = (name.lower().rpartition("/")[2] for name in distinct(texts(record, *_NAMES)))
    return any(own in (name, name.rpartition(".")[0]) for name in names)


def _entry(record: Element) -> Entry:
    def values(name: str, *, labels: bool = False) -> Iterator[str]:
        for element in record.iterfind(f"pbcore{name}"):
            # Version 1 has the value and its type as children, and version 2 the type as attribute.
            kind = element.get(f"{name}Type") or element.findtext(f"{name}type") or ""
            if labels == any(word in f"{name} {kind.lower()}" for word in ("genre", "categor")):
                yield element.findtext(name) or element.text or ""

    genres = distinct([*values("genre", labels=True), *values("subject", labels=True)])
    text = Metadata(
        title=" / ".join(distinct(values("title"))),
        description=" ".join(distinct(values("description"))),
        tags=without(distinct(values("subject")), genres),
        uploader=first([*values("creator"), *values("publisher")]),
    )
    return Entry(text, genres)
