"""XMP sidecars, as photo libraries and video editors write them."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.formats.entry import Entry, distinct, first, root_name
from vidgenre.inputs.formats.own_exports import Note, without
from vidgenre.inputs.text import unescape
from vidgenre.records import Metadata
from vidgenre.remote import Location

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_NOTE = "added"
_DESCRIPTIONS = ("description", "imagedescription", "usercomment", "logcomment", "comment")
_OF_CAMERAS = re.compile(r"(?:\w+ ){1,2}DIGITAL (?:STILL )?CAMERA.*|SONY DSC|default")
_GENRE_BRANCH = re.compile(r"(?:genres?|categor(?:y|ies))\s*[|/:]", re.IGNORECASE)

_Properties = dict[str, list[str]]


def recognises(start: str) -> bool:
    """Whether a file starts as an XMP packet does."""
    return root_name(start) in ("xmpmeta", "xapmeta", "rdf")


def read(path: Location) -> Entry:
    """Read a file, less all that an export of ours may have put there."""
    root = read_xml(path)
    found = _properties(root)
    note = Note(next(iter(found[_NOTE]), ""))
    paths = found["subject"] + found["hierarchicalsubject"] + found["tagslist"]
    genres = distinct(
        [part for field in note.theirs(found["genre"], "field") for part in re.split("[,;]", field)]
        + [_leaf(path) for path in paths if _GENRE_BRANCH.match(path)]
    )
    descriptions = (text for name in _DESCRIPTIONS for text in found[name])
    text = Metadata(
        title=first(found["title"] + found["headline"]),
        description=first(text for text in descriptions if not _OF_CAMERAS.fullmatch(text.strip())),
        tags=without(_keywords(found, note), genres),
        uploader=first(found["creator"] + found["artist"]),
    )
    terms = () if note.damaged else distinct(_iptc_genres(root, note))
    text = replace(text, tags=without(text.tags, terms))
    return Entry(text, distinct([*note.theirs(genres, "genres"), *terms]))


def _iptc_genres(root: Element, note: Note) -> Iterator[str]:
    """Yield the names in IPTC's `Genre`, a list of structures, less those that we added."""
    for term in root.iterfind(".//genre/*/li"):
        ids = [unescape(one.text or "").strip() for one in term.iter("cvtermid")]
        ids += [value for one in term.iter() for key, value in one.items() if "CvTermId" in key]
        if set(ids).isdisjoint(note.names("terms")):
            yield first(text for name in term.iter("cvtermname") for text in _values(name))


def _keywords(found: _Properties, note: Note) -> tuple[str, ...]:
    """Return the keywords that cannot be our genres.

    Those go into digiKam's tag list. A library repeats that in the other lists and may drop our
    note, so a name in the tag list counts only where the note says that it is a person's.
    """
    tags = without(found["tagslist"], note.names("copied"))
    doubtful = [*tags, *(part for tag in tags for part in tag.split("/"))]
    ours = without(doubtful + note.names("genres", "rejected"), note.names("elsewhere"))
    plain = [word for word in found["subject"] if not _GENRE_BRANCH.match(word)]
    leaves = [path.rpartition("|")[2] for path in found["hierarchicalsubject"]]
    return without(distinct(plain + leaves), ours)


def _leaf(path: str) -> str:
    return re.split("[|/:]", path)[-1]


def _properties(root: Element) -> _Properties:
    """Return the values of the file's own properties, by their names in lower case."""
    found: _Properties = defaultdict(list)
    for description in next(root.iter("rdf"), root).iterfind("description"):
        for name, value in description.attrib.items():
            found[name.rpartition("}")[2].lower()].append(value)
        for element in description:
            found[element.tag] += _values(element)
    return found


def _values(element: Element) -> Iterator[str]:
    items = sorted(element.iterfind("*/li"), key=lambda item: item.get(_LANGUAGE) != "x-default")
    return (item.text for item in items or [element] if item.text and item.text.strip())
