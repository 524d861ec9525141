"""The collection's videos under lasting names, and the folder that keeps their review."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from vidgenre.errors import InputError, SetupError
from vidgenre.inputs import read_videos
from vidgenre.records import Example, Video
from vidgenre.service.review.store import Store
from vidgenre.service.scratch import try_lock
from vidgenre.store.files import digest

# JavaScript's numbers are exact up to 2**53.
NUMBER_BITS = 52


@dataclass(frozen=True, slots=True)
class Entry:
    """A video of the collection.

    Attributes:
        number: its name for clients. It tells nothing, and no other collection has it, so a page
            left open from another run cannot label the wrong video.
        key: its name in the store, the same from any working directory and in any row.
    """

    number: int
    key: str
    example: Example


Catalogue = dict[int, Entry]
"""By number, in the collection's own order."""


def read_catalogue(source: Path) -> Catalogue:
    """Read a media file, a folder or a manifest, given by its absolute path."""
    base, catalogue = _base(source), Catalogue()
    place = os.path.join(base, "")  # noqa: PTH118 (for the final separator)
    for example in read_videos([source]):
        key = _key(example.video, place)
        if _number(place, key) in catalogue:  # One file or text in several rows.
            key += f"\n{example.video.id}"
        number = _number(place, key)
        catalogue[number] = Entry(number, key, example)
    return catalogue


def usual_folder(source: Path) -> Path:
    name = re.sub(r"[^\w.-]+", "-", source.name)[:40]
    data = platformdirs.user_data_path("vidgenre", appauthor=False)
    return data / "reviews" / f"{name}-{digest(str(source))[:12]}"


@contextmanager
def opened_store(folder: Path, source: Path) -> Iterator[Store]:
    """Open a collection's store, which no other server may have open."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "labels.lock").open("ab")
    except OSError as error:
        raise SetupError(
            f"Cannot keep labels in {folder}: {error.strerror}. Choose another --state."
        ) from error
    with lock:
        if not try_lock(lock):
            raise SetupError(f"Another `vidgenre serve` is using {folder}. Use it, or stop it.")
        with closing(Store(folder / "labels.sqlite")) as store:
            # Keys are relative, so that a collection can move; but another's could match them.
            earlier, base = store.note("base"), _base(source)
            if earlier and Path(earlier).exists() and not base.samefile(earlier):
                raise InputError(
                    f"{folder} holds the labels of the collection in {earlier}. "
                    "Give each collection its own --state."
                )
            store.set_note("base", str(base))
            yield store


def _base(source: Path) -> Path:
    return source if source.is_dir() else source.parent


def _key(video: Video, place: str) -> str:
    def inside(path: Path) -> str:
        return str(path).removeprefix(place).replace(os.sep, "/")

    if video.path:
        key = f"file:{inside(video.path)}"
    elif not video.id.isdigit():
        key = f"id:{video.id}"
    else:  # A number may be the row's, which changes when rows are added or sorted.
        files = [inside(path) for path in (*video.metadata, video.transcript) if path]
        key = f"text:{digest(video.title, video.description, *video.tags, *files)}"
    return key.encode(errors="backslashreplace").decode()


def _number(place: str, key: str) -> int:
    return int(digest(place, key)[: NUMBER_BITS // 4], 16)
