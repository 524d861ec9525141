"""The stretches between a recording's possible changes, and the genres that they speak for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from vidgenre.learn.likelihood import probabilities
from vidgenre.model import Model
from vidgenre.model.model import VideoFeatures
from vidgenre.results import Reason
from vidgenre.timelines.boundaries import nearest
from vidgenre.timelines.recording import Recording
from vidgenre.timelines.smoothing import best_runs
from vidgenre.timelines.windows import GRIDS, Window

REACH_S = {"frames": 8.0, "sound": 12.0, "speech": 5.0}
"""The sources that run in time, and how far beyond itself a window of each speaks."""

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
_BLANK_GAIN, _BLANK_SLACK_S = 20.0, 0.3
_BATCH = 256

Run = tuple[float, float, int]
"""A start, an end, and a state: a genre's column, then one for none of them, then blank."""
_View = tuple[Window | None, ...]
"""The window of each source that speaks for a cell."""


class Cells:
    """Cuts a recording into cells at every possible change, and finds their likeliest genres."""

    def __init__(self, recording: Recording, model: Model, shortest_s: float) -> None:
        self._recording, self._model, self._shortest_s = recording, model, shortest_s
        self.blank = len(model.genres) + 1
        self._scored: dict[_View, np.ndarray] = {}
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

    def runs(self) -> list[Run]:
        """Smooth twice: the first result tells how often this file changes.

        That one is eager, or each change that it missed would make the others dearer.
        """
        runs = self._runs(_CHANGE_COST / 2)
        lengths_s = [end_s - start_s for start_s, end_s, state in runs if state != self.blank]
        pace = np.clip((np.mean(lengths_s or _USUAL_S) / _USUAL_S) ** _PACE_POWER, *_PACE_LIMITS)
        return self._runs(_CHANGE_COST * pace)

    def seconds(self, ends_s: Sequence[float]) -> np.ndarray:
        """Return how long each genre is expected to last in consecutive stretches.

        The result is (stretches, genres). Time with nothing to judge by counts for none.
        """
        found = np.zeros((len(ends_s), self.blank + 1))
        places, lengths_s = np.searchsorted(ends_s, self._middles_s), np.diff(self._edges_s)
        for place, length_s, view in zip(places, lengths_s, self._views(), strict=True):
            if self._scored[view][: self.blank].any():
                chances = np.exp(self._scored[view])
                found[place] += length_s * chances / chances.sum()
        return found[:, : len(self._model.genres)]

    def _runs(self, change_cost: float) -> list[Run]:
        costs = np.append(np.full(self.blank, change_cost), 0)
        found = best_runs(
            self._edges_s, self._cell_gains(), self._edge_costs, costs, self._shortest_s
        )
        return [(float(self._edges_s[a]), float(self._edges_s[b]), state) for a, b, state in found]

    def _views(self) -> list[_View]:
        """Return each cell's view, all of them scored."""
        views = list(zip(*map(self._windows_at_cells, REACH_S), strict=True))
        self._score([view for view in dict.fromkeys(views) if view not in self._scored])
        return views

    def _cell_gains(self) -> Iterator[np.ndarray]:
        blank = np.append(np.full(self.blank, -_BLANK_GAIN), 0)
        views, lengths_s = self._views(), np.diff(self._edges_s)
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
        in_reach = away_s <= REACH_S[source]
        return [windows[p] if near else None for p, near in zip(places, in_reach, strict=True)]

    def _across_cuts(self, times_s: np.ndarray) -> np.ndarray:
        """Stretch time at the cuts, so that what is nearest tends to be in the same shot."""
        cuts = self._cuts_before[np.searchsorted(self._cuts_s, times_s, "right")]
        stretched: np.ndarray = times_s + _CUT_DISTANCE_S * cuts
        return stretched

    def _score(self, views: Sequence[_View]) -> None:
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
    odds = np.exp(np.minimum(judged.misfit_log_odds - _MISFIT_MARGIN, 10)) * judged.misfit
    odds[judged.reasons == Reason.BLANK_PICTURE] = _SLATE_ODDS
    chances = np.column_stack([chances, odds]) / (1 + odds[:, None])
    gains = np.log(chances + _STRAY_SHARE / len(model.genres))
    gains = (gains - gains.max(1, keepdims=True)) * (judged.reasons != Reason.NOTHING)[:, None]
    return np.pad(gains, ((0, 0), (0, 1)), constant_values=-_BLANK_GAIN)
