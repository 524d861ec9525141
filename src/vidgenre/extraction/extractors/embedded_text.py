"""The text inside a media file: its tags and its subtitles. And its length."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.features import Features


@dataclass(frozen=True)
class Container(MediaExtractor):
    """A part for each subtitle, and the tags in the note `metadata`."""

    def reading(self) -> Reading:
        return Reading(subtitles=True)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        return Features(
            texts=tuple(cue.text for cue in sample.subtitles),
            times_s=tuple(cue.start_s for cue in sample.subtitles),
            notes={"metadata": asdict(sample.metadata), "still": sample.duration_s is None},
        )


@dataclass(frozen=True)
class Duration(MediaExtractor):
    """No parts, and the length in the note `seconds`, which is None for stills."""

    def reading(self) -> Reading:
        return Reading()

    def extract(self, item: Item) -> Features:
        return Features(notes={"seconds": item.sample(self.reading()).duration_s})
