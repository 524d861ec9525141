"""The `pbcoreGenre` elements of a file of PBCore records, and new records."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

from vidgenre.errors import InputError
from vidgenre.export.answer import Answer
from vidgenre.export.spliced_xml import Document, Edit, Element, check_well_formed, decode, escape
from vidgenre.inputs.documents import MAX_XML_TAGS
from vidgenre.inputs.formats.pbcore import RECORD, CatalogueGenre
from vidgenre.inputs.text import tidy

BLANK = b"""\
<?xml version="1.0" encoding="UTF-8"?>
<pbcoreCollection xmlns="http://www.pbcore.org/PBCore/PBCoreNamespace.html" \
collectionSource="vidgenre">
</pbcoreCollection>
"""
_GENRE = "pbcoregenre"
# The schema fixes the order of a record's elements. A new genre follows the last of these.
_BEFORE = ("assettype", "assetdate", "identifier", "title", "subject", "description", "genre")


def parse(data: bytes) -> Document:
    return Document(*decode(data), max_elements=MAX_XML_TAGS)


def edited_text(document: Document, edits: Sequence[Edit]) -> str:
    """Return a file's new text, unless it could not be read again, and so not be undone."""
    text = document.spliced(edits)
    if text.count("<") > MAX_XML_TAGS:
        raise InputError(f"the genres would take it past {MAX_XML_TAGS:,} tags. Split the file")
    check_well_formed(text)
    return text


def is_made_by_us(document: Document) -> bool:
    """Tell whether an export made the records, and so may add more."""
    return document.root.attributes.get("collectionSource") == "vidgenre"


def records(element: Element) -> Iterator[Element]:
    """Yield the records at or below an element, in the file's order."""
    if _local(element) == RECORD:
        yield element
    for child in element.children:
        yield from records(child)


def genres(record: Element) -> dict[Element, CatalogueGenre]:
    """Return a record's genres, the cataloguers' and ours."""
    found = (child for child in record.children if _local(child) == _GENRE)
    return {child: CatalogueGenre.read(child.text, child.attributes) for child in found}


def set_ours(document: Document, record: Element, ours: Sequence[CatalogueGenre]) -> list[Edit]:
    """Return the edits that leave a record with just these genres of ours."""
    held = genres(record)
    doomed = [element for element, genre in held.items() if genre.by and genre not in ours]
    edits = [document.remove(element) for element in doomed]
    prefix = record.name[: -len(RECORD)]
    if not (lines := [_genre(one, prefix) for one in ours if one not in held.values()]):
        return edits
    before = [
        child
        for child in record.children
        if _local(child).removeprefix("pbcore") in _BEFORE and child not in doomed
    ]
    if not before or any(child.children for child in before):
        raise InputError("it has a record that is not PBCore 2, which is all that is written")
    return [document.append(record, lines, before[-1]), *edits]


def new_record(answer: Answer, ours: Sequence[CatalogueGenre]) -> list[str]:
    """Return the lines of a record that has what the schema demands, and the genres."""
    id = escape(_printable(answer.id))
    lines = [
        f'<pbcoreIdentifier source="vidgenre">{id}</pbcoreIdentifier>',
        f"<pbcoreTitle>{escape(_printable(answer.title)) or id}</pbcoreTitle>",
        f"<pbcoreDescription>{escape(_printable(answer.description))}</pbcoreDescription>",
        *map(_genre, ours),
    ]
    if file := answer.location:
        name, path = (escape(_printable(str(one))) for one in (file.name, file))
        lines += [
            "<pbcoreInstantiation>",
            f'  <instantiationIdentifier source="File name">{name}</instantiationIdentifier>',
            f"  <instantiationLocation>{path}</instantiationLocation>",
            "</pbcoreInstantiation>",
        ]
    inside = (f"  {line}" for line in lines)
    return ["<pbcoreDescriptionDocument>", *inside, "</pbcoreDescriptionDocument>"]


def _genre(genre: CatalogueGenre, prefix: str = "") -> str:
    attributes = "".join(f" {key}={quoteattr(value)}" for key, value in genre.attributes().items())
    return f"<{prefix}pbcoreGenre{attributes}>{escape(genre.name)}</{prefix}pbcoreGenre>"


def _printable(text: str) -> str:
    """XML can hold neither control characters nor the stray bytes of a file's name."""
    return text if text.isprintable() else tidy(text.encode(errors="replace").decode())


def _local(element: Element) -> str:
    return element.name.rpartition(":")[2].lower()
