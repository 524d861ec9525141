"""The words that a video shows: titles, captions, signs and scores."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.frame_choice import informative
from vidgenre.features import Features
from vidgenre.networks.screen_reader import screen_reader
from vidgenre.records import FramePlan


@dataclass(frozen=True)
class ScreenText(MediaExtractor):
    """A part for each frame that shows new words. A line that stays counts once."""

    plan: FramePlan

    def reading(self) -> Reading:
        return Reading(frames=self.plan)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        seen: set[str] = set()
        texts, times_s = [], []
        for index in informative(sample.frames):
            lines = screen_reader().read(sample.frames[index])
            # A single sign is more often a shape that was taken for a letter.
            if new := [line for line in lines if len(line) > 1 and line.casefold() not in seen]:
                seen.update(line.casefold() for line in new)
                texts.append(" ".join(new))
                times_s.append(
                    round(sample.frame_times_s[index], 2) if sample.frame_times_s else None
                )
        return Features(texts=tuple(texts), times_s=tuple(times_s))
