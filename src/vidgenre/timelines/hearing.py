"""Choosing what to transcribe: a sample of the speech, and more where the words can matter."""

from __future__ import annotations

from collections.abc import Iterator

from vidgenre.timelines.cells import Cells
from vidgenre.timelines.recording import Recording
from vidgenre.timelines.votes import Voting
from vidgenre.timelines.windows import Window, evenly_spaced

_SAMPLE_EVERY_S = 120.0
# Where the sample has no speech, another stretch may still have some, with so much to say.
_FAINT_WORDS = 0.1


def sample(recording: Recording, start_s: float, end_s: float) -> list[Window]:
    """Return some stretches to hear, evenly spread between two times; none if all are heard."""
    count = max(1, round((end_s - start_s) / _SAMPLE_EVERY_S))
    return evenly_spaced(recording.unheard(start_s, end_s), start_s, end_s, count)


def where_words_can_win(recording: Recording, voting: Voting, cells: Cells) -> Iterator[Window]:
    """Yield the stretches in which words as telling as those heard would outvote the picture.

    That is all of a sound, of a black screen, and of a picture that never changes.
    """
    said = voting.votes("speech").say
    words = said.mean() if len(said) else _FAINT_WORDS
    for window in recording.unheard():
        picture = cells.mean_say("frames", window.start_s, window.end_s)
        if picture <= max(1 - picture, 0) ** voting.settings.doubt_power * words:
            yield window
