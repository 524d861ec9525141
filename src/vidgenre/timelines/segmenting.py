"""From a recording's windows to its segments: score, smooth, look closer, and judge."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from vidgenre.extraction import Extracted
from vidgenre.model import Model, predict
from vidgenre.model.model import VideoFeatures
from vidgenre.results import Reason, Segment
from vidgenre.timelines import hearing
from vidgenre.timelines.cells import Cells, Run
from vidgenre.timelines.order import decided_again, in_usual_order
from vidgenre.timelines.recording import Recording, without_overlaps
from vidgenre.timelines.votes import Votes, Voting
from vidgenre.timelines.windows import (
    GRIDS,
    PHRASE_S,
    REACH_S,
    Window,
    evenly_spaced,
    passages,
    pooled,
)

_CLOSE_LOOKS = 2


def segments_of(recording: Recording, model: Model, shortest_s: float) -> list[Segment]:
    """Find and judge the segments of a recording that has been read through."""
    voting = Voting(recording, model)
    cells = _first_look(recording, voting, shortest_s)
    runs = _close_look(recording, cells)
    spans = [(start_s, end_s) for start_s, end_s, state in runs if state != cells.blank]
    recording.look(window for span in spans for window in _filling(recording, *span))

    judged = partial(_judged_as_needed, recording, model, voting.votes("frames"))
    segments = [
        Segment(start_s, end_s, decision="accept", reason=Reason.GAP)
        if state == cells.blank
        else judged(start_s, end_s)
        for start_s, end_s, state in runs
    ]
    segments = _joined(in_usual_order(_joined(segments, judged), model), judged)
    segments = _with_all_sources(segments, recording, model)
    cells.update()
    seconds = cells.seconds([segment.end_s for segment in segments])
    usual_s = cells.usual_s([s.end_s - s.start_s for s in segments if s.reason != Reason.GAP])
    return [
        _held_back(one, _doubt(one, own, usual_s, model), model)
        for one, own in zip(segments, seconds, strict=True)
    ]


def _first_look(recording: Recording, voting: Voting, shortest_s: float) -> Cells:
    """Hear the speech that may matter, and then the sound, which may be needed only without it."""
    whole = recording.start_s, recording.end_s
    recording.look(_filling(recording, *whole, ["frames"]))
    if recording.unheard():
        cells = Cells(recording, voting, shortest_s)
        recording.look(hearing.where_words_can_win(recording, voting, cells))
    recording.look(recording.grid("sound", *whole, coarse=True))
    recording.look(_filling(recording, *whole))
    return Cells(recording, voting, shortest_s)


def _close_look(recording: Recording, cells: Cells) -> list[Run]:
    """Find the changes, look closely at them, and find them again."""
    runs = cells.runs()
    for _ in range(_CLOSE_LOOKS):
        changes_s = [b[0] for a, b in pairwise(runs) if cells.blank not in (a[2], b[2])]
        if not recording.look(w for time_s in changes_s for w in _around(recording, time_s)):
            break
        cells.update()
        runs = cells.runs()
    return runs


def _around(recording: Recording, time_s: float) -> Iterator[Window]:
    """Yield the windows of a close look at a change."""
    for source in GRIDS:
        reach_s = REACH_S[source] / 2
        yield from recording.grid(source, time_s - reach_s, time_s + reach_s)
    for passage in recording.seen("speech", time_s - 60, time_s + 60):
        if passage.start_s - PHRASE_S < time_s < passage.end_s + PHRASE_S:
            yield from passages(passage.cues, PHRASE_S)


def _filling(
    recording: Recording, start_s: float, end_s: float, sources: Iterable[str] = GRIDS
) -> Iterator[Window]:
    """Yield more windows for a stretch that is too short for the coarse look to judge it."""
    for source in sources:
        if len(recording.seen(source, start_s, end_s)) < (least := GRIDS[source][1]):
            yield from evenly_spaced(recording.grid(source, start_s, end_s), start_s, end_s, least)


def _judged_as_needed(
    recording: Recording, model: Model, frames: Votes, start_s: float, end_s: float
) -> Segment:
    """Judge a stretch without its words if the picture is clear, and without an unchanging one."""
    judged = partial(_judged, recording, model, start_s, end_s)
    novelty = frames.novelty[[start_s <= one.middle_s < end_s for one in frames.windows]]
    is_unchanging = len(novelty) and novelty.mean() < 0.5
    if len(novelty) and not is_unchanging:
        seen = judged(["frames", "sound"])
        if seen.decision == "accept" and "frames" in seen.used:
            # Words cannot outvote a clear picture, but they can keep it from being accepted.
            is_doubted = recording.seen("speech", start_s, end_s) and judged(REACH_S).reason
            return _held_back(seen, Reason.MIXED if is_doubted else None, model)
    if not recording.seen("speech", start_s, end_s):
        recording.look(hearing.sample(recording, start_s, end_s))
    if is_unchanging and (heard := judged(["speech", "sound"])).used:
        return heard
    return judged(REACH_S)


def _judged(
    recording: Recording,
    model: Model,
    start_s: float,
    end_s: float,
    sources: Iterable[str],
    whole: VideoFeatures | None = None,
) -> Segment:
    """Judge a stretch as a video, by some sources' windows in it."""
    features = dict(whole or {})
    for source in sources:
        windows = without_overlaps(recording.seen(source, start_s, end_s))
        if source == "frames":  # As many as a video has, and not crowded at the changes.
            windows = evenly_spaced(windows, start_s, end_s, model.recipe.setup.frames.count)
        features |= pooled([recording.found[window] for window in windows])
    one = predict(model, Extracted(recording.video, "ok", features), evidence=False)
    segment = Segment(start_s, end_s, decision=one.decision, used=one.used, reason=one.reason)
    said = ("genres", "genre_ids", "scores", "confidence") if one.used else ()
    return replace(segment, **{name: getattr(one, name) for name in said})


