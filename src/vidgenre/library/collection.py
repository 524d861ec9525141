"""How a library spells its collection and the videos in it, so that both can move."""

from __future__ import annotations

import os
import re
import stat
from contextlib import suppress
from dataclasses import fields
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import platformdirs

from vidgenre.errors import MediaError
from vidgenre.inputs.kinds import is_file_name
from vidgenre.inputs.peertube import site_of
from vidgenre.library.facets import Facet
from vidgenre.library.signatures import Signatures
from vidgenre.media import fingerprint
from vidgenre.records import Example, Video
from vidgenre.remote import Address, Location, State, is_address, locate
from vidgenre.remote.state import MISSING
from vidgenre.store.files import digest
from vidgenre.store.playlists import is_playlist, named_files

Stored = dict[str, Any]
"""A video's fields as JSON, with its id and paths as seen from the collection's folder."""

_VIDEO_FIELDS = {field.name: field.default for field in fields(Video)}


class Collection:
    """An INPUT: a folder, a manifest, a site or one file. It need not be there at the moment.

    Attributes:
        typed: as the caller spelled it, which is how the ids of its files begin.
        source: spelled one way. A linked manifest stays where it is, as its paths start there.
        base: the folder that its paths start from.
        site: the PeerTube, or the part of one, that it is.
        facet: which of its libraries is meant, and where that is kept.
        signatures: what the library does not keep of its videos' addresses.
    """

    def __init__(
        self, typed: str | Location, state: str | Path | None = None, facet: str | None = None
    ) -> None:
        self.typed = path = locate(typed)
        self.site = site_of(path)
        if isinstance(path, Address):
            is_file = is_file_name(path.name)
            self.source: Location = Address(self.site.url) if self.site else path
        else:
            is_file = os.path.isfile(path)  # noqa: PTH113 (Path.is_file may raise)
            self.source = path.parent.resolve() / path.name if is_file else path.resolve()
        self.base = self.source.parent if is_file else self.source
        self.signatures = Signatures()
        self.facet = Facet.named(Path(state).absolute() if state else self.usual_folder(), facet)

    @property
    def name(self) -> str:
        return self.source.name or str(self.source)

    @property
    def has_rows(self) -> bool:
        """Whether it lists its videos in an order and with labels, as a folder does not."""
        return self.base != self.source or self.site is not None

    def usual_folder(self) -> Path:
        name = re.sub(r"[^\w.-]+", "-", self.name)[:40]
        data = platformdirs.user_data_path("vidgenre", appauthor=False)
        return data / "reviews" / f"{name}-{digest(str(self.source))[:12]}"

    def inside(self, path: Location | str) -> str:
        """Spell an absolute path from the collection's folder, if it lies below that."""
        if is_address(path):  # A web address stays whole: it has escapes, and perhaps a query.
            return str(path).removeprefix(f"{self.base}/" if str(path).startswith("s3") else "")
        return str(path).removeprefix(_prefix(self.base)).replace(os.sep, "/")

    def outside(self, path: str) -> Location:
        """Undo `inside`."""
        return Address(path) if is_address(path) else self.base / path

    def file(self, stored: Stored) -> Location | None:
        """Return where a stored video's media is."""
        return self._decoded(stored["path"], stored["id"]) if "path" in stored else None

    def content(self, video: Video, media: str = "") -> str:
        """Return what is equal for a video under any name; "" if its file cannot be read.

        `media` is its file's fingerprint, if that is at hand.
        """
        if video.path is None:
            files = [self.inside(path) for path in (*video.metadata, video.transcript) if path]
            media = digest(video.title, video.description, *video.tags, *files)
        elif not media:
            with suppress(MediaError):
                media = fingerprint(video.path)
        return f"{media} {video.start_s, video.end_s}" if media and video.is_part else media

    def stored(self, example: Example) -> Stored:
        """Return what to keep of a video that was read from `source`."""
        video = example.video
        stored = {
            name: self._encoded(value)
            for name, usual in _VIDEO_FIELDS.items()
            if (value := getattr(video, name)) != usual
        }
        if video.path and video.id == str(video.path) and self.source in (self.base, video.path):
            stored |= {"id": self.inside(video.path), "named_by_path": True}
        self.signatures.note(stored["id"], video)
        extras = {"fold": example.fold, "columns": dict(example.extra), "genres": example.genres}
        return stored | {name: value for name, value in extras.items() if value}

    def id(self, stored: Stored) -> str:
        """Return the id that `tag` would give."""
        if not stored.get("named_by_path") or is_address(stored["id"]):
            return str(stored["id"])
        folder = self.typed if self.base == self.source else self.typed.parent
        return str(folder / stored["id"])

    def video(self, stored: Stored) -> Video:
        names = (name for name in _VIDEO_FIELDS if name in stored)
        values = {name: self._decoded(stored[name], stored["id"]) for name in names}
        values["id"] = self.id(stored)
        return Video(**values)

    def _encoded(self, value: Any) -> Any:
        if isinstance(value, tuple) and isinstance(value[0], Location):
            return [self._encoded(each) for each in value]
        if isinstance(value, Address):
            # With its state, a remote video's features are found without asking its server.
            state = value.state if file_state(value) else None
            return {"path": self.inside(value), "state": state, "signed": value.is_signed}
        return {"path": self.inside(value)} if isinstance(value, Path) else value

    def _decoded(self, value: Any, id: str) -> Any:
        if isinstance(value, list | tuple):
            return tuple(self._decoded(each, id) for each in value)
        if not isinstance(value, dict):
            return value
        if isinstance(file := self.outside(value["path"]), Path):
            return file
        renew = partial(self.signatures.find, id, file.url) if value.get("signed") else None
        return Address(file.url, State(*value["state"]) if value.get("state") else None, "", renew)


@lru_cache(8)
def _prefix(folder: Location) -> str:
    return str(folder).rstrip(os.sep) + os.sep


def file_state(path: Location | None) -> list[Any]:
    """Return a file's size, time of writing, time of change and inode; nothing if it is not there.

    Programs can set the time of writing, but not that of the change. A folder of stills and an
    HLS video have their files' states in place of a size. A remote file has its last known state.
    """
    if isinstance(path, Address):
        state = path.state or MISSING
        known = [state.size, state.tag, state.modified_s * 10**9, state.tag]
        return [] if state == MISSING or state.problem else known
    try:
        if path is None:
            return []
        status = path.stat()
        size: object = status.st_size
        if stat.S_ISDIR(status.st_mode):
            stills = (each for each in sorted(path.iterdir()) if not each.is_dir())
            size = digest(*(str(file_state(each)[:3]) for each in stills))
        elif is_playlist(path.name) and (parts := named_files(path)):
            segments = sorted((one for one in parts if not is_playlist(one.name)), key=str)
            size = digest(str(size), *(str(file_state(one)[:3]) for one in segments))
        return [size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    except (OSError, ValueError):
        return []


def storable(text: str) -> str:
    """Escape the bytes of a file's name that are not UTF-8, which SQLite's text cannot hold."""
    return text.encode(errors="backslashreplace").decode()
