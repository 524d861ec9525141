"""Genres in the NFO files of Kodi and Jellyfin."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.embedded import embedded_genres
from vidgenre.export.export_note import ExportNote, without
from vidgenre.export.name_rules import EPISODE
from vidgenre.export.places import MADE_BY_US, Place
from vidgenre.export.spliced_xml import Document, Edit, Element, Encoding, escape, line_ending
from vidgenre.inputs import read_metadata, title_from_name
from vidgenre.inputs.formats.own_exports import key, unsplittable
from vidgenre.inputs.metadata import EXPORT_NOTE
from vidgenre.inputs.text import tidy

_ROOTS = ("movie", "episodedetails", "musicvideo")
_DECLARATION = '<?xml version="1.0" encoding="{encoding}" standalone="yes"?>\n'
# Kodi takes a plain NFO as the whole truth, and asks no scraper. Only so does it list a home video.
_WHOLE = MADE_BY_US + " -->\n<{root}>\n</{root}>\n"
# The attribute, or the words in brackets, make it scrape a film as before.
_OVERRIDING = (
    MADE_BY_US + " Kodi still looks up the other fields: [scrape url] -->\n"
    '<{root} override="true">\n</{root}>\n'
)
_LINK = re.compile(r"https?://[^\s<>]+|tt\d+")
_PROVIDER_IDS = ("uniqueid", "imdbid", "imdb_id", "tmdbid", "tvdbid", "episodeguide")
_TRAILING_ID = re.compile(r"(?<=\S) ?\[[\w-]+\]$")
_NAMING = ("title", "season", "episode")


def parse(text: str, encoding: Encoding, place: Place) -> Document:
    """Parse an NFO. One that is empty, or only a scraper's links, gets XML put before its text."""
    if all(_LINK.fullmatch(word) for word in text.split()):
        root = {"episode": "episodedetails", "show": "tvshow"}.get(place.kind, "movie")
        is_scraped = text.strip() or place.kind in ("film", "show")
        text = _blank(_OVERRIDING if is_scraped else _WHOLE, root, text, encoding) + text
    document = Document(text, encoding, trailer=True)
    if document.root.name.lower() not in (("tvshow",) if place.kind == "show" else _ROOTS):
        raise InputError(f"it describes a <{document.root.name}>, not this video")
    return document


def bare_text(document: Document) -> str:
    """Return the text of a document, less the XML that `parse` gave it if that is still empty."""
    text = document.text
    for form in (_WHOLE, _OVERRIDING):
        text = text.removeprefix(_blank(form, document.root.name, text, document.encoding))
    return text


def hazard(document: Document, place: Place) -> str:
    """Return the sign that a server got the video's genres from elsewhere than this file.

    It would show the file's genres in their place.
    """
    if _genres(document) or is_library_dump(document):
        return ""
    if not bare_text(document).strip():
        return place.hazard
    if place.kind == "episode" and bare_text(document) == document.text:
        return ""  # Providers give genres to a series, not to its episodes.
    has_link = _LINK.search(document.text.rpartition(f"</{document.root.name}>")[2])
    has_id = any(
        one.text and one.attributes.get("type", "imdb").lower() in ("imdb", "tmdb", "tvdb")
        for name in _PROVIDER_IDS
        for one in _named(document, name)
    )
    return "a provider's id" if has_link or has_id else place.identity


def unread(document: Document, genres: Sequence[str]) -> str:
    """Say so if Jellyfin stops reading the file before it comes to some of these genres."""
    if not (fault := document.first_fault()):
        return ""
    read = [part for one in _genres(document) if one.end <= fault[0] for part in _parts(one)]
    missed = without(genres, (*read, *without(genres, shown(document)[0])))
    return f"Jellyfin misses {', '.join(missed)}, as it stops at {fault[1]}" if missed else ""


def lock(document: Document) -> str:
    """Return the setting by which Jellyfin has locked the genres, if any."""
    if any(element.text.lower() == "true" for element in _named(document, "lockdata")):
        return "lockdata"
    for element in _named(document, "lockedfields"):
        if "genres" in re.findall(r"\w+", element.text.lower()):
            return "lockedfields"
    return ""


def read_note(document: Document) -> ExportNote | None:
    """Return our note, if the file has one."""
    notes = _named(document, EXPORT_NOTE)
    return ExportNote.loads(notes[0].text) if notes else None


def is_library_dump(document: Document) -> bool:
    """Tell whether a server wrote the file from its database, as Kodi does, dropping our note."""
    return any(_named(document, name) for name in ("dateadded", "playcount", "fileinfo"))


