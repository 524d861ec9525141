"""The repair of packet times, where a stream has none or they jump."""

from __future__ import annotations

from typing import Any

_JUMP_BACK_S = 0.5
_JUMP_AHEAD_S = 60.0
_USUAL_FPS = 25


class Clock:
    """Restamps one stream's packets, read in order, so that time runs on without a jump."""

    def __init__(self, stream: Any) -> None:
        ticks_a_second = float(1 / stream.time_base)
        rate = stream.guessed_rate if stream.type == "video" else None
        self._step = max(1, round(ticks_a_second / (rate or _USUAL_FPS)))
        self._steps = (-_JUMP_BACK_S * ticks_a_second, _JUMP_AHEAD_S * ticks_a_second)
        self._sparse = stream.type not in ("video", "audio")
        self._offset = 0
        self._last: int | None = None
        self._next = 0

    def steady(self, packet: Any) -> Any:
        """Return `packet`, its times moved to follow those of the one before."""
        if self._sparse:
            return packet
        if packet.pts is None:
            packet.pts = packet.dts = self._next - self._offset
        stamp = packet.pts if packet.dts is None else packet.dts
        back, ahead = self._steps
        if self._last is not None and not back <= stamp + self._offset - self._last <= ahead:
            self._offset = self._next - stamp
        packet.pts += self._offset
        packet.dts = self._last = stamp + self._offset
        self._next = packet.dts + (packet.duration or self._step)
        return packet
