"""PBCore, the catalogue record of broadcasters' archives."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.formats.entry import Entry, distinct, first, root_name, texts
from vidgenre.inputs.formats.own_exports import without
from vidgenre.inputs.text import plain, tidy, unescape
from vidgenre.records import Metadata
from vidgenre.remote import Location

RECORD = "pbcoredescriptiondocument"
NAMES = ("pbcoreidentifier", "*/instantiationidentifier", "*/instantiationlocation")

_AUTHORS = {"model": "the model", "llm": "the language model", "person": "a person"}
_ANNOTATION = re.compile(
    r"(?P<name>.*): added by vidgenre(?: to the facet (?P<facet>.+?))?, "
    rf"from (?P<by>{'|'.join(_AUTHORS.values())})(?: \((?P<who>.*)\))?"
)


@dataclass(frozen=True, slots=True)
class CatalogueGenre:
    """One `pbcoreGenre`.

    Attributes:
        source, ref: its vocabulary, and its id there.
        start, end: as written, if it is the genre of a segment.
        by, who, facet: as in a library's record, if an export wrote it. A cataloguer's has none.
    """

    name: str
    source: str = ""
    ref: str = ""
    start: str = ""
    end: str = ""
    by: str = ""
    who: str = ""
    facet: str = ""

    @classmethod
    def read(cls, name: str, attributes: Mapping[str, str]) -> CatalogueGenre:
        """Undo `attributes`."""
        source, ref, start, end, annotation = (
            tidy(attributes.get(key, ""))
            for key in ("source", "ref", "startTime", "endTime", "annotation")
        )
        genre = cls(tidy(name), source, ref, start, end)
        if not (ours := _ANNOTATION.fullmatch(annotation)):
            return genre
        if ours["name"] != genre.name:  # Somebody typed another genre over ours, and left the id.
            return replace(genre, ref="")
        by = next(by for by, words in _AUTHORS.items() if words == ours["by"])
        return replace(genre, by=by, who=ours["who"] or "", facet=ours["facet"] or "")

    def attributes(self) -> dict[str, str]:
        """Return the attributes that an export writes. The annotation is how it knows its own."""
        facet = self.facet and f" to the facet {self.facet}"
        author = _AUTHORS[self.by] + (self.who and f" ({self.who})")
        every = {"source": self.source, "ref": self.ref}
        every |= {"startTime": self.start, "endTime": self.end}
        every["annotation"] = f"{self.name}: added by vidgenre{facet}, from {author}"
        return {key: value for key, value in every.items() if value}

    @property
    def is_timed(self) -> bool:
        return bool(self.start or self.end)


def recognises(start: str) -> bool:
    """Whether a file starts as PBCore's records do, alone or inside a wrapper such as OAI-PMH."""
    root = root_name(start)
    return root == "pbcorecollection" or bool(root and re.search(rf"[<:]{RECORD}\b", start.lower()))


def read(path: Location) -> Entry:
    """Read a record; of several, the one with an identifier that is the file's own name."""
    records = list(read_xml(path).iter(RECORD))
    if len(records) > 1:
        records = [record for record in records if _is_named(record, path)]
        if len(records) != 1:
            raise InputError(
                f"{path} holds the records of several works, and not just one has its name as an "
                "identifier. Give each video a file with its own record."
            )
    if not records:
        return Entry()
    return Entry(text_of(records[0]), distinct(one.name for one in labels_of(records[0])))


def _is_named(record: Element, path: Location) -> bool:
    own = path.name.lower().removesuffix(".xml").removesuffix("pbcore").rstrip("._")
    names = (name.lower().rpartition("/")[2] for name in distinct(texts(record, *NAMES)))
    return any(own in (name, name.rpartition(".")[0]) for name in names)


def labels_of(record: Element) -> list[CatalogueGenre]:
    """Return the genres that people gave the whole work."""
    return [one for one in _genres(record) if one.by in ("", "person") and not one.is_timed]


def text_of(record: Element) -> Metadata:
    """Return a record's text, which is the same before and after an export."""

    def values(name: str) -> Iterator[str]:
        return (text for text, _ in _values(record, name, labels=False))

    return Metadata(
        title=" / ".join(distinct(values("title"))),
        description=" ".join(distinct(values("description"))),
        tags=without(distinct(values("subject")), (g.name for g in _genres(record) if not g.by)),
        uploader=first([*values("creator"), *values("publisher")]),
    )


def _genres(record: Element) -> Iterator[CatalogueGenre]:
    for name in ("genre", "subject"):
        for text, element in _values(record, name, labels=True):
            attributes = {key: unescape(value) for key, value in element.attrib.items()}
            genre = CatalogueGenre.read(unescape(text), attributes)
            if plain(text):
                yield genre if genre.by else replace(genre, name=plain(text))


def _values(record: Element, name: str, *, labels: bool) -> Iterator[tuple[str, Element]]:
    for element in record.iterfind(f"pbcore{name}"):
        # Version 1 has the value and its type as children, and version 2 the type as attribute.
        kind = element.get(f"{name}Type") or element.findtext(f"{name}type") or ""
        if labels == any(word in f"{name} {kind.lower()}" for word in ("genre", "categor")):
            yield element.findtext(name) or element.text or "", element
