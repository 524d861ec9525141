"""From a recording's windows to its segments: score, smooth, look closer, and judge."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from vidgenre.extraction import Extracted
from vidgenre.model import Model, predict
from vidgenre.model.model import VideoFeatures
from vidgenre.model.prediction import answer
from vidgenre.results import Reason, Segment
from vidgenre.timelines.cells import REACH_S, Cells
from vidgenre.timelines.recording import Recording, without_overlaps
from vidgenre.timelines.windows import PHRASE_S, Window, evenly_spaced, passages, pooled

_CLOSE_LOOK_S = {"frames": 4.0, "sound": 12.0}
_CLOSE_LOOKS = 2
_LEAST_WINDOWS = {"frames": 4, "sound": 2}
# A segment this long can hide an item that was too short or too faint to be cut out. It is
# accepted only if its genre fills so many times as much of its time as any other does.
_HIDING_S, _CLEAR_MAJORITY = 40.0, 2.0


def segments_of(recording: Recording, model: Model, shortest_s: float) -> list[Segment]:
    """Find and judge the segments of a recording that has been read through."""
    cells = Cells(recording, model, shortest_s)
    recording.look(_filling(recording, recording.start_s, recording.end_s))
    runs = cells.runs()
    for _ in range(_CLOSE_LOOKS):
        changes_s = [b[0] for a, b in pairwise(runs) if cells.blank not in (a[2], b[2])]
        if not recording.look(w for time_s in changes_s for w in _around(recording, time_s)):
            break
        runs = cells.runs()
    spans = [(start_s, end_s) for start_s, end_s, state in runs if state != cells.blank]
    recording.look(window for span in spans for window in _filling(recording, *span))

    segments: list[Segment] = []
    for start_s, end_s, state in runs:
        segment = Segment(start_s, end_s, decision="accept", reason=Reason.GAP)
        if state != cells.blank:
            segment = _judged(recording, model, start_s, end_s)
        while segments and _are_alike(segments[-1], segment):
            start_s = segments.pop().start_s
            is_blank = segment.reason == Reason.GAP
            joined = replace(segment, start_s=start_s)
            segment = joined if is_blank else _judged(recording, model, start_s, end_s)
        segments.append(segment)
    segments = _with_whole_text(segments, recording, model)
    seconds = cells.seconds([segment.end_s for segment in segments])
    return [
        _held_back(one, model) if _is_mixed(one, own, model) else one
        for one, own in zip(segments, seconds, strict=True)
    ]


def _around(recording: Recording, time_s: float) -> Iterator[Window]:
    """Yield the windows of a close look at a change."""
    for source, reach_s in _CLOSE_LOOK_S.items():
        yield from recording.grid(source, time_s - reach_s, time_s + reach_s)
    for passage in recording.seen("speech", time_s - 60, time_s + 60):
        if passage.start_s - PHRASE_S < time_s < passage.end_s + PHRASE_S:
            yield from passages(passage.cues, PHRASE_S)


def _filling(recording: Recording, start_s: float, end_s: float) -> Iterator[Window]:
    """Yield more windows for a stretch that is too short for the coarse look to judge it."""
    for source, least in _LEAST_WINDOWS.items():
        if len(recording.seen(source, start_s, end_s)) < least:
            yield from evenly_spaced(recording.grid(source, start_s, end_s), start_s, end_s, least)


def _judged(
    recording: Recording,
    model: Model,
    start_s: float,
    end_s: float,
    whole: VideoFeatures | None = None,
) -> Segment:
    """Judge a stretch as a video, by all the windows in it."""
    features = dict(whole or {})
    for source in REACH_S:
        windows = without_overlaps(recording.seen(source, start_s, end_s))
        if source == "frames":  # As many as a video has, and not crowded at the changes.
            windows = evenly_spaced(windows, start_s, end_s, model.recipe.setup.frames.count)
        features |= pooled([recording.found[window] for window in windows])
    one = predict(model, Extracted(recording.video, "ok", features), evidence=False)
    segment = Segment(start_s, end_s, decision=one.decision, used=one.used, reason=one.reason)
    said = ("genres", "genre_ids", "scores", "confidence") if one.used else ()
    return replace(segment, **{name: getattr(one, name) for name in said})


def _are_alike(a: Segment, b: Segment) -> bool:
    """What fits no genre is not joined to what does, or it would be accepted along with it."""
    vetoes = {one.reason if one.reason in (Reason.GAP, Reason.NO_FIT) else None for one in (a, b)}
    return len(vetoes) == 1 and (set(a.genres) == set(b.genres) or Reason.NO_FIT in vetoes)


def _is_mixed(segment: Segment, seconds: np.ndarray, model: Model) -> bool:
    """Tell whether another genre rivals an accepted one, given the seconds that each fills."""
    if segment.reason or model.multi_label or segment.end_s - segment.start_s < _HIDING_S:
        return False
    tree, given = model.rule.hierarchy, np.isin([model.names], segment.genres)
    own = tree.with_descendants(given)[0]
    rivals = ~(own | tree.with_ancestors(given)[0])
    return bool(seconds[own].sum() < _CLEAR_MAJORITY * seconds[rivals].max(initial=0))


def _held_back(segment: Segment, model: Model) -> Segment:
    """Decide again on a mixed segment, as on any other answer that goes to review."""
    chances = np.array([*segment.scores.values()])
    decided = model.decide(chances[None], np.array([Reason.MIXED]))
    return replace(segment, **answer(model, chances, decided, 0))


def _with_whole_text(segments: list[Segment], recording: Recording, model: Model) -> list[Segment]:
    """Let what speaks for the whole file have a say, but only if its genre never changes."""
    judged = [segment for segment in segments if segment.reason != Reason.GAP]
    if not any(recording.whole.values()) or not all(_are_alike(judged[0], one) for one in judged):
        return segments
    return [
        one
        if one.reason == Reason.GAP
        else _judged(recording, model, one.start_s, one.end_s, recording.whole)
        for one in segments
    ]
