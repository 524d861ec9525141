"""The text inside a media file: its tags and its subtitles. And its length."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from vidgenre.extraction.extractors.extractor import Item, MediaExtractor, Reading
from vidgenre.extraction.extractors.timecodes import on_file_clock
from vidgenre.features import Features
from vidgenre.records import FileClock


@dataclass(frozen=True)
class Container(MediaExtractor):
    """A part for each subtitle, the tags in the note `metadata`, and the file's `clock`."""

    version = 2

    def reading(self) -> Reading:
        return Reading(subtitles=True)

    def extract(self, item: Item) -> Features:
        sample = item.sample(self.reading())
        cues = on_file_clock(sample.subtitles, sample.clock)
        return Features(
            texts=tuple(cue.text for cue in cues),
            times_s=tuple(cue.start_s for cue in cues),
            notes={
                "metadata": asdict(sample.metadata),
                "still": sample.duration_s is None,
                "clock": sample.clock and asdict(sample.clock),
            },
        )


def file_clock(item: Item) -> FileClock | None:
    """Return the clock of the video's file; None for stills and for text alone."""
    stated = item.features(Container()).notes.get("clock")
    return FileClock(**stated) if stated else None


@dataclass(frozen=True)
class Duration(MediaExtractor):
    """No parts, and the length in the note `seconds`, which is None for stills."""

    def reading(self) -> Reading:
        return Reading()

    def extract(self, item: Item) -> Features:
        return Features(notes={"seconds": item.sample(self.reading()).duration_s})
