"""The files beside a video that hold its text, found by their usual names."""

from __future__ import annotations

import re
from collections import defaultdict
from pathlib import Path

from vidgenre.inputs.documents import xml_root
from vidgenre.inputs.folders import Listing, fold
from vidgenre.inputs.kinds import IMAGES, KNOWN, suffix_of
from vidgenre.inputs.metadata import XML_ROOTS
from vidgenre.inputs.transcripts import LIMSI_ROOT

# Each in order of trust. An .xml file may be either, and its root tells which.
_METADATA = (".info.json", ".xml", ".nfo")
_TRANSCRIPTS = (".srt", ".vtt", ".ass", ".ssa", ".xml", ".txt")
_QUALIFIER = re.compile(
    r"[a-z]{2,3}(?:[-_][\w-]+|\[\w+\])?|\d{1,2}|auto|captions?|default|forced|foreign|full|orig"
    r"|subs|subtitles?|transcript|meta|metadata|arabic|chinese|czech|danish|deutsch|dutch|english"
    r"|español|finnish|français|french|german|greek|hebrew|hindi|hungarian|indonesian|italiano?"
    r"|japanese|korean|norwegian|polish|portuguese|romanian|russian|spanish|swedish|thai|turkish"
    r"|ukrainian|vietnamese"
)


class Sidecars:
    """Which sidecars belong to which video of one folder, worked out once for all of them."""

    def __init__(self, listing: Listing) -> None:
        self._folder = listing.folder
        self._found: dict[str, list[tuple[str, str, list[str]]]] = defaultdict(list)
        names = sorted(name for name in listing.files if _kind(name))
        if not names:
            return
        owners = _owners(listing)
        for name in names:
            self._assign(name, owners)
        media = listing.media()
        for name in names:
            if name.lower() == "movie.nfo" and len(media) == 1 and "movie" not in owners:
                self._found[media[0]].append((name, ".nfo", ["movie"]))

    def _assign(self, name: str, owners: dict[str, list[str]]) -> None:
        """Give a sidecar to the video with the longest name that it extends by qualifiers."""
        kind = _kind(name)
        base, qualifiers = name[: -len(kind)], []
        while fold(base) not in owners:
            base, _, last = base.rpartition(".")
            qualifiers.append(fold(last))
            if not base or kind == ".nfo" or not _QUALIFIER.fullmatch(qualifiers[-1]):
                return
        if qualifiers and qualifiers[-1].isdigit() and len(qualifiers) == 1:
            return  # talk.2.srt may be a second part's, whereas talk.2.en.srt is a second track.
        alike = owners[fold(base)]
        for owner in [each for each in alike if each.startswith(base)] or alike:
            self._found[owner].append((name, kind, qualifiers))

    def every(self, name: str) -> list[Path]:
        """Return all of a video's sidecars, the unused ones too."""
        return [self._folder / each[0] for each in self._found.get(name, ())]

    def metadata(self, name: str) -> tuple[Path, ...]:
        """Return a video's files with the uploader's text, the most trusted first."""
        found = [each for each in self._found.get(name, ()) if each[1] in _METADATA]
        found.sort(key=lambda each: (_METADATA.index(each[1]), len(each[2])))
        paths = (self._folder / each[0] for each in found)
        return tuple(p for p in paths if _kind(p.name) != ".xml" or _root(p) in XML_ROOTS)

    def transcript(self, name: str) -> Path | None:
        """Return the best of a video's subtitles and transcripts."""
        if suffix_of(name) in IMAGES:
            return None  # The .txt beside an image holds its labels.
        found = [each for each in self._found.get(name, ()) if each[1] in _TRANSCRIPTS]
        for sidecar, kind, _ in sorted(found, key=lambda each: _rank(each[1], each[2])):
            if kind != ".xml" or _root(self._folder / sidecar) == LIMSI_ROOT:
                return self._folder / sidecar
        return None


def is_transcript(path: Path) -> bool:
    """Whether a file holds timed speech, by its name or, for XML, by its root."""
    kind = _kind(path.name)
    return _root(path) == LIMSI_ROOT if kind == ".xml" else kind in _TRANSCRIPTS and kind != ".txt"


def _kind(name: str) -> str:
    if name.lower().endswith(".info.json"):
        return ".info.json"
    suffix = suffix_of(name)
    return suffix if suffix in _METADATA or suffix in _TRANSCRIPTS else ""


def _owners(listing: Listing) -> dict[str, list[str]]:
    """Map what a sidecar's name may begin with to the videos, images and folders so named."""
    owners: dict[str, list[str]] = defaultdict(list)
    for name in listing.folders:
        owners[fold(name)].append(name)
    for name in listing.files:
        if not _kind(name):
            owners[fold(name)].append(name)
            if suffix_of(name) in KNOWN:
                owners[fold(name.rpartition(".")[0])].append(name)
    return owners


def _rank(kind: str, qualifiers: list[str]) -> tuple[bool, bool, int, int, int]:
    """Prefer whole subtitles to forced ones, times to none, then the original, then English."""
    words = {word for each in qualifiers for word in re.split(r"[-_\[]", each)}
    language = 0 if not words or "orig" in words else 1 if words & {"en", "eng", "english"} else 2
    partial = bool(words & {"forced", "foreign"})
    return partial, kind == ".txt", language, len(qualifiers), _TRANSCRIPTS.index(kind)


def _root(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            start = file.read(8192)
    except OSError:
        return None
    # A tag's name is ASCII, so this finds it in UTF-16 and behind a byte-order mark too.
    return xml_root(start.replace(b"\0", b"").decode("ascii", "ignore"))
