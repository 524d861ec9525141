"""Pieces of an HLS video, read as one file. FFmpeg never sees the playlist."""

from __future__ import annotations

import io
import os
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any

from vidgenre.remote import Address, Location, size_of
from vidgenre.store.playlists import Piece, is_playlist


class Joined(io.RawIOBase):
    """Pieces of files, one after another. Only those that are read are opened.

    Attributes:
        has_gaps: some of the pieces are missing or cut short.
    """

    def __init__(self, pieces: Iterable[Piece]) -> None:
        self._pieces = pieces = tuple(pieces)
        self._position = 0
        self._path: Location | None = None
        self._file: io.RawIOBase | None = None
        sizes = [_bytes_present(piece) for piece in pieces]
        self._starts = [0, *accumulate(sizes)]
        self.has_gaps = any(n < (one.size or 1) for n, one in zip(sizes, pieces, strict=True))

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_CUR: self._position, os.SEEK_END: self._starts[-1]}.get(
            whence, 0
        )
        if position < 0:
            raise OSError("a seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        view, done = memoryview(buffer), 0
        while done < len(view) and self._position < self._starts[-1]:
            index = bisect_right(self._starts, self._position) - 1
            file = self._opened(self._pieces[index].path)
            file.seek(self._pieces[index].start + self._position - self._starts[index])
            count = file.readinto(view[done : done + self._starts[index + 1] - self._position])
            if not count:
                break
            done, self._position = done + count, self._position + count
        return done

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()

    def _opened(self, path: Location) -> io.RawIOBase:
        if self._file is None or self._path != path:
            if self._file:
                self._file.close()
            self._path = path
            self._file = path.open() if isinstance(path, Address) else io.FileIO(path)
        return self._file


def is_hls(path: Location) -> bool:
    """Whether a file is named as a playlist and may be one. No other is ever followed."""
    if isinstance(path, Address) or not is_playlist(path.name):
        return is_playlist(path.name)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"#EXTM3U" in file.read(64)


def _bytes_present(piece: Piece) -> int:
    there = max(0, size_of(piece.path) - piece.start) if piece.path.is_file() else 0
    return there if piece.size is None else min(there, piece.size)
