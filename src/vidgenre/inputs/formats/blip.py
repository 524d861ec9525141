"""blip.tv's XML, as in the MediaEval collections."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from vidgenre.inputs.documents import read_xml
from vidgenre.inputs.formats.entry import Entry, distinct, first, pieces, root_name, texts, unknown
from vidgenre.inputs.text import plain
from vidgenre.records import Metadata
from vidgenre.remote import Location

ROOT = "video"


def recognises(start: str) -> bool:
    """Whether a file starts as blip.tv's XML does."""
    return root_name(start) == ROOT


def read(path: Location) -> Entry:
    """Read a file."""
    root = read_xml(path)
    if root.tag != ROOT:
        raise unknown(path)
    return from_root(root)


def from_root(root: Element) -> Entry:
    """Read a `video` element."""
    text = Metadata(
        title=first(texts(root, "title")),
        description=first(texts(root, "description")),
        tags=distinct(texts(root, "tags/*")),
        uploader=first(texts(root, "uploader/login")),
        document=" ".join(filter(None, map(plain, pieces(root)))),
    )
    return Entry(text, distinct(texts(root, "category", "categories/*", "categoryname", "genre")))
