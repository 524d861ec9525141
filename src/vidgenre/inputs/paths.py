"""From a path as a manifest spells it to the file that it means."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from vidgenre.inputs.folders import Listing, absolute, exists, fold, list_folder
from vidgenre.inputs.kinds import KNOWN, suffix_of
from vidgenre.inputs.sidecars import Sidecars
from vidgenre.inputs.text import CONTROLS
from vidgenre.remote import Address, Location, State, is_address, together
from vidgenre.store.playlists import is_playlist

_WINDOWS_ROOT = re.compile(r"/?[A-Za-z]:/|//")
_MAX_PATH = 4096


class Locator:
    """Finds files relative to one folder. It lists no folder twice."""

    def __init__(self, base: Location) -> None:
        self._base = absolute(base)
        self._listings: dict[Location, Listing] = {}
        self._spellings: dict[Location, dict[str, list[str]]] = {}
        self._sidecars: dict[Location, Sidecars] = {}
        self._moved: dict[Location, str] = {}

    def find(self, typed: str) -> Location:
        """Return the absolute path of the file meant, or else the path as typed."""
        if is_address(text := typed.strip().strip('"<>')):
            return Address(text)
        if isinstance(self._base, Address):  # A remote manifest can name no local file.
            return self._base / posixpath.normpath(typed.replace("\\", "/"))
        literal = self._base / typed
        if exists(literal):
            return absolute(literal)
        if len(typed) > _MAX_PATH or CONTROLS.search(typed):
            return literal
        text = typed.strip('"').replace("\\", "/")
        if text.lower().startswith("file://"):
            text = unquote(text[len("file://") :])
        path = self._base / os.path.expanduser(text)  # noqa: PTH111
        found = self._respelled(path)
        if found is None and _WINDOWS_ROOT.match(text):
            found = self._by_tail(self._base, text)
        return absolute(found) if found else path

    def sidecars(self, folder: Location) -> Sidecars:
        """Return the sidecars of a folder's videos."""
        if folder not in self._sidecars:
            self._sidecars[folder] = Sidecars(self.listing(folder), self.listing)
        return self._sidecars[folder]

    def names_of(self, video: Location) -> list[Location]:
        """Return a video's file and then, if it is an HLS video alone in its folder, that folder.

        Either of the two may be given, and sidecars may be named for either.
        """
        if is_playlist(video.name):
            folder = video.parent
        elif suffix_of(video.name) not in KNOWN and _is_local_folder(video):
            folder = video
        else:
            return [video]
        match self.listing(folder).media():
            case [name] if is_playlist(name) and video in (folder, folder / name):
                return [folder / name, folder]
        return [video]

    def list_together(self, files: Iterable[Location | None]) -> None:
        """List the folders of those files that are in object storage, several at a time."""
        folders = {one.parent for one in files if isinstance(one, Address) and one.is_s3}
        unlisted: list[Location] = [folder for folder in folders if folder not in self._listings]
        self._listings |= zip(unlisted, together(list_folder, unlisted), strict=True)

    def as_listed(self, file: Location) -> Location:
        """Give a file in object storage the state that its folder's listing has for it."""
        if not (isinstance(file, Address) and file.is_s3) or file.state:
            return file
        listing = self.listing(file.parent)
        if listing.is_away:  # Without its sidecars, it would pass for a changed video.
            return file.with_state(State(problem=listing.error))
        return file if listing.error else listing.folder / file.name

    def listing(self, folder: Location) -> Listing:
        """Return what a folder holds. The files of one that cannot be listed may still be read."""
        if folder not in self._listings:
            self._listings[folder] = list_folder(folder)
        return self._listings[folder]

    def _respelled(self, path: Path) -> Path | None:
        """Find the one file whose path differs at most in case or Unicode form."""
        found = Path(path.anchor)
        for part in path.parts[1:]:
            if not exists(found / part):
                names = self._spellings_in(found).get(fold(part), [])
                if len(names) != 1:
                    return None
                part = names[0]
            found /= part
        return found

    def _spellings_in(self, folder: Location) -> dict[str, list[str]]:
        if folder not in self._spellings:
            listing = self.listing(folder)
            self._spellings[folder] = defaultdict(list)
            for name in listing.files + listing.folders:
                self._spellings[folder][fold(name)].append(name)
        return self._spellings[folder]

    def _by_tail(self, base: Path, text: str) -> Path | None:
        """Find a file that was moved here with its manifest, by the longest end of its path."""
        parts = [part for part in text.split("/") if part]
        for start in range(1, len(parts)):
            if found := self._respelled(base.joinpath(*parts[start:])):
                # D:/news/1.mp4 and D:/sport/1.mp4 cannot both be the 1.mp4 that is here.
                return found if self._moved.setdefault(found, fold(text)) == fold(text) else None
        return None


def _is_local_folder(path: Location) -> bool:
    return isinstance(path, Path) and os.path.isdir(path)  # noqa: PTH112 (Path.is_dir may raise)
