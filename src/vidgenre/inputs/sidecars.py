"""The files beside a video that hold its text, found by their usual names."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from vidgenre.inputs import works
from vidgenre.inputs.folders import Listing, fold
from vidgenre.inputs.formats import FORMATS
from vidgenre.inputs.kinds import IMAGES, KNOWN, SUBTITLES, suffix_of
from vidgenre.inputs.subtitle_names import describes_track, is_speech, language_rank
from vidgenre.inputs.text import ascii_start
from vidgenre.inputs.timed_text import holds_speech
from vidgenre.remote import Location

SUBTITLE_FOLDERS = frozenset({"sub", "subs", "subtitle", "subtitles"})

_METADATA = frozenset(ending for one in FORMATS for ending in one.endings + one.shared)
# Other things are saved under these names too, so the file's start must tell.
_SHARED_SUFFIXES = (".sub", ".xml", ".json", ".tsv", ".csv")
# In order of trust. An .xml or a .json file may be metadata instead.
_TRANSCRIPTS = (*SUBTITLES, *_SHARED_SUFFIXES, ".txt")
_ENDINGS = tuple(sorted({*_METADATA, *_TRANSCRIPTS}, key=len, reverse=True))
# A language or a track's title may stand between the video's name and these.
_OF_TRACKS = frozenset({*_TRANSCRIPTS, ".info.json"})
_WORK_NFOS = ("movie.nfo", "video_ts.nfo", "index.nfo")
_BREAK = re.compile(r"\.|[ _-]+[(\[]?|[(\[]")


class _Sidecar(NamedTuple):
    path: Location
    kind: str
    """Its ending; "" if a format has paired it with the video by rules of its own."""
    rest: str
    """What its name has between the video's name and the suffix, in lower case."""


class Sidecars:
    """Which sidecars belong to which video of one folder, worked out once for all of them.

    Args:
        listing: the folder.
        look_into: lists the other folders that may hold them, such as Subs.
    """

    def __init__(self, listing: Listing, look_into: Callable[[Location], Listing]) -> None:
        self._found: dict[str, list[_Sidecar]] = defaultdict(list)
        for video, name in (pair for one in FORMATS for pair in one.pairs(listing.files)):
            self._give([video], _Sidecar(listing.folder / name, "", ""))
        own = list(_sidecars(listing))
        subtitles = [name for name in listing.folders if name.lower() in SUBTITLE_FOLDERS]
        _, *above = works.work_folders(listing.folder)
        if not (own or subtitles or above):
            return
        self._owners = _owners(listing)
        work = works.only_work(listing.folder, listing.media())
        for inner in (look_into(listing.folder / name) for name in sorted(subtitles)):
            own += (one for one in _sidecars(inner) if one.kind in _TRANSCRIPTS)
            for name in sorted(inner.folders):  # Subs/talk/2_English.srt
                if fold(name) in self._owners:
                    tracks = _sidecars(look_into(inner.folder / name))
                    self._give(self._owners[fold(name)], *tracks)
        for one in own:
            if not self._assign(one):
                self._assign_to_work(one, work, listing.folder.name)
        for folder in above:
            for one in _sidecars(look_into(folder)):
                if one.kind == ".nfo":
                    self._assign_to_work(one, work, folder.name)

    def _assign(self, one: _Sidecar) -> bool:
        """Give a sidecar to the video with the longest name that begins its own."""
        stem = one.path.name[: -len(one.kind)]
        cuts = [len(stem)]
        if one.rest not in self._owners and one.kind in _OF_TRACKS:
            cuts = [found.start() for found in _BREAK.finditer(stem)][::-1]
        for cut in cuts:
            base, rest = stem[:cut], fold(stem[cut:])
            if alike := self._owners.get(fold(base)):
                if not rest or describes_track(rest):
                    exact = [name for name in alike if name.startswith(base)]
                    self._give(exact or alike, one._replace(rest=rest))
                return True
        # film.nfo describes film-cd1.avi and film-cd2.avi, but film.srt is timed for neither.
        parts = self._owners.get(f"{one.rest}/", ()) if one.kind in _METADATA else ()
        self._give(parts, one)
        return bool(parts)

    def _assign_to_work(self, one: _Sidecar, work: list[str], folder: str) -> None:
        """Give a folder's only work the files that are named for no video."""
        name = fold(one.path.name)
        if name in _WORK_NFOS or name == fold(f"{folder}.nfo"):
            self._give(work, one._replace(rest=f"{one.rest}/{len(one.path.parts)}"))
        elif len(work) == 1 and one.kind in SUBTITLES and describes_track(one.rest):
            self._give(work, one)

    def _give(self, videos: list[str] | tuple[()], *sidecars: _Sidecar) -> None:
        for name in videos:
            self._found[name] += sidecars

    def metadata(self, name: str) -> tuple[Location, ...]:
        """Return a video's files with the uploader's text, the most trusted first."""
        if name not in self._found:
            return ()
        found = [one for one in self._found[name] if one.kind in _METADATA or not one.kind]
        found.sort(key=lambda one: (one.kind != ".xml", len(one.rest)))
        ranks = {one.path: rank for one in found if (rank := _trust(one)) is not None}
        return tuple(sorted(ranks, key=ranks.__getitem__))

    def transcript(self, name: str) -> Location | None:
        """Return the best of a video's subtitles and transcripts."""
        if name not in self._found or suffix_of(name) in IMAGES:
            return None  # The .txt beside an image holds its labels.
        found = [one for one in self._found[name] if one.kind in _TRANSCRIPTS]
        ranked = sorted((one for one in found if is_speech(one.rest)), key=_rank)
        return next((o.path for o in ranked if o.kind == ".txt" or is_transcript(o.path)), None)