def shown(document: Document) -> list[list[str]]:
    """Return the genres as Jellyfin reads them, as the one list that there is."""
    return [[part for element in _genres(document) for part in _parts(element)]]


def strip(document: Document, note: ExportNote) -> Document:
    """Take out our note and one copy of each of our genres."""
    edits = [document.remove(element) for element in _named(document, EXPORT_NOTE)]
    ours = {key(genre) for genre in note.genres}
    # Once somebody has edited the genres or the title, what we copied or filled in is theirs.
    if without(shown(document)[0], note.genres) == note.copied:
        ours.update(map(key, note.copied))
    titles = tuple(element.text for element in _named(document, "title"))
    if note.title and titles == note.title and MADE_BY_US in document.text:
        edits += [document.remove(one) for name in _NAMING for one in _named(document, name)]
    # Ours went in last, and alone in an element, unless a program has joined them to others since.
    for element in sorted(_genres(document), key=lambda e: (len(_parts(e)) > 1, -e.start)):
        parts = _parts(element)
        kept = [part for part in parts if key(part) not in ours]
        if kept != parts:
            ours -= {key(part) for part in parts}
            edits.append(_keep(document, element, kept))
    return document.edited(edits)


def add(document: Document, genres: Sequence[str], note: ExportNote, place: Place) -> Document:
    """Add the genres that the file lacks, and the note, completed with what was added."""
    video = place.video
    # Jellyfin shows the genres inside a video, until its NFO has some.
    inherits = genres and not _genres(document) and document.root.name != "tvshow"
    copied = without(embedded_genres(video), ()) if inherits else ()
    theirs = {key(genre) for genre in (*shown(document)[0], *copied)}
    new = tuple(
        unsplittable(genre)
        for genre in without(genres, theirs)
        if not theirs.issuperset(key(genre).split("/"))
    )
    is_whole = f"{MADE_BY_US} -->" in document.text
    # A series' note counts its episodes, even while none of their genres is common enough.
    is_counting = len(note.videos) > 1 and document.root.name == "tvshow"
    if not (new or note.rejected or is_counting or (copied and is_whole)):
        return document
    fields = [("genre", genre) for genre in copied + new]
    if is_whole and not _named(document, "title"):
        # Kodi lists the video under this title, and finds an episode's NFO by its number.
        note = replace(note, title=(tidy(place.title) or _own_title(video),))
        numbers = filter(None, found.groups()) if (found := EPISODE.search(video.stem)) else ()
        fields[:0] = zip(_NAMING, (*note.title, *(str(int(n)) for n in numbers)), strict=False)
    # Jellyfin keeps unknown elements when it saves a file, but neither comments nor attributes.
    fields.append((EXPORT_NOTE, replace(note, genres=new, copied=copied).dumps()))
    lines = [f"<{name}>{escape(text)}</{name}>" for name, text in fields]
    return document.edited([_insertion(document, lines)])


def _own_title(video: Path) -> str:
    """Return a title for a video whose result has none."""
    with suppress(InputError, OSError):
        if title := read_metadata(video.with_suffix(".info.json")).title:
            return tidy(title)
    return title_from_name(video) or tidy(_TRAILING_ID.sub("", video.stem))


def _insertion(document: Document, lines: Sequence[str]) -> Edit:
    """Put lines after the file's genres, and before the fault at which Jellyfin stops reading.

    Where all its genres come after the fault, ours do too: alone before it, they would replace
    those that Jellyfin has from elsewhere.
    """
    root, genres, fault = document.root, _genres(document), document.first_fault()
    if fault and fault[0] >= root.inside:
        if read := [one for one in genres or root.children if one.end <= fault[0]]:
            return document.append(root, lines, read[-1])
        if not genres:
            return document.prepend(root, lines)
    return document.append(root, lines, next(reversed(genres), None))


def _blank(form: str, root: str, text: str, encoding: Encoding) -> str:
    name = encoding.codec.removesuffix("-le").removesuffix("-be").replace("latin-1", "iso-8859-1")
    blank = (_DECLARATION + form).format(root=root, encoding=name.upper())
    return blank.replace("\n", line_ending(text))


def _named(document: Document, name: str) -> list[Element]:
    return [element for element in document.root.children if element.name.lower() == name]


def _genres(document: Document) -> list[Element]:
    # Servers read only the lower-case name.
    return [element for element in document.root.children if element.name == "genre"]


def _parts(element: Element) -> list[str]:
    return [part.strip() for part in element.text.split("/") if part.strip()]


def _keep(document: Document, element: Element, parts: list[str]) -> Edit:
    return document.set_text(element, " / ".join(parts)) if parts else document.remove(element)
