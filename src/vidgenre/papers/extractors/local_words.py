"""The papers' bags of words: a histogram for each frame or segment of sound."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from vidgenre.descriptors import (
    Codebook,
    WordEncoder,
    describe_frame,
    describe_sound,
    require_opencv,
)
from vidgenre.errors import InputError
from vidgenre.extraction.extractors.extractor import Extractor, Item, MediaExtractor, Reading
from vidgenre.features import Features
from vidgenre.networks import Runtime
from vidgenre.records import FramePlan, Sample, SoundPlan
from vidgenre.store.files import digest

Plan = FramePlan | SoundPlan


@dataclass(frozen=True)
class LocalWords(MediaExtractor):
    """A part for each frame or segment that has a patch; `indices` says which those are.

    `histograms` is float16 (parts, words). Its rows have a mean of 1, not a sum of 1, which
    keeps them clear of float16's coarse small numbers.

    Attributes:
        channel: one of the papers' eight, such as `dense8-sift`.
        codebook: None until one is fitted.
    """

    uses_number_format: ClassVar[bool] = True

    channel: str
    plan: Plan
    sigma_scale: float
    codebook: Codebook | None = None

    @cached_property
    def identity(self) -> str:
        codebook = self.codebook.checksum if self.codebook else ""
        settings = (self.version, self.channel, self.plan, self.sigma_scale, codebook)
        return digest(type(self).__name__, repr(settings))

    def reading(self) -> Reading:
        return reading_of(self.plan)

    def extract(self, item: Item) -> Features:
        """Encode every missing channel in one pass, since they share each frame's gradients."""
        done: dict[LocalWords, Features] = item.shared((LocalWords, self.plan), dict)
        if self not in done:
            alike = (e for e in item.pending() if isinstance(e, LocalWords) and e.plan == self.plan)
            done |= _encode(item, list(dict.fromkeys([self, *alike])))
        return done.pop(self)


@dataclass(frozen=True)
class MeanWords(Extractor):
    """One part: the mean of a video's histograms, which is all that has to stay in memory."""

    words: LocalWords

    @cached_property
    def identity(self) -> str:
        return digest(type(self).__name__, self.words.identity)

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.words,)

    def extract(self, item: Item) -> Features:
        if not (found := item.features(self.words)):
            return Features()
        rows = found.arrays["histograms"]
        return Features({"histograms": rows.mean(0, np.float32, keepdims=True)})


def scaled(histograms: np.ndarray, square_root: bool, norm: int = 2) -> np.ndarray:
    """Return float32 rows of length 1 in the L1 or L2 norm, after any square root."""
    rows = histograms.astype(np.float32)
    if square_root:
        np.sqrt(rows, out=rows)
    rows /= np.linalg.norm(rows, norm, axis=1, keepdims=True)
    return rows


def device_of(runtime: Runtime) -> str:
    """Return where to compute. Apple's GPU allows one calling thread, which the networks have."""
    device = runtime.activate().device
    return "cpu" if device == "mps" else device


def reading_of(plan: Plan) -> Reading:
    return Reading(frames=plan) if isinstance(plan, FramePlan) else Reading(sound=plan)


def described(
    item: Item, sample: Sample, plan: Plan, channels: Collection[str]
) -> Iterator[dict[str, np.ndarray]]:
    """Yield the descriptors of one frame or segment at a time: all of them would fill a GB."""
    require_opencv().setNumThreads(item.runtime.threads)
    if isinstance(plan, FramePlan):
        return (describe_frame(frame, channels) for frame in sample.frames)
    return (describe_sound(window, channels) for window in sample.windows)


def _encode(item: Item, extractors: Sequence[LocalWords]) -> dict[LocalWords, Features]:
    plan = extractors[0].plan
    sample = item.sample(reading_of(plan))
    rows: dict[LocalWords, dict[int, np.ndarray]] = {extractor: {} for extractor in extractors}
    for index, found in enumerate(described(item, sample, plan, {e.channel for e in extractors})):
        device = device_of(item.runtime)
        for extractor in extractors:
            if len(descriptors := found[extractor.channel]):
                histogram = _encoder(extractor, device, item.runtime.number_format).histogram(
                    descriptors
                )
                rows[extractor][index] = (histogram * len(histogram)).astype(np.float16)
    times_s = sample.frame_times_s if isinstance(plan, FramePlan) else sample.window_starts_s
    return {extractor: _features(own, times_s) for extractor, own in rows.items()}


def _features(rows: dict[int, np.ndarray], times_s: Sequence[float] | None) -> Features:
    if not rows:
        return Features()
    return Features(
        {"histograms": np.array(list(rows.values())), "indices": np.array(list(rows), np.int16)},
        times_s=tuple(round(times_s[index], 2) if times_s else None for index in rows),
    )


@lru_cache(maxsize=16)
def _encoder(extractor: LocalWords, device: str, number_format: str) -> WordEncoder:
    """Keep an encoder for each number format, which the encoder finds for itself."""
    if extractor.codebook is None:
        raise InputError(
            f"{extractor.channel} has no codebook yet. Train a model with `vidgenre train`, and "
            "give it with --model."
        )
    return WordEncoder(extractor.codebook, extractor.sigma_scale, device)
