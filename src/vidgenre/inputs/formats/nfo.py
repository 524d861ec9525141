"""The NFO files of Kodi and Jellyfin, with one work or several episodes."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

from vidgenre.inputs.documents import parse_xml, xml_root
from vidgenre.inputs.formats import blip
from vidgenre.inputs.formats.entry import Entry, distinct, first, root_name, texts
from vidgenre.inputs.formats.own_exports import EXPORT_NOTE, Note, without
from vidgenre.inputs.text import MAX_SIDECAR_MB, decode, read_bytes
from vidgenre.records import Metadata
from vidgenre.remote import Location

_EPISODE = "episodedetails"
_WORKS = ("movie", _EPISODE, "musicvideo", "tvshow")
_ROOTS = (*_WORKS, "xbmcmultiepisode", "multiepisodenfo")
_START = re.compile(rf"<(?:\?xml|{'|'.join((*_ROOTS, blip.ROOT))})[\s>]".encode(), re.IGNORECASE)
_AFTER_EPISODE = re.compile(rf"(?<=</{_EPISODE}>)", re.IGNORECASE)


def recognises(start: str) -> bool:
    """Whether a file starts as a video's NFO does."""
    return root_name(start) in _ROOTS


def read(path: Location) -> Entry:
    """Read a file. An album's, an artist's or a season's is empty."""
    data = read_bytes(path, MAX_SIDECAR_MB)
    if not _START.search(data.replace(b"\0", b"")):
        return Entry()  # A release's ASCII art, or a link for Kodi to follow.
    text = decode(data, path).strip()
    if xml_root(text) is None:
        text = text[max(text.find("<"), 0) :]
    root = parse_xml(text, path)
    if root.tag == blip.ROOT:
        return blip.from_root(root)
    works = [root] if root.tag in _WORKS else root.findall(_EPISODE)
    if root.tag == _EPISODE:  # Further episodes follow as roots of their own.
        later = _AFTER_EPISODE.split(text)[1:]
        works += (parse_xml(one, path) for one in later if xml_root(one) == _EPISODE)
    return _joined(works)


def _joined(works: list[Element]) -> Entry:
    def every(*places: str) -> list[str]:
        return [text for work in works for text in texts(work, *places)]

    note = Note(next(iter(every(EXPORT_NOTE)), ""))
    # No person wrote the title that an export gave a new file.
    ours = note.names("title")
    titles = (first(without(texts(work, "title", "originaltitle"), ours)) for work in works)
    plots = (first(texts(work, "plot", "outline", "tagline")) for work in works)
    genres = distinct(part for genre in every("genre") for part in genre.split("/"))
    text = Metadata(
        title=" / ".join(distinct(titles)),
        description=" ".join(distinct(plots)),
        tags=distinct(every("tag")),
        uploader=first(every("studio", "showtitle")),
    )
    return Entry(text, note.theirs(genres, "genres"))
