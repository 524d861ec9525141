"""What a folder holds, and the search for media below one."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.kinds import IMAGES, MEDIA, suffix_of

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
_ARTWORK = re.compile(
    r"(?:.*[-_.])?(?:backdrop|banner|clearart|clearlogo|fanart|poster|thumb|thumbnail)\d*\.\w+"
    r"|(?:cover|folder|logo)\.\w+",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Listing:
    """The names of one folder's visible files and subfolders."""

    folder: Path
    files: list[str]
    folders: list[str]

    def media(self) -> list[str]:
        """Return the video and sound files. A GIF that is another file's artwork is neither."""
        names = [name for name in self.files if suffix_of(name) in MEDIA]
        stems = {name.rpartition(".")[0] for name in names if suffix_of(name) != ".gif"}
        return [
            name
            for name in names
            if suffix_of(name) != ".gif" or not (name[:-4] in stems or _ARTWORK.fullmatch(name))
        ]

    def images(self) -> list[str]:
        """Return the image files."""
        return [name for name in self.files if suffix_of(name) in IMAGES]


def list_folder(folder: Path) -> Listing:
    """List a folder, less hidden files and the clutter of operating systems and file servers."""
    listing = Listing(folder, [], [])
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_FOLDERS:
                    continue
                if entry.is_symlink():
                    # A broken link stays, to be reported as a missing video.
                    is_folder = os.path.isdir(entry)  # noqa: PTH112
                elif not (is_folder := entry.is_dir()) and not entry.is_file():
                    continue
                (listing.folders if is_folder else listing.files).append(entry.name)
    except OSError as error:
        raise InputError(
            f"The folder {folder} cannot be listed: {error.strerror}. Check its permissions."
        ) from error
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
            if target.is_symlink():
                target = target.resolve()
                # Inside, it is found under its own name. Above, it would bring in the neighbours.
                if target.is_relative_to(root) or root.is_relative_to(target):
                    continue
            pending.append((folder / name, target))


def natural_key(name: str) -> tuple[str, str]:
    """Return a key that puts clip2 before clip10, and a folder's files together."""
    padded = re.sub(r"\d+", lambda digits: digits[0].rjust(20, "0"), fold(name))
    return padded.replace(os.sep, "\0"), name


def fold(name: str) -> str:
    """Return what is equal for names that Windows or macOS takes for the same file."""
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
