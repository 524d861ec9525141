"""What a folder holds, and the search for media below one."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vidgenre.inputs.kinds import IMAGES, MEDIA, suffix_of
from vidgenre.inputs.works import rest_of_disc

_SYSTEM_FOLDERS = frozenset(
    {
        "#recycle",
        "#snapshot",
        "$recycle.bin",
        "@eadir",
        "@recently-snapshot",
        "@recycle",
        "__macosx",
        "lost+found",
        "system volume information",
    }
)
ARTWORK = re.compile(
    r"(?:.*[-_.])?(?:backdrop|banner|clearart|clearlogo|discart|fanart|keyart|landscape|poster"
    r"|thumb|thumbnail)\d*\.\w+|(?:cover|default|folder|logo|movie)\.\w+",
    re.IGNORECASE,
)
# yt-dlp's single streams, named by their format, and the file that it is merging them into.
_BEING_MERGED = re.compile(r"\.(?:f\d{2,3}(?:-\w+)*|f(?:hls|dash|http)[-_][\w=-]+|temp)\.\w+$")
# A download has such a suffix until it is whole, or a file with one beside it.
_ARRIVING = re.compile(
    r"\.(?:part(?:-Frag\d+)?(?:\.part)?|partial|crdownload|download|ytdl|aria2|!qb|!ut)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Listing:
    """The names of one folder's visible files and subfolders, or why it cannot be listed."""

    folder: Path
    files: list[str]
    folders: list[str]
    error: str = ""

    def media(self) -> list[str]:
        """Return the finished videos and sounds, with one file for a disc, and no artwork."""
        names = [name for name in self.files if suffix_of(name) in MEDIA]
        left_out = self.unfinished() | rest_of_disc(self.folder, names)
        if gifs := [name for name in names if suffix_of(name) == ".gif"]:
            stems = {name.rpartition(".")[0] for name in set(names).difference(gifs)}
            left_out.update(name for name in gifs if name[:-4] in stems or ARTWORK.fullmatch(name))
        return [name for name in names if name not in left_out]

    def unfinished(self) -> set[str]:
        """Return the names of the videos and sounds that a downloader is still making."""
        arriving = (name[: end.start()] for name in self.files if (end := _ARRIVING.search(name)))
        names = (*arriving, *filter(_BEING_MERGED.search, self.files))
        return {name for name in names if suffix_of(name) in MEDIA}

    def images(self) -> list[str]:
        """Return the image files."""
        return [name for name in self.files if suffix_of(name) in IMAGES]


def is_clutter(name: str) -> bool:
    """Whether a file or a folder is hidden, or belongs to an operating system or a file server."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def list_folder(folder: Path) -> Listing:
    """List a folder, less its clutter."""
    listing = Listing(folder, [], [])
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if is_clutter(entry.name):
                    continue
                if entry.is_symlink():
                    # A broken link stays, to be reported as a missing video.
                    is_folder = os.path.isdir(entry)  # noqa: PTH112
                elif not (is_folder := entry.is_dir()) and not entry.is_file():
                    continue
                (listing.folders if is_folder else listing.files).append(entry.name)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        problem = f"The folder {folder} cannot be listed: {cause}. Check its permissions."
        return Listing(folder, [], [], problem)
    return listing


def walk(top: Path) -> Iterator[Listing]:
    """Yield the listing of `top` and of each folder below it, once, however links lead there."""
    root = top.resolve()
    seen: set[Path] = set()
    pending = [(top, root)]
    while pending:
        folder, real = pending.pop()
        if real in seen:
            continue
        seen.add(real)
        listing = list_folder(folder)
        yield listing
        for name in sorted(listing.folders, key=natural_key, reverse=True):
            target = real / name
            if os.path.islink(target):  # noqa: PTH114 (Path.is_symlink raises without rights)
                target = target.resolve()
                # Inside, it is found under its own name. Above, it would bring in the neighbours.
                if target.is_relative_to(root) or root.is_relative_to(target):
                    continue
            pending.append((folder / name, target))


def natural_key(name: str) -> tuple[str, str]:
    """Return a key that puts clip2 before clip10, and a folder's files together."""
    padded = re.sub(r"\d+", lambda digits: digits[0].rjust(20, "0"), fold(name))
    return padded.replace(os.sep, "\0"), name


def is_arriving(name: str) -> bool:
    """Tell whether a file's name marks it as one that a downloader is still writing."""
    return bool(_ARRIVING.search(name) or _BEING_MERGED.search(name))


def fold(name: str) -> str:
    """Return what is equal for names that Windows or macOS takes for the same file."""
    if name.isascii():
        return name.lower()
    # Under an ASCII locale, a name's UTF-8 arrives as escaped bytes.
    name = name.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    return unicodedata.normalize("NFC", name).casefold()


def absolute(path: Path) -> Path:
    """Return an absolute path that keeps a linked file's own name, as its sidecars do."""
    if ".." not in path.parts:
        return path.absolute()
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def exists(path: Path) -> bool:
    """Whether a path leads somewhere. Unlike `Path.exists`, it raises for no text at all."""
    return os.path.exists(path)  # noqa: PTH110
