"""The feature cache: one file an entry, written and then renamed, so it needs no locks."""

from __future__ import annotations

import json
import os
import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import platformdirs
import safetensors.numpy

from vidgenre.errors import SetupError
from vidgenre.features import Features
from vidgenre.store.files import write_whole

_ENTRY = re.compile(r"[0-9a-f]{32}\.features")
_DRAFT = re.compile(r"\.[0-9a-f]{32}\.tmp")
_ABANDONED_AFTER_S = 3600
_USE_NOTED_EVERY_S = 60
_REST = "json"


@dataclass(frozen=True)
class Usage:
    """A count of entries and their bytes."""

    entries: int = 0
    bytes: int = 0


@dataclass(frozen=True)
class Cache:
    """Features by key, under the folder `root`."""

    root: Path

    @classmethod
    def of_videos(cls, folder: Path | str | None = None) -> Cache:
        """Return the cache in `folder`, else in `VIDGENRE_CACHE`, else the user's own."""
        folder = folder or os.environ.get("VIDGENRE_CACHE") or _user_folder() / "features"
        return cls(Path(folder).expanduser().absolute())

    @classmethod
    def of_phrases(cls) -> Cache:
        """Return the user's cache of embedded genre descriptions and concept names."""
        return cls(_user_folder() / "phrases")

    def __contains__(self, key: str) -> bool:
        return os.path.exists(self._path(key))  # noqa: PTH110 (Path.exists raises if forbidden)

    def get(self, key: str) -> Features | None:
        """Return an entry, or None if it is absent or damaged."""
        path = self._path(key)
        try:
            with path.open("rb", buffering=0) as file:
                used_s, data = os.fstat(file.fileno()).st_mtime, file.readall()
        except OSError:
            return None
        checksum, body = data[:4], data[4:]
        if checksum != _checksum(key, body):
            return None
        if time.time() - used_s > _USE_NOTED_EVERY_S:
            with suppress(OSError):
                os.utime(path)  # Pruning goes by last use.
        return from_bytes(body)

    def put(self, key: str, features: Features) -> None:
        body, path = to_bytes(features), self._path(key)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # The checksum catches what a power cut leaves, so we need not wait for the disk.
            write_whole(path, _checksum(key, body) + body, durable=False)
        except OSError as error:
            raise SetupError(
                f"Cannot write to the cache {self.root}: {error.strerror}. Make room or choose "
                "another folder, and run the same command again; finished videos are kept."
            ) from error

    def usage(self) -> Usage:
        sizes = [status.st_size for _, status in self._files(_ENTRY)]
        return Usage(len(sizes), sum(sizes))

    def prune(self, *, keep_bytes: float = np.inf, unused_days: float = np.inf) -> Usage:
        """Remove the entries unused for so long, then the least recently used down to a size."""
        now = time.time()
        for path, status in self._files(_DRAFT):
            if now - status.st_mtime > _ABANDONED_AFTER_S:
                self._delete(path)
        seen_bytes, removed = 0, []
        for path, status in sorted(self._files(_ENTRY), key=lambda entry: -entry[1].st_mtime):
            seen_bytes += status.st_size
            if seen_bytes > keep_bytes or now - status.st_mtime > unused_days * 86_400:
                self._delete(path)
                removed.append(status.st_size)
        return Usage(len(removed), sum(removed))

    def _path(self, key: str) -> Path:
        return self.root / f"{key[:2]}/{key}.features"

    def _delete(self, path: Path) -> None:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise SetupError(
                f"Cannot remove {path}: {error.strerror}. Check the permissions of {self.root}."
            ) from error

    def _files(self, name: re.Pattern[str]) -> Iterator[tuple[Path, os.stat_result]]:
        """List only files that we wrote: the user may keep others in the same folder."""
        for path in self.root.glob("[0-9a-f][0-9a-f]/*"):
            if name.fullmatch(path.name):
                with suppress(FileNotFoundError):
                    yield path, path.stat()


def to_bytes(features: Features) -> bytes:
    rest = json.dumps([features.texts, features.times_s, features.notes]).encode()
    arrays = {name: np.ascontiguousarray(array) for name, array in features.arrays.items()}
    return safetensors.numpy.save({**arrays, _REST: np.frombuffer(rest, np.uint8)})


def from_bytes(data: bytes) -> Features:
    arrays = safetensors.numpy.load(data)
    texts, times_s, notes = json.loads(arrays.pop(_REST).tobytes())
    return Features(arrays, tuple(texts), tuple(times_s), notes)


def _user_folder() -> Path:
    """Return the user's own folder, closed to other users: it holds transcripts and titles."""
    folder = platformdirs.user_cache_path("vidgenre", appauthor=False)
    with suppress(OSError):  # A home that is read-only can still be read from.
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    return folder


def _checksum(key: str, body: bytes) -> bytes:
    return zlib.crc32(body, zlib.crc32(key.encode())).to_bytes(4, "little")
