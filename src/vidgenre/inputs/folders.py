"""What a folder holds."""

from __future__ import annotations

import os
import re
import unicodedata
from dataclasses import dataclass, field, replace

from vidgenre.inputs.ignoring import MARKERS, Patterns
from vidgenre.inputs.kinds import IMAGES, MEDIA, is_media, suffix_of
from vidgenre.inputs.works import rest_of_disc
from vidgenre.remote import Address, Location, UnreachableError
from vidgenre.remote.state import MISSING
from vidgenre.store.playlists import fetch_ahead, is_playlist, named_files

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
    """The names of one folder's visible files and subfolders, or why it cannot be listed.

    Attributes:
        markers: which of `.ignore` and `.nomedia` it holds.
        streams: the files that are the playlist of an HLS video.
        parts: the segments and renditions of such videos, here and below.
        rules: the patterns of the `.ignore` files that a search has met on its way here.
        ignored: the files that those leave out.
        is_ignored: a search leaves out the whole folder, and so lists nothing in it.
        is_away: its server did not answer, so it may hold anything.
    """

    folder: Location
    files: list[str]
    folders: list[str]
    error: str = ""
    markers: list[str] = field(default_factory=list)
    streams: frozenset[str] = frozenset()
    parts: frozenset[Location] = frozenset()
    rules: tuple[Patterns, ...] = ()
    ignored: frozenset[str] = frozenset()
    is_ignored: bool = False
    is_away: bool = False

    def media(self) -> list[str]:
        """Return the finished videos and sounds, with one file a disc or stream, and no artwork."""
        names = [name for name in self._own() if is_media(name) or name in self.streams]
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
        return [name for name in self._own() if suffix_of(name) in IMAGES]

    def is_part(self, name: str) -> bool:
        """Whether a file belongs to an HLS video."""
        return bool(self.parts) and self.folder / name in self.parts

    def _own(self) -> list[str]:
        if not (self.ignored or self.parts):
            return self.files
        return [name for name in self.files if name not in self.ignored and not self.is_part(name)]


def is_clutter(name: str) -> bool:
    """Whether a file or a folder is hidden, or belongs to an operating system or a file server."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def list_folder(folder: Location) -> Listing:
    """List a folder, less its clutter."""
    if isinstance(folder, Address):
        return _list_remote(folder)
    listing = Listing(folder, [], [])
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name in MARKERS:
                    listing.markers.append(entry.name)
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
    return _with_streams(listing)


def _list_remote(folder: Address) -> Listing:
    try:
        folder = folder.listed(recursive=False)
        names = {name: state for name, state in folder.entries().items() if not is_clutter(name)}
        files, folders = [n for n in names if names[n]], [n for n in names if not names[n]]
        markers = [name for name in MARKERS if name in folder.entries()]
        near = [folder, *(folder / name for name in sorted(folders, key=natural_key))]
        fetch_ahead(one / name for one in near for name in filter(is_playlist, one.entries()))
        return _with_streams(Listing(folder, files, folders, markers=markers))
    except UnreachableError as error:
        return Listing(folder, [], [], str(error), is_away=error.may_pass)


def _with_streams(listing: Listing) -> Listing:
    """Find the playlists that are a video each. A rendition, or a second such list, is not."""
    names = sorted(filter(is_playlist, listing.files))
    found = {
        name: files for name in names if (files := named_files(listing.folder / name)) is not None
    }
    streams: set[str] = set()
    parts: set[Location] = set()
    for name in sorted(found, key=lambda name: -len(found[name])):
        # Several videos may begin with one trailer, or share a key.
        if listing.folder / name not in parts and not (found[name] and found[name] <= parts):
            streams.add(name)
        parts |= found[name]
    return (
        replace(listing, streams=frozenset(streams), parts=frozenset(parts)) if found else listing
    )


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


def absolute(path: Location) -> Location:
    """Return an absolute path that keeps a linked file's own name, as its sidecars do."""
    if ".." not in path.parts:
        return path.absolute()
    return path.resolve() if path.name == ".." else path.parent.resolve() / path.name


def is_within(path: Location, folder: Location) -> bool:
    return path.parts[: len(folder.parts)] == folder.parts


def exists(path: Location) -> bool:
    """Whether a path leads somewhere. Unlike `Path.exists`, it raises for no text at all."""
    if isinstance(path, Address):  # If its server is away, reading it will say so.
        return path.looked_up().state != MISSING
    return os.path.exists(path)  # noqa: PTH110
