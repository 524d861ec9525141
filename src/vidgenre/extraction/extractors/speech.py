"""What is said in a video, from the best place that has it."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.errors import InputError
from vidgenre.extraction.extractors.embedded_text import Container
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.features import Features
from vidgenre.inputs import read_transcript


@dataclass(frozen=True)
class Speech(Extractor):
    """A part a cue: of the file beside the video, else its embedded subtitles, else Whisper's."""

    recognition: Recognition

    def upstream(self) -> tuple[Extractor, ...]:
        return (Container(), self.recognition)

    def extract(self, item: Item) -> Features:
        if item.video.transcript:
            try:
                if cues := read_transcript(item.video.transcript):
                    cues = tuple(filter(item.video.includes, cues))
                    return Features(
                        texts=tuple(cue.text for cue in cues),
                        times_s=tuple(cue.start_s for cue in cues),
                    )
            except InputError as error:
                item.report(str(error))
        return item.features(Container()) or item.features(self.recognition)
