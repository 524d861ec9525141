"""The categories in videos' sidecars, such as yt-dlp's `.info.json`, as labels."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from vidgenre.errors import InputError
from vidgenre.inputs.metadata import read_sidecar_genres
from vidgenre.library import videos
from vidgenre.library.database import Connection
from vidgenre.library.entries import Names
from vidgenre.library.genres import Vocabulary


def categories(connection: Connection, numbers: Sequence[int], *, new: bool) -> dict[int, Names]:
    """Return the categories of those videos that have any; unless `new`, the library's only."""
    vocabulary, found = Vocabulary(connection), {}
    for number, video in zip(numbers, videos.as_videos(connection, numbers), strict=True):
        names: list[str] = []
        for sidecar in video.metadata:
            with suppress(InputError, OSError):  # The sync has reported it.
                names += read_sidecar_genres(sidecar)
        if names := [name for name in names if new or _is_known(vocabulary, name)]:
            found[number] = tuple(names)
    return found


def _is_known(vocabulary: Vocabulary, name: str) -> bool:
    try:
        return bool(vocabulary.shown_as(name))
    except InputError:  # It could mean several genres.
        return False
