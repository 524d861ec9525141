"""IPTC's `Genre` in XMP: a list of terms, each with its id, its name and its vocabulary."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from vidgenre.export import rdf
from vidgenre.export.spliced_xml import Document, Element, escape
from vidgenre.inputs.catalogues import name_of, ref_of
from vidgenre.records import Genre

_GENRE = rdf.Name("Iptc4xmpExt", "http://iptc.org/std/Iptc4xmpExt/2008-02-29/", "Genre")


def names(document: Document) -> list[str]:
    return [_field(item, "CvTermName") for item in _items(document)]


def add(document: Document, genres: Iterable[Genre]) -> tuple[Document, tuple[str, ...]]:
    """Add the terms that the file lacks, and return their ids too."""
    known = {_field(item, "CvTermId") for item in _items(document)}
    if not (new := {ref_of(genre): genre for genre in genres if ref_of(genre) not in known}):
        return document, ()
    found = rdf.find(document, _GENRE)
    if array := next((one.array for one in found if one.array), None):
        # The file's own list may lie where our prefixes mean nothing.
        declared = f' xmlns:rdf="{rdf.RDF}" xmlns:{_GENRE.prefix}="{_GENRE.namespace}"'
        lines = [line for genre in new.values() for line in _item(genre, declared)]
        return document.edited([document.append(array, ["".join(map(str.strip, lines))])]), (*new,)
    if found:  # It is not the list that IPTC defines, and a property may not come twice.
        return document, ()
    tag = f"{_GENRE.prefix}:{_GENRE.local}"
    items = [f"   {line}" for genre in new.values() for line in _item(genre)]
    lines = [f" <{tag}>", "  <rdf:Bag>", *items, "  </rdf:Bag>", f" </{tag}>"]
    return rdf.add_description(document, [_GENRE], lines), (*new,)


def remove(document: Document, ids: Collection[str]) -> Document:
    """Take out the terms with these ids, and the list too if that empties it."""
    items = _items(document) if ids else []
    ours = [item for item in items if _field(item, "CvTermId") in ids]
    if ours and ours == items:
        return rdf.delete(document, rdf.find(document, _GENRE))
    return document.edited(map(document.remove, ours))


def _items(document: Document) -> list[Element]:
    return [item for one in rdf.find(document, _GENRE) if one.array for item in one.array.children]


def _field(item: Element, name: str) -> str:
    """Return a field of a structure, which RDF lets programs write in several ways."""
    for key, value in item.attributes.items():
        if key.endswith(f":{name}"):
            return value.strip()
    if item.name.endswith(f":{name}"):
        while item.children:  # A name comes in several languages, the default one first.
            item = item.children[0]
        return item.text
    return next(filter(None, (_field(child, name) for child in item.children)), "")


def _item(genre: Genre, declared: str = "") -> list[str]:
    name = f'<rdf:Alt><rdf:li xml:lang="x-default">{escape(name_of(genre))}</rdf:li></rdf:Alt>'
    # IPTC wants a vocabulary's address, and has no place for its title.
    scheme = genre.scheme if ":" in genre.scheme and " " not in genre.scheme else ""
    fields = {"CvId": escape(scheme), "CvTermId": escape(ref_of(genre)), "CvTermName": name}
    prefix = _GENRE.prefix
    inside = [f" <{prefix}:{k}>{value}</{prefix}:{k}>" for k, value in fields.items() if value]
    return [f'<rdf:li{declared} rdf:parseType="Resource">', *inside, "</rdf:li>"]
