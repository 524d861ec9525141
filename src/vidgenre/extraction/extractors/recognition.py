"""Speech recognition on a bounded amount of detected speech, spread over the video."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.listening import PASS_S, Excerpt, hear, overview
from vidgenre.features import Features
from vidgenre.networks import Checkpoint
from vidgenre.records import SoundPlan

# Whisper invents words over music and noise, and on a short burst of either taken for speech.
_LEAST_SPEECH_S = 0.8
# The sound's own pass serves if it holds this share of the speech that a second pass would.
_ENOUGH_TO_SHARE = 0.8


@dataclass(frozen=True)
class Recognition(MediaExtractor):
    """A part for each sentence or so that Whisper hears where Silero's detector finds speech.

    At most `seconds` of speech are heard, in a pass of Whisper for each 30.
    """

    version = 3

    plan: SoundPlan
    model: Checkpoint
    seconds: float = PASS_S

    def reading(self) -> Reading:
        return Reading(sound=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        is_clear = {
            Excerpt(index, one.start_s, one.end_s): one.is_clear
            for index, window in enumerate(sample.windows)
            for one in item.runtime.voice().utterances(window)
        }
        speech, clear = list(is_clear), list(filter(is_clear.get, is_clear))
        speech_s = sum(span.length_s for span in speech)
        if speech_s < _LEAST_SPEECH_S:
            return Features()
        passes, budget_s = [overview(sample)], min(speech_s, self.seconds)
        if _overlap_s(passes[0], speech) < _ENOUGH_TO_SHARE * budget_s:
            passes = in_passes(spread(speech, budget_s))

        texts, times_s = [], []
        for excerpts in passes:
            heard = hear(item, self.model, self.plan, excerpts)
            transcriber = item.runtime.transcriber(self.model)
            for cue in transcriber.transcribe(heard, surely_speech=_overlap_s(excerpts, clear) > 0):
                spoken = between(excerpts, cue.start_s or 0.0, cue.end_s or 0.0)
                if _overlap_s(spoken, speech) > 0:
                    texts.append(cue.text)
                    first = max(spoken[:2], key=lambda excerpt: excerpt.length_s > 0.5)
                    times_s.append(round(sample.window_starts_s[first.window] + first.start_s, 2))
        return Features(texts=tuple(texts), times_s=tuple(times_s))


def in_passes(excerpts: Sequence[Excerpt]) -> list[tuple[Excerpt, ...]]:
    """Cut excerpts into as few parts of equal length as Whisper can hear in a pass each."""
    total_s = sum(excerpt.length_s for excerpt in excerpts)
    count = math.ceil(round(total_s / PASS_S, 6))
    return [
        tuple(between(excerpts, total_s * i / count, total_s * (i + 1) / count))
        for i in range(count)
    ]


def spread(spans: Sequence[Excerpt], budget_s: float) -> tuple[Excerpt, ...]:
    """Keep at most `budget_s` of the spans: the same share of each window's, from its start."""
    share = min(1.0, budget_s / sum(span.length_s for span in spans))
    kept: list[Excerpt] = []
    for window in sorted({span.window for span in spans}):
        own = [span for span in spans if span.window == window]
        kept += between(own, 0.0, share * sum(span.length_s for span in own))
    return tuple(kept)


def between(excerpts: Sequence[Excerpt], start_s: float, end_s: float) -> list[Excerpt]:
    """Return what lies between two times of the excerpts played end to end."""
    found, at_s = [], 0.0
    for excerpt in excerpts:
        low, high = max(start_s - at_s, 0.0), min(end_s - at_s, excerpt.length_s)
        if low < high:
            found.append(
                replace(excerpt, start_s=excerpt.start_s + low, end_s=excerpt.start_s + high)
            )
        at_s += excerpt.length_s
    return found


def _overlap_s(these: Sequence[Excerpt], those: Sequence[Excerpt]) -> float:
    return sum(
        max(0.0, min(a.end_s, b.end_s) - max(a.start_s, b.start_s))
        for a in these
        for b in those
        if a.window == b.window
    )
