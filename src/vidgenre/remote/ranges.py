"""A remote file that fetches only the blocks that are read, each once."""

from __future__ import annotations

import io
import os
import threading
from functools import lru_cache
from typing import IO, Any

from vidgenre.remote.address import Address
from vidgenre.remote.state import State

_BLOCK_BYTES = 32 << 10
# A file this small costs less to fetch whole than to ask for twice.
_WHOLE_BYTES = 1 << 20
# A request fetches from this share of the file, and up to that one while reading goes on.
_LEAST_SHARE, _MOST_SHARE = 1 / 1024, 1 / 256
_LEAST_BYTES, _MOST_BYTES = 64 << 10, 4 << 20
_KEPT_BYTES = 16 << 20
# Of a video's segment, often only the start is wanted.
_SEGMENT_SHARE, _SEGMENT_BYTES = 1 / 5, 4 << 20


class _Blocks:
    """The blocks of one file that were last fetched. A decode opens its file several times."""

    def __init__(self, size: int) -> None:
        self._size, self._turn = size, threading.Lock()
        self._kept: dict[int, bytes] = {}
        self._copy: IO[bytes] | None = None
        self._next = self._run = 0

    def block(self, address: Address, number: int, wanted: int) -> bytes:
        """Return a block, and fetch it with the `wanted` ones from it on if it is not kept."""
        with self._turn:
            if self._copy is None and number not in self._kept:
                self._fetch(address, number, wanted)
            if self._copy is None:
                return self._kept[number]
            self._copy.seek(number * _BLOCK_BYTES)
            return self._copy.read(_BLOCK_BYTES)

    def _fetch(self, address: Address, first: int, wanted: int) -> None:
        self._run = self._run + 1 if first == self._next else 0
        # Whoever has read on for long is reading it all, and is better served in large pieces.
        most = _MOST_BYTES if self._run > 16 else min(self._size * _MOST_SHARE, _MOST_BYTES)
        ahead = min(self._size * _LEAST_SHARE * 2 ** min(self._run, 12), most)
        is_segment = address.linked_from is not None and self._size <= _SEGMENT_BYTES
        if is_segment:
            ahead = self._size * _SEGMENT_SHARE
        count = max(wanted, int(max(ahead, _LEAST_BYTES)) // _BLOCK_BYTES)
        count = min(count, _MOST_BYTES // _BLOCK_BYTES)
        if self._size <= _WHOLE_BYTES and not is_segment:
            first, count = 0, _WHOLE_BYTES // _BLOCK_BYTES
        self._next = next((n for n in range(first + 1, first + count) if n in self._kept), 0)
        self._next = self._next or first + count
        start, end = first * _BLOCK_BYTES, min(self._next * _BLOCK_BYTES, self._size)
        data = address.ask("fetch", address.state, start, end)
        if not isinstance(data, bytes):  # The server gives no ranges, and has sent it all.
            self._copy = data
            return
        for number, at in enumerate(range(0, len(data), _BLOCK_BYTES), first):
            self._kept[number] = data[at : at + _BLOCK_BYTES]
        while len(self._kept) > _KEPT_BYTES // _BLOCK_BYTES:
            del self._kept[next(iter(self._kept))]


def _new_blocks(url: str, state: State) -> _Blocks:
    return _Blocks(state.size)


_of_large, _of_small = lru_cache(8)(_new_blocks), lru_cache(48)(_new_blocks)


class RemoteFile(io.RawIOBase):
    """Reads an address that has a state. It fails if the server has another file there by now."""

    def __init__(self, address: Address) -> None:
        state = address.status()
        self._address, self._size, self._position = address, state.size, 0
        is_dated = state.tag or state.modified_s
        kept = _of_small if state.size <= _SEGMENT_BYTES else _of_large
        self._blocks = (kept if is_dated else _new_blocks)(address.url, state)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + {os.SEEK_CUR: self._position, os.SEEK_END: self._size}.get(whence, 0)
        if position < 0:
            raise OSError("a seek before the start")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        view, start = memoryview(buffer).cast("B"), self._position
        end = min(start + len(view), self._size)
        while self._position < end:
            number, offset = divmod(self._position, _BLOCK_BYTES)
            block = self._blocks.block(self._address, number, -(-end // _BLOCK_BYTES) - number)
            piece, done = block[offset : offset + end - self._position], self._position - start
            view[done : done + len(piece)] = piece
            self._position += len(piece)
        return self._position - start

    def readall(self) -> bytes:
        return self.read(max(0, self._size - self._position)) or b""
