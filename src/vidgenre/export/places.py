"""Which file beside a video a server reads, and so which one an export must change."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from vidgenre.export import name_rules
from vidgenre.export.mode import Mode
from vidgenre.inputs import works
from vidgenre.inputs.folders import ARTWORK
from vidgenre.inputs.kinds import IMAGES, KNOWN, VIDEOS, suffix_of
from vidgenre.records import Genre

MADE_BY_US = "<!-- Made by vidgenre."

_PHOTO_SUFFIXES = IMAGES | {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf"}
# A server takes the NFO of such a name to describe the whole folder.
_RESERVED_STEMS = ("tvshow", "season")


@dataclass(frozen=True, slots=True)
class Place:
    """A video's sidecar, which need not exist yet.

    Attributes:
        template: a new sidecar starts as a copy of this one.
        kind: what a server takes the video for. A `film` is surely one that it looks up, and a
            `show` is a whole series, whose NFO the episodes share.
        hazard: why a new NFO may hide genres that a server holds for the video, if it may.
        identity: why a server has surely looked the work up, and so filled in an NFO's gaps.
        needs_consent: the sidecar may be added to, but not made.
        title: the video's, for a new NFO.
        terms: the genres by name, which two facets may share.
    """

    video: Path
    sidecar: Path
    template: Path | None = None
    kind: str = "video"
    hazard: str = ""
    identity: str = ""
    needs_consent: bool = False
    title: str = ""
    terms: Mapping[str, list[Genre]] = field(default_factory=dict, compare=False)

    def name_of(self, video: Path) -> str:
        """Return the way from the sidecar to a video, which lasts when they move together."""
        real = Path(os.path.realpath(video.parent), video.name)
        return Path(os.path.relpath(real, self.folder)).as_posix()

    @property
    def folder(self) -> Path:
        return Path(os.path.realpath(self.sidecar)).parent


def unfit(video: Path, to: str) -> str:
    """Return why a video can have no sidecar of that format, if it cannot."""
    if video.is_dir():
        return "a folder of stills has no sidecar"
    if to == "nfo" and video.suffix.lower() in KNOWN - VIDEOS:
        return "servers read an NFO only beside a video"
    if to == "nfo" and video.stem.lower() in _RESERVED_STEMS:
        return f"{video.stem}.nfo would describe the whole folder"
    return ""


def is_made_by_us(nfo: Path) -> bool:
    """Tell whether an export made the whole of an NFO."""
    with suppress(OSError, ValueError):
        return nfo.is_file() and f"{MADE_BY_US} -->" in _start(nfo)
    return False


class Folder:
    """One listing of a folder, shared by all the videos in it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        files = [file for file in sorted(path.iterdir()) if not file.name.startswith("._")]
        self._files = {(file.stem, file.suffix.lower()): file for file in files}
        self._names = {file.name for file in files}
        self._folded = {file.name.lower(): file for file in files}
        self._photos = Counter(stem for stem, suffix in self._files if suffix in _PHOTO_SUFFIXES)
        self._stems = {stem for stem, suffix in self._files if suffix in VIDEOS}
        videos = [name for name in self._names if suffix_of(name) in VIDEOS]
        self._work = set(works.only_work(path, videos))
        self._has_one_work = bool(self._work) or not videos
        artwork = [
            file for file in files if file.suffix.lower() in IMAGES and ARTWORK.match(file.name)
        ]
        self._with_artwork = {file.stem.rpartition("-")[0] for file in artwork}
        ups = (path, *path.parents[:2])
        self._show = next(filter(os.path.isfile, (up / "tvshow.nfo" for up in ups)), None)

    def possible(self, video: Path, to: str) -> list[Place]:
        """Return every existing sidecar that could be the video's, now or formerly."""
        if to == "xmp":
            return [Place(video, file) for file in self._existing([video.name, video.stem], ".xmp")]
        own = self._existing([video.stem, works.without_part(video.stem)], ".nfo")
        whole = self._nfos_of_work() + ([] if len(self._strays) > 1 else self._strays)
        show = [Place(video, self._show, kind="show")] if self._show else []
        return [Place(video, file) for file in own + whole] + show

    def places(self, video: Path, to: str, mode: Mode) -> list[Place]:
        """Return the sidecars to export to: those that are in use, or else one new one."""
        return self._xmp(video) if to == "xmp" else self._nfo(video, mode)

    def _nfo(self, video: Path, mode: Mode) -> list[Place]:
        is_extra = works.is_extra(video.stem) and video.name not in self._work
        is_whole = works.is_disc(video) or (self._has_one_work and not is_extra)
        kind, hazard = self._judge(video, is_whole, is_extra)
        whole = works.without_part(video.stem)
        found = self._existing([video.stem, *([] if whole in self._stems else [whole])], ".nfo")
        if is_whole and kind != "episode":
            # Jellyfin prefers movie.nfo and Kodi name.nfo, so where both exist, both are in use.
            found += self._nfos_of_work()
            # Kodi reads a film's only NFO, whatever its name. A second one would hide it.
            if not found and len(strays := self._strays) == 1:
                if re.search("<(?:movie|musicvideo)", start := _start(strays[0])):
                    found = [] if MADE_BY_US in start else strays
                else:
                    hazard = "an NFO of another name"
        new = video.with_suffix(".nfo")
        if works.is_disc(video):
            new = works.work_folders(self._path)[-1] / "movie.nfo"
        names = [video.stem, *([name_rules.folders_of(video)[0].name] if is_whole else [])]
        own = Place(video, new, None, kind, hazard, name_rules.identity(*names), not mode.create)
        places = [replace(own, sidecar=file) for file in dict.fromkeys(found or [new])]
        if kind == "episode" and self._show and (found or mode.force):
            # Kodi gives an episode the genres of its show, whatever the episode's own NFO says.
            identity = name_rules.identity(self._show.parent.name) and "a series that is looked up"
            places.append(replace(own, sidecar=self._show, kind="show", identity=identity))
        return places

    def _judge(self, video: Path, is_whole: bool, is_extra: bool) -> tuple[str, str]:
        """Return what a server takes a video for, and the sign that it has looked the video up."""
        if name_rules.is_episode(video) or self._show or "season.nfo" in self._folded:
            return "episode", "an episode"
        folders = [folder.name for folder in name_rules.folders_of(video)]
        stems = {video.stem, works.without_part(video.stem), *([""] if is_whole else [])}
        is_anothers = self._has_one_work or video.stem.rpartition("-")[0] in self._stems
        if name_rules.is_extra(video) or self._is_of_extras or (is_extra and is_anothers):
            return "video", "a film's extra"
        if sign := name_rules.identity(video.stem, *(folders[:1] if is_whole else [])):
            return "film", sign
        if works.is_disc(video):
            return "film", "a disc"
        if stems & self._with_artwork:
            return "film", "artwork beside it"
        if name_rules.identity(*folders):
            return "video", "in the folder of a film or a series"
        # A download is named by its uploader, and its thumbnail is not a server's poster.
        if f"{video.stem}.info.json" in self._names:
            return "video", "a film with a year" if name_rules.has_year(video.stem) else ""
        if sign := name_rules.may_be_film(video, is_whole=is_whole):
            return "video", sign
        if name_rules.may_be_episode(video):
            return "video", "named as an episode"
        return "video", "artwork beside it" if self._photos[video.stem] else ""

    @cached_property
    def _is_of_extras(self) -> bool:
        with suppress(OSError):
            return name_rules.may_hold_extras(self._path) and bool(Folder(self._path.parent)._work)
        return False

    def _nfos_of_work(self) -> list[Path]:
        """Return the NFOs that describe a folder's only work: here, or above a disc or a part."""
        stems = (stem for stem in ("movie", "VIDEO_TS", self._path.name) if stem not in self._stems)
        found = self._existing(list(stems), ".nfo")
        for up in works.work_folders(self._path)[1:]:
            names = ("movie", "index", up.name)
            found += filter(Path.is_file, (up / f"{name}.nfo" for name in names))
        return found

    @cached_property
    def _strays(self) -> list[Path]:
        """The NFOs that are named for nothing in the folder."""
        taken = (*_RESERVED_STEMS, "album", "artist", "collection")
        return [
            file
            for (stem, suffix), file in self._files.items()
            if suffix == ".nfo" and stem not in self._stems and stem.lower() not in taken
        ]

    def _xmp(self, video: Path) -> list[Place]:
        own = video.with_name(f"{video.name}.xmp")
        found = self._existing([video.name], ".xmp")
        if found:
            return [Place(video, found[0])]
        found = self._existing([video.stem], ".xmp")
        if found and self._photos[video.stem] > (video.suffix.lower() in _PHOTO_SUFFIXES):
            # A photograph of the same name shares name.xmp and must not get the video's genre.
            # The video's own sidecar will hide that one, so it starts with the same content.
            return [Place(video, own, template=found[0])]
        return [Place(video, found[0] if found else own)]

    def _existing(self, stems: list[str], suffix: str) -> list[Path]:
        """Find files in any case, unless another video has exactly that name."""
        found = []
        for stem in stems:
            other = self._folded.get(f"{stem}{suffix}".lower())
            if other and (other.stem in self._stems or other.stem in self._names):
                other = None
            found.append(self._files.get((stem, suffix), other))
        return [file for file in dict.fromkeys(found) if file]


def _start(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(4096).replace(b"\0", b"").decode("ascii", "ignore")