def _joined(segments: list[Segment], judged: Callable[[float, float], Segment]) -> list[Segment]:
    """Join the neighbours that are alike, and judge them again as one."""
    joined: list[Segment] = []
    for segment in segments:
        joined.append(segment)
        while len(joined) > 1 and _are_alike(*joined[-2:]):
            last = joined.pop()
            whole = replace(last, start_s=joined[-1].start_s)
            joined[-1] = whole if last.reason == Reason.GAP else judged(whole.start_s, whole.end_s)
    return joined


def _are_alike(a: Segment, b: Segment) -> bool:
    """What fits no genre is not joined to what does, or it would be accepted along with it."""
    vetoes = {one.reason if one.reason in (Reason.GAP, Reason.NO_FIT) else None for one in (a, b)}
    return len(vetoes) == 1 and (set(a.genres) == set(b.genres) or Reason.NO_FIT in vetoes)


def _doubt(
    segment: Segment, seconds: np.ndarray, usual_s: np.ndarray, model: Model
) -> Reason | None:
    """Return why an accepted genre's lead is too small, given each genre's seconds of votes."""
    if segment.reason or model.multi_label:
        return None
    settings, length_s = model.recipe.setup.timeline, segment.end_s - segment.start_s
    tree, given = model.rule.hierarchy, np.isin([model.names], segment.genres)
    own = tree.with_descendants(given)[0]
    own_s, rival_s = seconds[own].sum(), 0.0
    # Only a segment with room for an item that is too dear to cut out can hide one.
    if length_s > 2 * settings.change_cost_s + settings.short_cost_s:
        rival_s = seconds[~(own | tree.with_ancestors(given)[0])].max(initial=0)
    needed_share = (settings.clear_majority - 1) / (settings.clear_majority + 1)
    lead_s, needed_s = own_s - rival_s, needed_share * (own_s + rival_s)
    if lead_s < needed_s:
        return Reason.MIXED
    full_s = min(usual_s[given.argmax()], settings.long_item_s)
    return Reason.STRAY if lead_s * length_s < needed_s * full_s else None


def _held_back(segment: Segment, reason: Reason | None, model: Model) -> Segment:
    """Send a segment to review if there is a reason to, as any other answer would be."""
    chances = np.array([*segment.scores.values()])
    return decided_again(segment, chances, reason, model) if reason else segment


def _with_all_sources(segments: list[Segment], recording: Recording, model: Model) -> list[Segment]:
    """Judge a file whose genre never changes as `tag` would: by its title and its picture too."""
    judged = [segment for segment in segments if segment.reason != Reason.GAP]
    if not all(_are_alike(judged[0], one) for one in judged):
        return segments
    return [
        one
        if one.reason == Reason.GAP
        else _judged(recording, model, one.start_s, one.end_s, REACH_S, recording.whole)
        for one in segments
    ]
