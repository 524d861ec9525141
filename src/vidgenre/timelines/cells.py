"""The stretches between a recording's possible changes, and the genres that they speak for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from vidgenre.timelines.boundaries import nearest
from vidgenre.timelines.recording import Recording
from vidgenre.timelines.smoothing import best_runs
from vidgenre.timelines.votes import Voting
from vidgenre.timelines.windows import GRIDS, REACH_S, Window

# A blank this much too short still makes a segment, since its ends are not known exactly.
_BLANK_SLACK_S = 0.3
# Smoothing takes longer the further back it must look.
_LONGEST_EXPECTED_S = 600.0

Run = tuple[float, float, int]
"""A start, an end, and a state: a genre's column, then one for none of them, then blank."""


class Cells:
    """Cuts a recording into cells at every possible change, and finds their likeliest genres.

    The picture speaks first. Speech, and then sound, count only as far as what came before them
    leaves doubt, so small talk cannot outvote a clear picture.
    """

    def __init__(self, recording: Recording, voting: Voting, shortest_s: float) -> None:
        self._recording, self._voting, self._shortest_s = recording, voting, shortest_s
        self._settings, self.blank = voting.settings, voting.states
        self._cuts_s, cuts = recording.signals.cuts()
        self._cuts_before = np.append(0, np.cumsum(cuts))
        self._cue_count = -1
        self.update()

    def update(self) -> None:
        """Take in the windows that have been looked at since."""
        if self._cue_count != len(self._recording.cues):
            self._cue_count = len(self._recording.cues)
            self._cut_up()
        self._votes, self.say = [], {}
        doubt = np.ones(len(self._middles_s))
        for source in REACH_S:
            votes, self.say[source] = self._voting.votes(source), np.zeros(len(doubt))
            if votes.windows:
                places, in_reach = self._speaking(source, votes.windows)
                weights = doubt * in_reach * votes.novelty[places]
                self._votes.append((votes.chances, places, weights))
                self.say[source] = in_reach * votes.say[places]
                doubt = doubt * (1 - self.say[source]).clip(0) ** self._settings.doubt_power

    def runs(self) -> list[Run]:
        """Return the segments that are expected to have the most time right, less their costs.

        A segment that is much shorter than usual needs more votes, since it is more often a stray
        shot than an item. What is usual comes from labelled parts, or else from a first round.
        """
        lengths_s = [end_s - start_s for start_s, end_s, s in self._runs(0) if s != self.blank]
        return self._runs(self.usual_s(lengths_s))

    def usual_s(self, lengths_s: Sequence[float]) -> np.ndarray:
        """Return how long each state's items last, given the lengths of this file's segments."""
        own_s = min(np.median(lengths_s or 0), self._settings.long_item_s)
        usual_s = np.full(self.blank + 1, own_s, float)
        for column, learned_s in self._voting.model.items.lengths_s:
            usual_s[column] = min(learned_s, _LONGEST_EXPECTED_S)
        return usual_s

    def mean_say(self, source: str, start_s: float, end_s: float) -> float:
        """Return how much a source has to say between two times, from 0 to 1."""
        shared_s = np.diff(self._edges_s.clip(start_s, end_s))
        return float(shared_s @ self.say[source] / (shared_s.sum() or 1))

    def seconds(self, ends_s: Sequence[float]) -> np.ndarray:
        """Return the seconds of votes for each genre in consecutive stretches, a row a stretch."""
        found = np.zeros((len(ends_s), self.blank + 1))
        places = np.searchsorted(ends_s, self._middles_s)
        for place, gains in zip(places, self._gains(), strict=True):
            found[place] += gains.clip(0)
        return found[:, : self.blank - 1]

    def _runs(self, usual_s: np.ndarray | float) -> list[Run]:
        settings, edges_s = self._settings, self._edges_s
        paying = np.arange(self.blank + 1) < self.blank
        costs, short_costs = paying * settings.change_cost_s, paying * settings.short_cost_s
        found = best_runs(
            edges_s, self._gains(), self._edge_costs, costs, self._shortest_s, usual_s, short_costs
        )
        return [(float(edges_s[a]), float(edges_s[b]), state) for a, b, state in found]

    def _cut_up(self) -> None:
        recording = self._recording
        signals, start_s, end_s = recording.signals, recording.start_s, recording.end_s
        blanks_s = signals.blanks(recording.cues, end_s, recording.hears_sound())
        times_s, strengths = signals.boundaries(recording.cues)
        plain_s = np.arange(0, end_s if recording.has_times else 0, GRIDS["frames"][0])
        times_s = np.concatenate([[start_s, end_s], blanks_s.ravel(), times_s, plain_s]).round(3)
        strengths = np.concatenate([np.ones(2 + blanks_s.size), strengths, np.zeros(len(plain_s))])
        order = np.argsort(-strengths, kind="stable")
        order = order[(times_s[0] <= times_s[order]) & (times_s[order] <= times_s[1])]
        self._edges_s, first = np.unique(times_s[order], return_index=True)
        self._edge_costs = self._settings.off_cut_cost_s * (1 - strengths[order][first])
        self._middles_s = (self._edges_s[1:] + self._edges_s[:-1]) / 2
        # A shorter blank, such as a fade, is only a good place for a change.
        blanks_s = blanks_s[np.diff(blanks_s)[:, 0] > self._shortest_s - _BLANK_SLACK_S]
        self._is_blank = np.searchsorted(blanks_s.ravel(), self._middles_s) % 2 == 1

    def _gains(self) -> Iterator[np.ndarray]:
        """Yield what each state gains by covering each cell: its votes, times the seconds."""
        # A second on the wrong side of a blank's edge costs as much as the dearest segment does.
        wrong_side = -(self._settings.change_cost_s + self._settings.short_cost_s)
        blank = np.arange(self.blank + 1) == self.blank
        for cell, length_s in enumerate(np.diff(self._edges_s)):
            gains = wrong_side * (blank != self._is_blank[cell]).astype(float)
            for chances, places, weights in () if self._is_blank[cell] else self._votes:
                gains[:-1] += weights[cell] * chances[places[cell]]
            yield length_s * gains

    def _speaking(self, source: str, windows: Sequence[Window]) -> tuple[np.ndarray, np.ndarray]:
        """Return each cell's window (the finest over it, else the nearest), and if it is near."""
        middles_s = self._middles_s
        starts_s, ends_s = np.array([(w.start_s, w.end_s) for w in windows]).T
        places = nearest(self._across_cuts((starts_s + ends_s) / 2), self._across_cuts(middles_s))
        if source == "speech":
            for place in np.argsort(starts_s - ends_s, kind="stable"):
                places[slice(*np.searchsorted(middles_s, [starts_s[place], ends_s[place]]))] = place
        away_s = np.maximum(starts_s[places] - middles_s, middles_s - ends_s[places])
        return places, away_s <= REACH_S[source]

    def _across_cuts(self, times_s: np.ndarray) -> np.ndarray:
        """Stretch time at the cuts, so that what is nearest tends to be in the same shot."""
        cuts = self._cuts_before[np.searchsorted(self._cuts_s, times_s, "right")]
        stretched: np.ndarray = times_s + REACH_S["frames"] * cuts
        return stretched
