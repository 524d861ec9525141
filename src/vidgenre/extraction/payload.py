"""What travels to a worker with a video, so that the two machines need share no folder."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidgenre.extraction.extractors.extractor import with_upstream
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.extraction.item import VideoItem
from vidgenre.extraction.plan import Plan
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.networks import Runtime
from vidgenre.records import Video
from vidgenre.remote import Location
from vidgenre.store.feature_cache import Cache, from_bytes, to_bytes

_MOST_FILE_BYTES = 64 << 20


@dataclass(frozen=True)
class MemoryCache(Cache):
    """Entries in memory. One that it lacks is copied from the cache `behind` it, if any."""

    root: Path = Path()
    entries: dict[str, bytes] = field(default_factory=dict)
    behind: Cache | None = None

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    def get(self, key: str) -> Features | None:
        if key in self.entries:
            return from_bytes(self.entries[key])
        if self.behind and (found := self.behind.get(key)) is not None:
            self.put(key, found)
            return found
        return None

    def put(self, key: str, features: Features) -> None:
        self.entries[key] = to_bytes(features)


@dataclass(frozen=True, repr=False)  # Dask logs the arguments of a task that fails.
class Payload:
    """A video, the cache entries that it has already, and its local transcript and sidecars."""

    video: Video
    entries: dict[str, bytes]
    files: dict[Path, bytes]

    @classmethod
    def pack(cls, video: Video, plan: Plan, cache: Cache, runtime: Runtime) -> Payload:
        """Gather the entries in `runtime`'s number format, by trying each extractor on `cache`."""
        copied, files = MemoryCache(behind=cache), {}
        # Whatever is missing or goes wrong here is left for the worker to compute or report.
        with suppress(Exception):
            item = VideoItem(video, plan.extractors, copied, Decoder(0), runtime, lambda: False)
            for extractor in with_upstream([UploaderText(), *plan.first_look, *plan]):
                with suppress(Exception):
                    item.features(extractor)
        for path in (video.transcript, *video.metadata):
            if isinstance(path, Path):
                with suppress(OSError):
                    if path.is_file() and path.stat().st_size <= _MOST_FILE_BYTES:
                        files[path] = path.read_bytes()
        return cls(video, copied.entries, files)

    @contextmanager
    def unpacked(self, scratch: str) -> Iterator[Video]:
        """Yield the video with copies of its files, which last as long as the block."""
        with tempfile.TemporaryDirectory(dir=scratch) as folder:

            def copy(file: Location) -> Location:
                if not isinstance(file, Path):
                    return file
                path = Path(tempfile.mkdtemp(dir=folder), file.name)
                if file in self.files:
                    path.write_bytes(self.files[file])
                return path

            yield replace(
                self.video,
                transcript=self.video.transcript and copy(self.video.transcript),
                metadata=tuple(map(copy, self.video.metadata)),
            )
