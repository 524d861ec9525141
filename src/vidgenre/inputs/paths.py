"""From a path as a manifest spells it to the file that it means."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from vidgenre.inputs.folders import Listing, absolute, exists, fold, list_folder
from vidgenre.inputs.kinds import KNOWN, suffix_of
from vidgenre.inputs.sidecars import Sidecars
from vidgenre.inputs.text import CONTROLS
from vidgenre.store.playlists import is_playlist

_WINDOWS_ROOT = re.compile(r"/?[A-Za-z]:/|//")
_MAX_PATH = 4096


class Locator:
    """Finds files relative to one folder. It lists no folder twice."""

    def __init__(self, base: Path) -> None:
        self._base = absolute(base)
        self._listings: dict[Path, Listing] = {}
        self._spellings: dict[Path, dict[str, list[str]]] = {}
        self._sidecars: dict[Path, Sidecars] = {}
        self._moved: dict[Path, str] = {}

    def find(self, typed: str) -> Path:
        """Return the absolute path of the file meant, or else the path as typed."""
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
            found = self._by_tail(text)
        return absolute(found) if found else path

    def sidecars(self, folder: Path) -> Sidecars:
        """Return the sidecars of a folder's videos."""
        if folder not in self._sidecars:
            self._sidecars[folder] = Sidecars(self.listing(folder), self.listing)
        return self._sidecars[folder]

    def names_of(self, video: Path) -> list[Path]:
        """Return a video's file and then, if it is an HLS video alone in its folder, that folder.

        Either of the two may be given, and sidecars may be named for either.
        """
        if is_playlist(video.name):
            folder = video.parent
        elif suffix_of(video.name) not in KNOWN and os.path.isdir(video):  # noqa: PTH112
            folder = video
        else:
            return [video]
        match self.listing(folder).media():
            case [name] if is_playlist(name) and video in (folder, folder / name):
                return [folder / name, folder]
        return [video]

    def listing(self, folder: Path) -> Listing:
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

    def _spellings_in(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._spellings:
            listing = self.listing(folder)
            self._spellings[folder] = defaultdict(list)
            for name in listing.files + listing.folders:
                self._spellings[folder][fold(name)].append(name)
        return self._spellings[folder]

    def _by_tail(self, text: str) -> Path | None:
        """Find a file that was moved here with its manifest, by the longest end of its path."""
        parts = [part for part in text.split("/") if part]
        for start in range(1, len(parts)):
            if found := self._respelled(self._base.joinpath(*parts[start:])):
                # D:/news/1.mp4 and D:/sport/1.mp4 cannot both be the 1.mp4 that is here.
                return found if self._moved.setdefault(found, fold(text)) == fold(text) else None
        return None
