"""From a recording's windows to its segments: score, smooth, look closer, and judge."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from vidgenre.extraction import Extracted
from vidgenre.learn.decision import BLANK_PICTURE, NO_FIT, NOTHING
from vidgenre.learn.likelihood import probabilities
from vidgenre.model import Model, predict
from vidgenre.model.model import VideoFeatures
from vidgenre.results import Segment
from vidgenre.timelines.boundaries import nearest
from vidgenre.timelines.recording import Recording, without_overlaps
from vidgenre.timelines.smoothing import best_runs
from vidgenre.timelines.windows import GRIDS, PHRASE_S, Window, evenly_spaced, passages, pooled

BLANK = "black, bars or silence"
"""The `reason` of a segment that holds nothing."""

# A segment gains each second's log probability, so costs are in seconds × nats.
_CHANGE_COST = 32.0
# Where segments turn out longer than this, a change costs more, and where shorter, less.
_USUAL_S, _PACE_POWER, _PACE_LIMITS = 60.0, 0.7, (0.4, 1.5)
_OFF_CUT_COST = 8.0
# Neighbouring windows partly repeat each other, so with no labels their logits count so much.
_TEMPERING = 0.5
# This share of the windows shows something beside the point, and so says nothing of the genre.
_STRAY_SHARE = 0.1
# One window often seems to fit no genre, so its log odds of that are lowered by this margin.
_MISFIT_MARGIN = 2.0
# The odds that a slate, static or a plain colour belongs to no genre's segment.
_SLATE_ODDS = 0.5
# When a moment is matched with a frame, a clear cut between them counts as so many seconds.
_CUT_DISTANCE_S = 6.0
_CLOSE_LOOK_S = {"frames": 4.0, "sound": 12.0}
_CLOSE_LOOKS = 2
_BLANK_GAIN, _BLANK_SLACK_S = 20.0, 0.3
_LEAST_WINDOWS = {"frames": 4, "sound": 2}
_REACH_S = {"frames": 8.0, "sound": 12.0, "speech": 5.0}
_BATCH = 256

_Run = tuple[float, float, int]
"""A start, an end, and a state: a genre's column, then one for none of them, then blank."""


def segments_of(recording: Recording, model: Model, shortest_s: float) -> list[Segment]:
    """Find and judge the segments of a recording that has been read through."""
    smoother = _Smoother(recording, model, shortest_s)
    recording.look(_filling(recording, recording.start_s, recording.end_s))
    runs = smoother.runs()
    for _ in range(_CLOSE_LOOKS):
        changes_s = [b[0] for a, b in pairwise(runs) if smoother.blank not in (a[2], b[2])]
        if not recording.look(w for time_s in changes_s for w in _around(recording, time_s)):
            break
        runs = smoother.runs()
    spans = [(start_s, end_s) for start_s, end_s, state in runs if state != smoother.blank]
    recording.look(window for span in spans for window in _filling(recording, *span))

    segments: list[Segment] = []
    for start_s, end_s, state in runs:
        segment = Segment(start_s, end_s, decision="accept", reason=BLANK)
        if state != smoother.blank:
            segment = _judged(recording, model, start_s, end_s)
        while segments and _are_alike(segments[-1], segment):
            start_s = segments.pop().start_s
            is_blank = segment.reason == BLANK
            joined = replace(segment, start_s=start_s)
            segment = joined if is_blank else _judged(recording, model, start_s, end_s)
        segments.append(segment)
    return _with_whole_text(segments, recording, model)


