"""The thirty seconds of a video's sound that Whisper's encoder hears in one pass."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from vidgenre.extraction.extractors.extractor import Item, Reading
from vidgenre.networks import Checkpoint
from vidgenre.records import SAMPLE_RATE_HZ, Sample, SoundPlan

if TYPE_CHECKING:
    from vidgenre.networks.whisper import EncodedSound

PASS_S = 30.0


@dataclass(frozen=True)
class Excerpt:
    """Some seconds of one of a sample's windows."""

    window: int
    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


def overview(sample: Sample) -> tuple[Excerpt, ...]:
    """Take all of a short sound, and an equal share of each window of a long one."""
    lengths_s = [len(window) / SAMPLE_RATE_HZ for window in sample.windows]
    share = min(1.0, PASS_S / sum(lengths_s))
    return tuple(Excerpt(i, 0.0, length_s * share) for i, length_s in enumerate(lengths_s))


def hear(
    item: Item, model: Checkpoint, plan: SoundPlan, excerpts: Sequence[Excerpt]
) -> EncodedSound:
    """Encode excerpts end to end. The sound and the transcript share a pass over the same ones."""

    def encode() -> EncodedSound:
        windows = item.sample(Reading(sound=plan)).windows
        pieces = [
            windows[e.window][round(e.start_s * SAMPLE_RATE_HZ) : round(e.end_s * SAMPLE_RATE_HZ)]
            for e in excerpts
        ]
        return item.runtime.sounds(model).hear(np.concatenate(pieces))

    return item.shared((model, plan, *excerpts), encode)
