"""What is said in a video, from the best place that has it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from vidgenre.errors import InputError
from vidgenre.extraction.extractors.embedded_text import Container, Duration, file_clock
from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.extraction.extractors.timecodes import miss_the_file, on_file_clock
from vidgenre.features import Features
from vidgenre.inputs import is_telemetry, read_transcript
from vidgenre.records import Cue

# Text is measured in bytes of UTF-8, of which a word has about five in most scripts.
_FEW_BYTES = 60
_SLOW_SPEECH_BYTES_PER_S = 5.0
_SPARSE_SUBTITLES_BYTES_PER_S = 0.5
_LONGER_THAN_A_NOTE_BYTES = 1500
_LONGEST_GAP_S = 300
_RUN_BYTES = 8
_LEAST_SHARE_OF_RUNS = 0.25


@dataclass(frozen=True)
class Speech(Extractor):
    """A part a cue: of the file beside the video, else its embedded subtitles, else Whisper's.

    A text file beside a video may be a note, and a few subtitles may be forced ones. Such text
    is checked by listening.
    """

    recognition: Extractor

    def upstream(self) -> tuple[Extractor, ...]:
        return (Container(), Duration(), self.recognition)

    def first_look(self) -> Speech:
        return Speech(self.recognition.first_look())

    def extract(self, item: Item) -> Features:
        if cues := written_speech(item, self.recognition, needs_times=item.video.is_part):
            return _features(list(filter(item.video.includes, cues)))
        embedded = item.features(Container())
        if embedded and not is_telemetry(embedded.texts):
            heard = item.features(self.recognition) if _is_sparse(embedded) else None
            if not heard or _contains(embedded, heard):
                return embedded
        return item.features(self.recognition)


def written_speech(item: Item, recognition: Extractor, *, needs_times: bool) -> Sequence[Cue]:
    """Return every cue of a video's transcript file; none if that is not what is said in it.

    Times count from the start of the video. If they cannot be made to, and the caller
    `needs_times`, that is reported and there are no cues.
    """
    clock = file_clock(item)
    cues = on_file_clock(_checked_transcript(item, recognition), clock)
    if needs_times and miss_the_file(cues, clock):
        item.report(
            f"{item.video.transcript}: its times lie after the end of the video, so it is not "
            "used. Make them count from the video's start."
        )
        return ()
    return cues


def _checked_transcript(item: Item, recognition: Extractor) -> Sequence[Cue]:
    video = item.video
    try:
        cues = read_transcript(video.transcript) if video.transcript else ()
    except InputError as error:
        item.report(str(error))
        return ()
    if not (cues and video.transcript and video.transcript_was_found):
        return cues
    written, may_be_note = _features(cues), video.transcript.suffix.lower() == ".txt"
    if not (may_be_note or _is_sparse(written)):
        return cues
    if heard := item.features(recognition):
        return cues if _contains(written, heard) else ()
    return () if may_be_note and not _fills(written, item) else cues


def _features(cues: Sequence[Cue]) -> Features:
    return Features(
        texts=tuple(cue.text for cue in cues), times_s=tuple(cue.start_s for cue in cues)
    )


def _letters(speech: Features) -> bytes:
    return re.sub(r"\W+", "", "".join(speech.texts).casefold()).encode("utf-8", "ignore")


def _is_sparse(subtitles: Features) -> bool:
    # Of a long file's own subtitles only stretches are read, so a long gap counts for little.
    times_s = [time_s or 0 for time_s in subtitles.times_s]
    span_s = sum(min(b - a, _LONGEST_GAP_S) for a, b in pairwise([0, *times_s]))
    return len(_letters(subtitles)) < max(_FEW_BYTES, _SPARSE_SUBTITLES_BYTES_PER_S * span_s)


def _contains(written: Features, heard: Features) -> bool:
    """Whether what was heard is in the text, allowing for the recogniser's mistakes."""
    text, said = _letters(written), _letters(heard)
    runs = [said[at : at + _RUN_BYTES] for at in range(0, max(len(said) - _RUN_BYTES, 1), 2)]
    return sum(run in text for run in runs) >= _LEAST_SHARE_OF_RUNS * len(runs)


def _fills(written: Features, item: Item) -> bool:
    """Whether a text is long enough to be the speech of a video that cannot be listened to."""
    length = len(_letters(written))
    if length >= _LONGER_THAN_A_NOTE_BYTES:
        return True
    return length >= _SLOW_SPEECH_BYTES_PER_S * (item.features(Duration()).notes["seconds"] or 0)