class _Smoother:
    """Cuts a recording into cells at every possible change, and finds their likeliest genres."""

    def __init__(self, recording: Recording, model: Model, shortest_s: float) -> None:
        self._recording, self._model, self._shortest_s = recording, model, shortest_s
        self.blank = len(model.genres) + 1
        self._scored: dict[tuple[Window | None, ...], np.ndarray] = {}
        signals, start_s, end_s = recording.signals, recording.start_s, recording.end_s
        blanks_s = signals.blanks(recording.cues, end_s, recording.hears_sound())
        times_s, strengths = signals.boundaries(recording.cues)
        plain_s = np.arange(0, end_s if recording.has_times else 0, GRIDS["frames"][0])
        times_s = np.concatenate([[start_s, end_s], blanks_s.ravel(), times_s, plain_s]).round(3)
        strengths = np.concatenate([np.ones(2 + blanks_s.size), strengths, np.zeros(len(plain_s))])
        order = np.argsort(-strengths, kind="stable")
        order = order[(times_s[0] <= times_s[order]) & (times_s[order] <= times_s[1])]
        self._edges_s, first = np.unique(times_s[order], return_index=True)
        self._edge_costs = _OFF_CUT_COST * (1 - strengths[order][first])
        self._middles_s = (self._edges_s[1:] + self._edges_s[:-1]) / 2
        # A shorter blank, such as a fade, is only a good place for a change.
        blanks_s = blanks_s[np.diff(blanks_s)[:, 0] > shortest_s - _BLANK_SLACK_S]
        self._is_blank = np.searchsorted(blanks_s.ravel(), self._middles_s) % 2 == 1
        self._cuts_s, cuts = signals.cuts()
        self._cuts_before = np.append(0, np.cumsum(cuts))

    def runs(self) -> list[_Run]:
        """Smooth twice: the first result tells how often this file changes."""
        runs = self._runs(_CHANGE_COST)
        lengths_s = [end_s - start_s for start_s, end_s, state in runs if state != self.blank]
        pace = np.clip((np.mean(lengths_s or _USUAL_S) / _USUAL_S) ** _PACE_POWER, *_PACE_LIMITS)
        return self._runs(_CHANGE_COST * pace)

    def _runs(self, change_cost: float) -> list[_Run]:
        costs = np.append(np.full(self.blank, change_cost), 0)
        found = best_runs(
            self._edges_s, self._cell_gains(), self._edge_costs, costs, self._shortest_s
        )
        return [(float(self._edges_s[a]), float(self._edges_s[b]), state) for a, b, state in found]

    def _cell_gains(self) -> Iterator[np.ndarray]:
        views = list(zip(*map(self._windows_at_cells, _REACH_S), strict=True))
        self._score([view for view in dict.fromkeys(views) if view not in self._scored])
        blank = np.append(np.full(self.blank, -_BLANK_GAIN), 0)
        lengths_s = np.diff(self._edges_s)
        for view, length_s, is_blank in zip(views, lengths_s, self._is_blank, strict=True):
            yield length_s * (blank if is_blank else self._scored[view])

    def _windows_at_cells(self, source: str) -> list[Window | None]:
        """Return the window that speaks for each cell: the finest over it, else the nearest."""
        windows, middles_s = self._recording.seen(source), self._middles_s
        if not windows:
            return [None] * len(middles_s)
        starts_s, ends_s = np.array([(w.start_s, w.end_s) for w in windows]).T
        places = nearest(self._across_cuts((starts_s + ends_s) / 2), self._across_cuts(middles_s))
        if source == "speech":
            for place in np.argsort(starts_s - ends_s, kind="stable"):
                places[slice(*np.searchsorted(middles_s, [starts_s[place], ends_s[place]]))] = place
        away_s = np.maximum(starts_s[places] - middles_s, middles_s - ends_s[places])
        in_reach = away_s <= _REACH_S[source]
        return [windows[p] if near else None for p, near in zip(places, in_reach, strict=True)]

    def _across_cuts(self, times_s: np.ndarray) -> np.ndarray:
        """Stretch time at the cuts, so that what is nearest tends to be in the same shot."""
        cuts = self._cuts_before[np.searchsorted(self._cuts_s, times_s, "right")]
        stretched: np.ndarray = times_s + _CUT_DISTANCE_S * cuts
        return stretched

    def _score(self, views: Sequence[tuple[Window | None, ...]]) -> None:
        """Judge each moment's windows together, as the sources of one video."""
        found = self._recording.found
        for first in range(0, len(views), _BATCH):
            batch = views[first : first + _BATCH]
            videos = [{e: f for w in view if w for e, f in found[w].items()} for view in batch]
            gains = _gains(self._model, videos)
            self._scored |= zip(batch, gains.astype(np.float32), strict=True)


def _gains(model: Model, videos: Sequence[VideoFeatures]) -> np.ndarray:
    """Return what a second gains in each state, given its features, (videos, states)."""
    judged = model.judge(videos)
    chances = judged.probabilities / judged.probabilities.sum(1, keepdims=True)
    if not model.trained:
        # With no labels, calibration makes the most of a slight lead, as suits a whole video.
        # Over many windows, slight leads would add up to a segment.
        logits = _TEMPERING * judged.terms.logits() / judged.terms.scale
        chances = probabilities(logits, multi_label=False)
    chances[judged.blank] = 1 / chances.shape[1]
    leads = model.background.leads(model.background_logits(videos, judged.scores), judged.having)
    odds = np.exp(np.minimum(leads - model.thresholds.misfit - _MISFIT_MARGIN, 10)) * judged.misfit
    odds[judged.reasons == BLANK_PICTURE] = _SLATE_ODDS
    chances = np.column_stack([chances, odds]) / (1 + odds[:, None])
    gains = np.log(chances + _STRAY_SHARE / len(model.genres))
    gains = (gains - gains.max(1, keepdims=True)) * (judged.reasons != NOTHING)[:, None]
    return np.pad(gains, ((0, 0), (0, 1)), constant_values=-_BLANK_GAIN)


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
    for source in _REACH_S:
        windows = without_overlaps(recording.seen(source, start_s, end_s))
        if source == "frames":  # As many as a video has, and not crowded at the changes.
            windows = evenly_spaced(windows, start_s, end_s, model.recipe.setup.frames.count)
        features |= pooled([recording.found[window] for window in windows])
    one = predict(model, Extracted(recording.video, "ok", features), evidence=False)
    genres, scores = (one.genres, one.scores) if one.used else ((), {})
    confidence = one.confidence if one.used else 0.0
    return Segment(start_s, end_s, genres, scores, one.decision, confidence, one.used, one.reason)


def _are_alike(a: Segment, b: Segment) -> bool:
    """What fits no genre is not joined to what does, or it would be accepted along with it."""
    vetoes = {one.reason if one.reason in (BLANK, NO_FIT) else None for one in (a, b)}
    return len(vetoes) == 1 and (set(a.genres) == set(b.genres) or NO_FIT in vetoes)


def _with_whole_text(segments: list[Segment], recording: Recording, model: Model) -> list[Segment]:
    """Let what speaks for the whole file have a say, but only if its genre never changes."""
    judged = [segment for segment in segments if segment.reason != BLANK]
    if not any(recording.whole.values()) or not all(_are_alike(judged[0], one) for one in judged):
        return segments
    return [
        one
        if one.reason == BLANK
        else _judged(recording, model, one.start_s, one.end_s, recording.whole)
        for one in segments
    ]
