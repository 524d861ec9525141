"""A file of PBCore records as an INPUT."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.folders import exists
from vidgenre.inputs.formats import pbcore
from vidgenre.inputs.formats.entry import distinct, texts
from vidgenre.inputs.formats.pbcore import CatalogueGenre
from vidgenre.inputs.kinds import KNOWN, MANIFESTS, VIDEOS, is_media, suffix_of
from vidgenre.inputs.manifests import with_sidecars
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.text import MAX_TABLE_MB, ascii_start
from vidgenre.records import Example, Genre, Metadata, Video


@dataclass(frozen=True, slots=True)
class CatalogueRecord:
    """One `pbcoreDescriptionDocument`.

    Attributes:
        id: its first identifier that no other record has.
        identifiers: all of the work's own.
        names: those, and its instantiations' identifiers and locations.
        media: the first video that these name and that exists, else the first such sound.
    """

    id: str
    identifiers: tuple[str, ...]
    names: tuple[str, ...]
    media: Path | None
    text: Metadata
    labels: tuple[CatalogueGenre, ...]


def is_catalogue(path: Path) -> bool:
    """Whether a file holds PBCore records."""
    return suffix_of(path.name) not in KNOWN | MANIFESTS and pbcore.recognises(ascii_start(path))


def read_records(path: Path) -> list[CatalogueRecord]:
    """Return every record of a file, in its order."""
    elements = list(read_xml(path, MAX_TABLE_MB).iter(pbcore.RECORD))
    every = [distinct(texts(one, "*/identifier")) or _identifiers(one) for one in elements]
    counts, seen = Counter(name for names in every for name in names), Counter[str]()
    locator, records = Locator(path.parent), []
    for number, (element, identifiers) in enumerate(zip(elements, every, strict=True), 1):
        id = min(identifiers, key=lambda name: counts[name] > 1, default=str(number))
        seen[id] += 1
        records.append(
            CatalogueRecord(
                id if seen[id] == 1 else f"{id} ({seen[id]})",
                identifiers,
                distinct(texts(element, *pbcore.NAMES)),
                _media(element, locator),
                pbcore.text_of(element),
                tuple(pbcore.labels_of(element)),
            )
        )
    return records


def read_catalogue(path: Path) -> list[Example]:
    """Return a video for each record. One whose media is not here is judged by its text."""
    locator, examples = Locator(path.parent), []
    for one in read_records(path):
        text = one.text
        video = Video(
            one.id, one.media, text.title, text.description, text.tags, uploader=text.uploader
        )
        genres = tuple(dict.fromkeys(label.name for label in one.labels))
        examples.append(Example(with_sidecars(video, locator), genres, has_id=True))
    if not examples:
        raise InputError(f"{path} has no pbcoreDescriptionDocument. Add a record for each video.")
    return examples


class ListedGenres:
    """Tells which of a record's genres, that may come from several vocabularies, are on a list."""

    def __init__(self, genres: Sequence[Genre]) -> None:
        self._by_id = {id: one.name for one in genres for id in (one.id, ref_of(one)) if id}
        self._by_name = {genre_key(name): one.name for one in genres for name in one.other_names}
        self._by_name |= {genre_key(one.name): one.name for one in genres}

    def among(self, labels: Iterable[CatalogueGenre]) -> tuple[str, ...]:
        """Return the list's names for them: by `ref` where that is a known id, else by name."""
        found = (self._by_id.get(g.ref) or self._by_name.get(genre_key(g.name)) for g in labels)
        return tuple(dict.fromkeys(filter(None, found)))


def ref_of(genre: Genre) -> str:
    """Return a term's id as catalogues cite it. TV-Anytime's ids follow their scheme's URN."""
    is_relative = genre.id and ":" not in genre.id and genre.scheme.startswith("urn:")
    return f"{genre.scheme}:{genre.id}" if is_relative else genre.id


def _identifiers(record: Element) -> tuple[str, ...]:
    return distinct(texts(record, "pbcoreidentifier"))


def _media(record: Element, locator: Locator) -> Path | None:
    typed: list[str] = []
    for copy in record.iterfind("pbcoreinstantiation"):
        places = distinct(texts(copy, "instantiationlocation"))
        names = distinct(texts(copy, "instantiationidentifier"))
        # A location may be the file, or only its folder.
        typed += [*places, *(f"{place}/{name}" for place in places for name in names), *names]
    found = [path for path in map(locator.find, filter(is_media, typed)) if exists(path)]
    return min(found, key=lambda path: suffix_of(path.name) not in VIDEOS, default=None)
