"""Noticing the damage that demuxers step over in silence."""

from __future__ import annotations

from typing import Any

_JUMP_S = 0.5
_LOST_BYTES = 16 * 1024


class HoleFinder:
    """Watches packets in file order for a place where both time and bytes go missing.

    Either alone is ordinary: recordings pause, and files hold padding and indexes.
    """

    def __init__(self, index: int, tick_s: float) -> None:
        """Follow the clock of the stream at `index`, whose unit of time is `tick_s`."""
        self._index, self._jump = index, _JUMP_S / (tick_s or 1)
        self._last: tuple[int, int] | None = None  # position, and the time that should follow
        self._bytes = 0

    def follows_a_hole(self, packet: Any) -> bool:
        """Take the next packet of any stream, and tell whether a hole lies before it."""
        found = False
        if packet.stream_index == self._index and packet.pts is not None:
            if packet.pos is not None:
                if self._last and packet.pts - self._last[1] > self._jump:
                    lost = packet.pos - self._last[0] - self._bytes
                    found = lost > max(_LOST_BYTES, self._bytes)
                self._bytes = 0
            position = self._last[0] if packet.pos is None and self._last else packet.pos
            self._last = position or 0, packet.pts + (packet.duration or 0)
        self._bytes += packet.size
        return found
