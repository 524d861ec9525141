"""Moving subtitles that count a tape's timecode onto the clock of their file."""

from __future__ import annotations

from collections.abc import Sequence

from vidgenre.records import Cue, FileClock

_HOUR_S = 3600
# A file may open with a cue or two that name the programme, at zero or in the tape's leader.
_LABEL_CUES = 2
# Cues that fill all but this much of a file can be placed in it without knowing their clock.
_SLACK_S = 10.0
# A smaller timecode cannot be told from a programme that starts without words.
_CLEAR_TIMECODE_S = 1800


def on_file_clock(cues: Sequence[Cue], clock: FileClock | None) -> Sequence[Cue]:
    """Return cues with times from the start of the file. Those that have such are unchanged."""
    starts = sorted(cue.start_s for cue in cues if cue.start_s is not None)
    if not clock or not starts or not (zero_s := _zero_s(starts, clock)):
        return cues
    moved = (
        Cue(cue.text, (cue.start_s or 0) - zero_s, (cue.end_s or cue.start_s or 0) - zero_s)
        for cue in cues
    )
    return [
        Cue(cue.text, round(max(0.0, cue.start_s or 0), 3), round(cue.end_s or 0, 3))
        for cue in moved
        if (cue.end_s or 0) >= 0
    ]


def miss_the_file(cues: Sequence[Cue], clock: FileClock | None) -> bool:
    """Tell whether timed cues start only after their file has ended."""
    starts = sorted(cue.start_s for cue in cues if cue.start_s is not None)
    return bool(clock and starts and _first_spoken_s(starts) >= clock.duration_s)


def _first_spoken_s(starts: Sequence[float]) -> float:
    """Return the start of the first cue that is no label."""
    for place in range(min(_LABEL_CUES, (len(starts) - 1) // 2), 0, -1):
        before_s, after_s = starts[place - 1 : place + 1]
        if after_s // _HOUR_S > before_s // _HOUR_S:
            return after_s
    return starts[0]


def _zero_s(starts: Sequence[float], clock: FileClock) -> float:
    """Return what the cues' clock shows where the file starts: whatever puts most cues in it."""
    first_s = _first_spoken_s(starts)
    guesses = [0.0, first_s // _HOUR_S * _HOUR_S]
    if 0 < clock.timecode_s <= first_s:
        guesses.insert(clock.timecode_s < _CLEAR_TIMECODE_S, clock.timecode_s)
    if first_s >= clock.duration_s and 0 <= clock.duration_s - (starts[-1] - first_s) <= _SLACK_S:
        guesses.append(first_s)
    return max(guesses, key=lambda zero_s: sum(0 <= s - zero_s < clock.duration_s for s in starts))