def is_transcript(path: Location) -> bool:
    """Whether a file holds timed speech, by its name or, where that cannot tell, by its start."""
    kind = _kind(path.name)
    return kind in SUBTITLES or (kind in _SHARED_SUFFIXES and holds_speech(ascii_start(path)))


def _sidecars(listing: Listing) -> Iterator[_Sidecar]:
    for name in sorted(listing.files):
        if kind := _kind(name):
            yield _Sidecar(listing.folder / name, kind, fold(name[: -len(kind)]))


def _kind(name: str) -> str:
    name = name[1:].lower()
    return next(filter(name.endswith, _ENDINGS)) if name.endswith(_ENDINGS) else ""


def _trust(one: _Sidecar) -> int | None:
    """Return the row of a sidecar's format, or None if it holds something else."""
    for row, format in enumerate(FORMATS):
        if format.has_name(one.path.name):
            return row
    start = ascii_start(one.path)
    for row, format in enumerate(FORMATS):
        # A file with just the video's name and ".json" may be anything.
        may_be = suffix_of(one.path.name) in format.shared or not (one.kind or format.endings)
        if may_be and format.recognises(start):
            return row
    return None


def _owners(listing: Listing) -> dict[str, list[str]]:
    """Map what a sidecar's name may begin with to the videos, images and folders so named.

    The name of a work in parts has a slash after it, which no file's name has.
    """
    owners: dict[str, list[str]] = defaultdict(list)
    for name in listing.folders:
        owners[fold(name)].append(name)
    for name in listing.files:
        if not _kind(name):
            owners[fold(name)].append(name)
            if suffix_of(name) in KNOWN:
                owners[stem := fold(name.rpartition(".")[0])].append(name)
                if (whole := works.without_part(stem)) != stem:
                    owners[f"{whole}/"].append(name)
    return dict(owners)


def _rank(one: _Sidecar) -> tuple[bool, int, int, int]:
    """Prefer times to none, then the original language, then English, then the plainest name."""
    order = _TRANSCRIPTS.index(one.kind)
    return one.kind == ".txt", language_rank(one.rest), one.rest.count("."), order
