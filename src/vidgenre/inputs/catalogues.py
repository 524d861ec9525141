"""A file of PBCore records as an INPUT."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.folders import exists
from vidgenre.inputs.formats import pbcore
from vidgenre.inputs.formats.entry import distinct, texts
from vidgenre.inputs.formats.pbcore import CatalogueGenre
from vidgenre.inputs.genre_finding import GenreFinder
from vidgenre.inputs.kinds import KNOWN, MANIFESTS, VIDEOS, is_media, suffix_of
from vidgenre.inputs.manifests import with_sidecars
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.text import MAX_TABLE_MB, ascii_start
from vidgenre.records import Example, Genre, Metadata, Video
from vidgenre.remote import Location

_WEB = ("http://", "https://")


@dataclass(frozen=True)
class CatalogueRecord:
    """One `pbcoreDescriptionDocument`. An export seldom needs more than its id, so the rest waits.

    Attributes:
        id: its first identifier that no other record has.
        identifiers: all of the work's own.
    """

    id: str
    identifiers: tuple[str, ...]
    element: Element
    locator: Locator

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Its identifiers, and its instantiations' identifiers and locations."""
        return distinct(texts(self.element, *pbcore.NAMES))

    @cached_property
    def media(self) -> Location | None:
        """The first video that it names and that exists, else the first such sound."""
        return _media(self.element, self.locator)

    @cached_property
    def text(self) -> Metadata:
        return pbcore.text_of(self.element)

    @cached_property
    def labels(self) -> list[CatalogueGenre]:
        return pbcore.labels_of(self.element)


def is_catalogue(path: Location) -> bool:
    """Whether a file holds PBCore records."""
    return suffix_of(path.name) not in KNOWN | MANIFESTS and pbcore.recognises(ascii_start(path))


def read_records(path: Location) -> list[CatalogueRecord]:
    """Return every record of a file, in its order."""
    elements = list(read_xml(path, MAX_TABLE_MB).iter(pbcore.RECORD))
    every = [distinct(texts(one, "*/identifier")) or _identifiers(one) for one in elements]
    counts, seen = Counter(name for names in every for name in names), Counter[str]()
    locator, records = Locator(path.parent), []
    for number, (element, identifiers) in enumerate(zip(elements, every, strict=True), 1):
        id = min(identifiers, key=lambda name: counts[name] > 1, default=str(number))
        seen[id] += 1
        id = id if seen[id] == 1 else f"{id} ({seen[id]})"
        records.append(CatalogueRecord(id, identifiers, element, locator))
    return records


def read_catalogue(path: Location, genres: Sequence[Genre] = ()) -> list[Example]:
    """Return a video for each record. One whose media is not here is judged by its text."""
    return as_examples(read_records(path), path, genres)


def as_examples(
    records: Sequence[CatalogueRecord],
    path: Location,
    genres: Sequence[Genre],
    labels_of: Callable[[CatalogueRecord], Sequence[CatalogueGenre]] = lambda one: one.labels,
) -> list[Example]:
    """Records mix vocabularies, so if a list of `genres` is given, only those on it are labels."""
    if not records:
        raise InputError(f"{path} has no pbcoreDescriptionDocument. Add a record for each video.")
    locator, finder, examples = Locator(path.parent), GenreFinder(genres), []
    schemes = {"", *(genre.scheme or "vidgenre" for genre in genres)}

    @cache
    def listed(label: CatalogueGenre) -> str:
        by_ref = finder.candidates(label.ref) if label.ref else []
        # Another vocabulary's "History" is not the one that this has far below "science".
        by_name = finder.candidates(label.name, below_depth=label.source in schemes)
        # Any two vocabularies may number their terms, so a bare number needs its source to agree.
        if by_ref and re.fullmatch(r"[\d.]+", label.ref) and by_ref != by_name:
            scheme = genres[by_ref[0]].scheme
            by_ref = [] if scheme and label.source not in ("", scheme) else by_ref
        places = by_ref or by_name
        return genres[places[0]].name if len(places) == 1 else ""

    for one in records:
        text = one.text
        video = Video(
            one.id, one.media, text.title, text.description, text.tags, uploader=text.uploader
        )
        names = (listed(label) if genres else label.name for label in labels_of(one))
        labels = tuple(dict.fromkeys(names))
        examples.append(Example(with_sidecars(video, locator), labels, has_id=True))
    return examples


def ref_of(genre: Genre) -> str:
    """Return a term's id as catalogues cite it. TV-Anytime's ids follow their scheme's URN."""
    is_relative = genre.id and ":" not in genre.id and genre.scheme.startswith("urn:")
    return f"{genre.scheme}:{genre.id}" if is_relative else genre.id


def name_of(genre: Genre) -> str:
    """Return a term's name as it is cited beside its id, less what tells it from a namesake."""
    if not genre.id:
        return genre.name
    name = genre.name.removesuffix(f" ({genre.id})")
    return next((one for one in genre.other_names if name.endswith(f" > {one}")), name)


def _identifiers(record: Element) -> tuple[str, ...]:
    return distinct(texts(record, "pbcoreidentifier"))


def _media(record: Element, locator: Locator) -> Location | None:
    typed: list[str] = []
    for copy in record.iterfind("pbcoreinstantiation"):
        places = distinct(texts(copy, "instantiationlocation"))
        names = distinct(texts(copy, "instantiationidentifier"))
        # A location may be the file, or only its folder.
        typed += [*places, *(f"{place}/{name}" for place in places for name in names), *names]
    local = (name for name in typed if is_media(name) and not name.lower().startswith(_WEB))
    found = [path for path in map(locator.find, local) if exists(path)]
    return min(found, key=lambda path: suffix_of(path.name) not in VIDEOS, default=None)
