"""Which file beside a video a server reads, and so which one an export must change."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from vidgenre.inputs.kinds import _SOUNDS, IMAGES, MEDIA

_EXTRA = re.compile(
    r"(^|[-._ ])(trailer|sample)$|^theme$"
    r"|-(scene|clip|interview|behindthescenes|deleted(scene)?|featurette|short|other|extra)$",
    re.IGNORECASE,
)
_PART = re.compile(r"[ ._-]+[(\[]?(cd|dvd|part|pt|dis[ck])[ ._-]?(\d+|[a-d])[)\]]?$", re.IGNORECASE)
# To a media server, a GIF beside a film is artwork.
_OTHER_SUFFIXES = IMAGES | set(_SOUNDS.split()) | {".gif"}
_VIDEO_SUFFIXES = MEDIA - _OTHER_SUFFIXES
_PHOTO_SUFFIXES = IMAGES | {".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf"}
# A server takes the NFO of such a name to describe the whole folder.
_RESERVED_STEMS = ("tvshow", "season")


@dataclass(frozen=True, slots=True)
class Place:
    """A video's sidecar, which need not exist yet. A new one starts as a copy of any `template`."""

    video: Path
    sidecar: Path
    template: Path | None = None


def unfit(video: Path, to: str) -> str:
    """Return why a video can have no sidecar of that format, if it cannot."""
    if video.is_dir():
        return "a folder of stills has no sidecar"
    if to == "nfo" and video.suffix.lower() in _OTHER_SUFFIXES:
        return "servers read an NFO only beside a video"
    if to == "nfo" and video.stem.lower() in _RESERVED_STEMS:
        return f"{video.stem}.nfo would describe the whole folder"
    return ""


class Folder:
    """One listing of a folder, shared by all the videos in it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        files = [file for file in sorted(path.iterdir()) if not file.name.startswith("._")]
        self._files = {(file.stem, file.suffix.lower()): file for file in files}
        self._names = {file.name for file in files}
        self._folded = {file.name.lower(): file for file in files}
        self._photos = Counter(stem for stem, suffix in self._files if suffix in _PHOTO_SUFFIXES)
        self._stems = {stem for stem, suffix in self._files if suffix in _VIDEO_SUFFIXES}
        films = {self._film(stem) for stem in self._stems if not _EXTRA.search(stem)}
        self._has_one_film = len(films) <= 1

    def possible(self, video: Path, to: str) -> list[Path]:
        """Return every existing sidecar that could be the video's, now or formerly."""
        if to == "xmp":
            return self._existing([video.name, video.stem], ".xmp")
        return self._existing([video.stem, _PART.sub("", video.stem), "movie"], ".nfo")

    def places(self, video: Path, to: str) -> list[Place]:
        """Return the sidecars to export to: those that are in use, or else one new one."""
        return self._xmp(video) if to == "xmp" else self._nfo(video)

    def _nfo(self, video: Path) -> list[Place]:
        # Jellyfin prefers movie.nfo and Kodi name.nfo, so where both exist, both are in use.
        shared = [_PART.sub("", video.stem)]
        if self._has_one_film and not _EXTRA.search(video.stem):
            shared.append("movie")
        stems = [video.stem, *(stem for stem in shared if stem not in self._stems)]
        found = self._existing(stems, ".nfo") or [video.with_suffix(".nfo")]
        return [Place(video, sidecar) for sidecar in found]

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

    def _film(self, stem: str) -> str:
        """Return what the parts and the versions ("Film - 1080p") of one film have in common."""
        folder = self._path.name
        return folder if stem.startswith(f"{folder} - ") else _PART.sub("", stem)
