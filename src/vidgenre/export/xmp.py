"""Genres in XMP sidecars: tags for Immich and digiKam, and a genre field for video tools."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from vidgenre.errors import InputError
from vidgenre.export import iptc_genre, rdf
from vidgenre.export.embedded import embedded_keywords, embedded_xmp
from vidgenre.export.export_note import ExportNote, without
from vidgenre.export.places import Place
from vidgenre.export.spliced_xml import Document, Encoding
from vidgenre.inputs.formats.own_exports import key, unsplittable

_TAGS = rdf.Name("digiKam", "http://www.digikam.org/ns/1.0/", "TagsList")
_GENRE = rdf.Name("xmpDM", "http://ns.adobe.com/xmp/1.0/DynamicMedia/", "genre")
_NOTE = rdf.Name("vidgenre", "urn:vidgenre:export/", "added")
_LIGHTROOM = rdf.Name("lr", "http://ns.adobe.com/lightroom/1.0/", "hierarchicalSubject")
_SUBJECT = rdf.Name("dc", "http://purl.org/dc/elements/1.1/", "subject")
_MICROSOFT = rdf.Name("MicrosoftPhoto", "http://ns.microsoft.com/photo/1.0/", "LastKeywordXMP")
_MEDIA_PRO = rdf.Name("mediapro", "http://ns.iview-multimedia.com/mediapro/1.0/", "CatalogSets")
_PDF_KEYWORDS = rdf.Name("pdf", "http://ns.adobe.com/pdf/1.3/", "Keywords")
_OTHER_LISTS = (_LIGHTROOM, _SUBJECT, _MICROSOFT, _MEDIA_PRO)
_BLANK = f"""\
<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/" x:xmptk="vidgenre">
 <rdf:RDF xmlns:rdf="{rdf.RDF}">
 </rdf:RDF>
</x:xmpmeta>
<?xpacket end="w"?>
"""


def parse(text: str, encoding: Encoding, place: Place) -> Document:
    """Parse a sidecar. An empty one gets an empty packet."""
    document = Document(text if text.strip() else _BLANK, encoding)
    rdf.graph(document)
    return document


def bare_text(document: Document) -> str:
    """Return the text of a document, or nothing if it is the empty packet that `parse` made."""
    return "" if document.text == _BLANK else document.text


def lock(document: Document) -> str:
    """XMP has no lock but the file's permissions."""
    return ""


def hazard(document: Document, place: Place) -> str:
    """What a tag list would hide is copied into it, so there is none."""
    return ""


def unread(document: Document, genres: Sequence[str]) -> str:
    """Libraries read all of a sidecar, or none of it."""
    return ""


def read_note(document: Document) -> ExportNote | None:
    """Return our note, if the file has one."""
    notes = rdf.values(document, _NOTE)
    return ExportNote.loads(notes[0]) if notes else None


def is_library_dump(document: Document) -> bool:
    """Tell whether digiKam wrote the file from its database."""
    return bool(rdf.find(document, _MICROSOFT))


def shown(document: Document) -> list[list[str]]:
    """Return the tags that a library shows, the genres in the genre field, and IPTC's."""
    genres = [genre for field in rdf.values(document, _GENRE) for genre in field.split(", ")]
    return [_keywords(document), genres, iptc_genre.names(document)]


def strip(document: Document, note: ExportNote) -> Document:
    """Take out our note, one copy of each of our tags, and the genre field if it is still ours."""
    # digiKam repeats each tag in other programs' lists, where an old genre would live on.
    unrepeated = without(note.genres, rdf.values(document, _MICROSOFT))
    for name in _OTHER_LISTS:
        document = _discard(document, name, without(note.genres, unrepeated + note.elsewhere))
    document = _discard(document, _TAGS, note.genres)
    # Once somebody has edited the list, the copied keywords in it are theirs.
    if sorted(rdf.values(document, _TAGS)) == sorted(note.copied):
        document = _discard(document, _TAGS, note.copied)
    document = iptc_genre.remove(document, note.terms)
    ours = [p for p in rdf.find(document, _GENRE) if p.values and tuple(p.values) == note.field]
    return rdf.delete(document, ours + rdf.find(document, _NOTE))


def add(document: Document, genres: Sequence[str], note: ExportNote, place: Place) -> Document:
    """Add the tags that the file lacks, the genre field if it has none, and a note of them."""
    if not (genres or note.rejected):
        return document
    theirs = _keywords(document)
    inside = (
        None
        if rdf.values(document, _TAGS) and rdf.values(document, _GENRE)
        else embedded_xmp(place.video)
    )
    if not rdf.values(document, _TAGS):
        # Immich reads the video's lists too, and its plain keywords where there is no other list.
        hidden = _keywords(inside) if inside else []
        if not (rdf.values(document, _LIGHTROOM) or (inside and _has_list(inside))):
            hidden += _plain_keywords(document, inside) or embedded_keywords(place.video)
        theirs = list(without(theirs + hidden, ()))
    new = tuple(unsplittable(genre) for genre in without(genres, theirs))
    has_field = any(rdf.values(packet, _GENRE) for packet in (document, inside) if packet)
    field = (", ".join(genres),) if genres and not has_field else ()
    listed_terms = (term for genre in genres for term in place.terms.get(genre, ()) if term.id)
    document, terms = iptc_genre.add(document, listed_terms)
    if not (new or field or terms or note.rejected):
        return document
    # Libraries read only the first list of keywords that they find, and ours comes first.
    copied = tuple(theirs) if new and not rdf.values(document, _TAGS) else ()
    properties: dict[rdf.Name, str | Sequence[str]] = {}
    array = next((found.array for found in rdf.find(document, _TAGS) if found.array), None)
    if array:
        document = rdf.extend(document, array, copied + new)
    elif new:
        properties[_TAGS] = [*theirs, *new]
    if field:
        properties[_GENRE] = field[0]
    listed = {key(value) for name in _OTHER_LISTS for value in rdf.values(document, name)}
    elsewhere = tuple(genre for genre in new if key(genre) in listed)
    note = replace(note, genres=new, copied=copied, field=field, terms=terms, elsewhere=elsewhere)
    properties[_NOTE] = note.dumps()
    replaced = [found for name in properties for found in rdf.find(document, name)]
    if any(found.element and found.element.children and not found.array for found in replaced):
        raise InputError("its tags or genre are a structure, not text")
    return rdf.describe(rdf.delete(document, replaced), properties)


def _keywords(document: Document) -> list[str]:
    """Return the first list of keywords that has any, spelled as in a tag list."""
    return (
        rdf.values(document, _TAGS)
        or [unsplittable(path).replace("|", "/") for path in rdf.values(document, _LIGHTROOM)]
        or rdf.values(document, _SUBJECT)
    )


def _plain_keywords(*packets: Document | None) -> list[str]:
    return [text for packet in packets if packet for text in rdf.values(packet, _PDF_KEYWORDS)]


def _has_list(document: Document) -> bool:
    return bool(rdf.values(document, _TAGS) or rdf.values(document, _LIGHTROOM))


def _discard(document: Document, name: rdf.Name, items: Sequence[str]) -> Document:
    """Take the last copy of each item out of a list, and the list too if that empties it."""
    doomed = {key(item) for item in items}
    for found in rdf.find(document, name) if doomed else []:
        keys = [key(value) for value in found.values]
        if keys and len(keys) == len(doomed.intersection(keys)):
            return rdf.delete(document, [found])
        last = {key(item.text): item for item in found.array.children} if found.array else {}
        if edits := [document.remove(last[item]) for item in doomed & last.keys()]:
            return document.edited(edits)
    return document
