"""Genres in the NFO files of Kodi and Jellyfin."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.claim import Claim, key, unsplittable, without
from vidgenre.export.document import Document, Edit, Element, Encoding, escape, line_ending

# Jellyfin keeps unknown elements when it saves a file, but neither comments nor attributes.
_CLAIM = "vidgenre"
_ROOTS = ("movie", "episodedetails", "musicvideo")
# Kodi takes a plain NFO as the whole truth and asks no scraper. The attribute, or the words in
# brackets, make it scrape as before. There is no title, as it would replace the server's own.
_BLANK = """\
<?xml version="1.0" encoding="{encoding}" standalone="yes"?>
<!-- Made by vidgenre. Kodi still looks up the other fields: [scrape url] -->
<{root} override="true">
</{root}>
"""
_LINK = re.compile(r"https?://[^\s<>]+|tt\d+")
_EPISODE = re.compile(r"(?<![a-z0-9])(s\d{1,4}[ ._-]?e\d{1,4}|\d{1,2}x\d{2})(?!\d)", re.IGNORECASE)
_SEASON = re.compile(r"season[ ._-]?\d+", re.IGNORECASE)


def parse(text: str, encoding: Encoding, video: Path) -> Document:
    """Parse an NFO. One that is empty, or only a scraper's links, gets XML put before its text."""
    if all(_LINK.fullmatch(word) for word in text.split()):
        text = _blank("episodedetails" if _is_episode(video) else "movie", text, encoding) + text
    document = Document(text, encoding, trailer=True)
    if document.root.name.lower() not in _ROOTS:
        raise InputError(f"it describes a <{document.root.name}>, not one video")
    return document


def bare_text(document: Document) -> str:
    """Return the text of a document, less the XML that `parse` gave it if that is still empty."""
    blank = _blank(document.root.name, document.text, document.encoding)
    return document.text.removeprefix(blank)


def lock(document: Document) -> str:
    """Return the setting by which Jellyfin has locked the genres, if any."""
    if any(element.text.lower() == "true" for element in _named(document, "lockdata")):
        return "lockdata"
    for element in _named(document, "lockedfields"):
        if "genres" in re.findall(r"\w+", element.text.lower()):
            return "lockedfields"
    return ""


def read_claim(document: Document) -> Claim | None:
    """Return our note, if the file has one."""
    notes = _named(document, _CLAIM)
    return Claim.loads(notes[0].text) if notes else None


def is_library_dump(document: Document) -> bool:
    """Tell whether a server wrote the file from its database, as Kodi does, dropping our note."""
    return any(_named(document, name) for name in ("dateadded", "playcount", "fileinfo"))


def shown(document: Document) -> list[list[str]]:
    """Return the genres as Jellyfin reads them, as the one list that there is."""
    return [[part for element in _genres(document) for part in _parts(element)]]


def strip(document: Document, claim: Claim) -> Document:
    """Take out our note and one copy of each of our genres."""
    edits = [document.remove(note) for note in _named(document, _CLAIM)]
    ours = {key(genre) for genre in claim.genres}
    # Ours went in last, and alone in an element, unless a program has joined them to others since.
    for element in sorted(_genres(document), key=lambda e: (len(_parts(e)) > 1, -e.start)):
        parts = _parts(element)
        kept = [part for part in parts if key(part) not in ours]
        if kept != parts:
            ours -= {key(part) for part in parts}
            edits.append(_keep(document, element, kept))
    return document.edited(edits)


def add(
    document: Document, genres: Sequence[str], rejected: tuple[str, ...], video: Path
) -> Document:
    """Add the genres that the file lacks, and a note of them."""
    theirs = {key(genre) for genre in shown(document)[0]}
    new = tuple(
        unsplittable(genre)
        for genre in without(genres, theirs)
        if not theirs.issuperset(key(genre).split("/"))
    )
    if not new and not rejected:
        return document
    lines = [f"<genre>{escape(genre)}</genre>" for genre in new]
    lines.append(f"<{_CLAIM}>{escape(Claim(new, rejected).dumps())}</{_CLAIM}>")
    last = next(reversed(_genres(document)), None)
    return document.edited([document.append(document.root, lines, last)])


def _blank(root: str, text: str, encoding: Encoding) -> str:
    name = encoding.codec.removesuffix("-le").removesuffix("-be").replace("latin-1", "iso-8859-1")
    return _BLANK.format(root=root, encoding=name.upper()).replace("\n", line_ending(text))


def _is_episode(video: Path) -> bool:
    if _EPISODE.search(video.stem) or _SEASON.fullmatch(video.parent.name):
        return True
    return any((folder / "tvshow.nfo").exists() for folder in video.parents[:2])


def _named(document: Document, name: str) -> list[Element]:
    return [element for element in document.root.children if element.name.lower() == name]


def _genres(document: Document) -> list[Element]:
    # Servers read only the lower-case name.
    return [element for element in document.root.children if element.name == "genre"]


def _parts(element: Element) -> list[str]:
    return [part.strip() for part in element.text.split("/") if part.strip()]


def _keep(document: Document, element: Element, parts: list[str]) -> Edit:
    return document.set_text(element, " / ".join(parts)) if parts else document.remove(element)
