"""Which packets to decode for equidistant frames. Reading packets is cheap; decoding is not."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from vidgenre.media.container import Container
from vidgenre.media.survey import Extent
from vidgenre.records import FramePlan

_HELD_BYTES = 32 * 1024 * 1024
_HELD_PACKETS = 1000
_REORDER_PACKETS = 16
_EPSILON_S = 1e-4


@dataclass(slots=True)
class Step:
    """A packet to decode: is its picture `wanted`, and does decoding start `afresh` with it?"""

    packet: Any
    time_s: float
    wanted: bool = False
    afresh: bool = False


def choose(
    media: Container, extent: Extent, plan: FramePlan, lead_s: float = 0.0
) -> Iterator[Step | None]:
    """Yield, in decoding order, the wanted packets and those that they depend on.

    None comes before each seek, which would discard the frames still inside the decoder.
    With `lead_s`, decoding starts from a key frame at least that long before each target.
    """
    chooser = _Chooser(media, extent.start_s, lead_s)
    spacing_s = extent.length_s / plan.count
    take_all = 0 < extent.packets <= plan.count
    for place in range(plan.count):
        if take_all:
            yield from chooser.aim(extent.start_s, 0.0)
        else:
            yield from chooser.aim(
                extent.start_s + (place + 0.5) * spacing_s, plan.slack * spacing_s
            )
    yield from chooser.release()


class _Chooser:
    """Holds packets back until it is known which of them some target needs."""

    def __init__(self, media: Container, first_s: float, lead_s: float) -> None:
        self._media, self._first_s, self._lead_s = media, first_s, lead_s
        self._last_key_s = math.inf
        self._packets: Iterator[Any] | None = None
        self._held: list[Step] = []
        self._held_bytes = 0
        self._read_s = -math.inf  # Every packet still unread is shown after this.
        self._taken_s = first_s - _EPSILON_S

    def aim(self, target_s: float, slack_s: float) -> Iterator[Step | None]:
        """Mark one more frame as wanted; yield the steps that are settled on the way."""
        media, from_s = self._media, max(target_s - self._lead_s, self._first_s)
        if self._lead_s:
            self._last_key_s, slack_s = from_s + _EPSILON_S, 0.0
        if self._packets is None or media.worth_seeking(media.video, self._read_s, from_s):
            yield from self.release()
            yield None
            self._packets = media.from_time(media.video, from_s, self._first_s)
            self._read_s = -math.inf
            if self._read() and (key := self._key_near(target_s, slack_s / 2)):
                self._take(key)
                return
        while self._read_s <= max(target_s, self._taken_s) + _EPSILON_S and (step := self._read()):
            if step.packet.is_keyframe and step.time_s <= target_s and self._is_new(step):
                yield from self.release(keep=1)
            elif self._is_full():
                yield from self._spill()
        step = self._best_key(target_s, slack_s) or self._shown_at(target_s)
        if step:
            self._take(step)

    def _take(self, step: Step) -> None:
        step.wanted, self._taken_s = True, step.time_s + _EPSILON_S

    def _is_new(self, step: Step) -> bool:
        return step.time_s > self._taken_s and not step.packet.is_discard

    def _is_full(self) -> bool:
        many = len(self._held) > _HELD_PACKETS or self._held_bytes > _HELD_BYTES
        return many and len(self._held) > 2 * _REORDER_PACKETS

    def _read(self) -> Step | None:
        packet = next((p for p in self._packets or () if p.pts is not None), None)
        if packet is None:
            return None
        step = Step(packet, self._media.seconds(packet))
        if step.time_s > self._last_key_s:
            packet.is_keyframe = False
        if packet.dts is not None:
            self._read_s = packet.dts * self._media.ticks_s[packet.stream_index]
        self._held.append(step)
        self._held_bytes += packet.size
        return step

    def _key_near(self, target_s: float, slack_s: float) -> Step | None:
        # Strictly inside the slack: this leaves out the very first frame, which is often black.
        keys = (
            step
            for step in self._held
            if abs(step.time_s - target_s) < slack_s - _EPSILON_S
            and step.packet.is_keyframe
            and self._is_new(step)
        )
        return min(keys, key=lambda step: abs(step.time_s - target_s), default=None)

    def _best_key(self, target_s: float, slack_s: float) -> Step | None:
        key = self._key_near(target_s, slack_s)
        reach_s = abs(key.time_s - target_s) if key else slack_s
        while self._read_s < target_s + reach_s and not self._is_full() and (step := self._read()):
            if step.packet.is_keyframe:
                break
        return self._key_near(target_s, slack_s)

    def _shown_at(self, target_s: float) -> Step | None:
        """Return the frame on screen at `target_s` or, if that one is taken, the next."""
        steps = sorted(filter(self._is_new, self._held), key=lambda step: step.time_s)
        begun = [step for step in steps if step.time_s <= target_s + _EPSILON_S]
        return begun[-1] if begun else next(iter(steps), None)

    def release(self, keep: int = 0) -> Iterator[Step]:
        """Yield what the wanted frames need of all but the last `keep` packets; drop the rest."""
        steps = self._detach(keep)
        sent = 0
        for place, step in enumerate(steps):
            if step.wanted:
                yield from _run_up(steps[sent : place + 1], follows=sent > 0)
                sent = place + 1

    def _spill(self) -> Iterator[Step]:
        """Decode on through a stretch without key frames that is too long to hold."""
        steps = self._detach(_REORDER_PACKETS)
        steps[0].afresh = steps[0].packet.is_keyframe
        return iter(steps)

    def _detach(self, keep: int) -> list[Step]:
        cut = len(self._held) - keep
        steps, self._held = self._held[:cut], self._held[cut:]
        self._held_bytes = sum(step.packet.size for step in self._held)
        return steps


def _run_up(steps: list[Step], *, follows: bool) -> list[Step]:
    """Return the end of `steps` that decodes the last one: from its key frame, if that is here.

    `follows` says that the packet before `steps` has been decoded.
    """
    for place in reversed(range(len(steps))):
        key = steps[place]
        if key.packet.is_keyframe and key.time_s <= steps[-1].time_s:
            if place == 0 and follows:  # Frames shown before this key may need the earlier ones.
                break
            key.afresh = True
            return steps[place:]
    return steps
