"""What FFmpeg does not tell of an MPEG transport stream: its services, and what is scrambled."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator

import numpy as np

Peek = Callable[[int, int], bytes]
"""Returns so many bytes from a position in a file."""

_PACKET_BYTES = 188
_STRIDES = (188, 192, 204)  # Blu-ray adds a time to each packet, and some tuners a checksum.
_SYNC, _SYNCS_IN_A_ROW = 0x47, 5
_TABLE_BYTES = (1 << 16, 5_000_000)  # The second is as far as FFmpeg looks for tracks.
_PROGRAMME_MAP = 2
_BLOCKS, _BLOCK_BYTES = 16, 1 << 16


def other_services(peek: Peek, own: int, tracks: Collection[int]) -> set[int]:
    """Return the ids of the tracks that belong only to services without the track `own`."""
    for count in _TABLE_BYTES:
        services = list(_services(_packets(peek(0, count))))
        listed = set().union(*services)
        if listed.issuperset(tracks):
            break
    ours = set().union(*(service for service in services if own in service))
    return listed - ours if ours else set()


def scrambled_shares(peek: Peek, size: int) -> dict[int, float]:
    """Return the share of each track's packets that is scrambled, in blocks all over the file."""
    seen, scrambled = Counter[int](), Counter[int]()
    for position in range(0, size, max(_BLOCK_BYTES, size // _BLOCKS)):
        packets = _packets(peek(position, _BLOCK_BYTES))
        packets = packets[(packets[:, 3] & 0x10 > 0) & (packets[:, 1] & 0x80 == 0)]
        ids = _ids(packets)
        seen.update(ids.tolist())
        scrambled.update(ids[packets[:, 3] & 0x80 > 0].tolist())
    return {track: scrambled[track] / count for track, count in seen.items()}


def _packets(data: bytes) -> np.ndarray:
    """Return the whole packets among some bytes, (n, 188)."""
    values = np.frombuffer(data, np.uint8)
    for first in np.flatnonzero(values[:_BLOCK_BYTES] == _SYNC).tolist():
        for stride in _STRIDES:
            if data[first : first + stride * _SYNCS_IN_A_ROW : stride] == b"G" * _SYNCS_IN_A_ROW:
                rows = np.lib.stride_tricks.sliding_window_view(values, _PACKET_BYTES)
                packets = rows[first::stride]
                if (synced := packets[:, 0] == _SYNC).mean() > 0.5:
                    found: np.ndarray = packets[synced]
                    return found
    return np.zeros((0, _PACKET_BYTES), np.uint8)


def _ids(packets: np.ndarray) -> np.ndarray:
    ids: np.ndarray = (packets[:, 1].astype(int) & 0x1F) << 8 | packets[:, 2]
    return ids


def _services(packets: np.ndarray) -> Iterator[set[int]]:
    """Yield the ids of the tracks in each programme map."""
    ids = _ids(packets)
    for place in np.flatnonzero((packets[:, 1] & 0x40 > 0) & (packets[:, 3] & 0x80 == 0)):
        start = _payload(packets[place])
        table = start[1 + start[0] :] if start else b""
        if len(table) < 3 or table[0] != _PROGRAMME_MAP:
            continue
        end = _number(table, 1, 12) - 1  # Before its checksum.
        if end > len(table):
            rest = packets[place:][ids[place:] == ids[place]][1:7]
            table += b"".join(map(_payload, rest))
        tracks, at = set(), 12 + _number(table, 10, 12)
        while at + 5 <= min(end, len(table)):
            tracks.add(_number(table, at + 1, 13))
            at += 5 + _number(table, at + 3, 12)
        yield tracks


def _payload(packet: np.ndarray) -> bytes:
    data = packet.tobytes()
    return data[5 + data[4] if data[3] & 0x20 else 4 :]


def _number(data: bytes, at: int, bits: int) -> int:
    return int.from_bytes(data[at : at + 2]) & (1 << bits) - 1
