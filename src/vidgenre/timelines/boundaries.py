"""Where a genre may change: at cuts, pauses and cues. And where there is nothing to judge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vidgenre.media.stretch import BARS, BLACK, LEVEL_S, NO_SIGNAL, STEADY_DB
from vidgenre.records import Cue

# How far a frame's change must exceed those around it, to be a cut at all, and a clear one.
_FAINT_CUT, _CLEAR_CUT = 0.03, 0.25
_AROUND_FRAMES = 4
_SILENT_DB = -55
_PAUSE_BELOW_DB = 20  # under the loud parts of the seconds around
_PAUSE_AROUND_S = 4.0
_SHORTEST_PAUSE_S, _CLEAR_PAUSE_S = 0.2, 0.8
_STEADY_S = 3.0
_TOGETHER_S = 0.5
# Beside a clear cut's 1.
_PAUSE_STRENGTH, _CUE_STRENGTH = 0.6, 0.3


def _none() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False)
class Signals:
    """A whole file's `Stretch.signals`. The first of the levels is at `levels_from_s`."""

    times_s: np.ndarray = field(default_factory=_none)
    changes: np.ndarray = field(default_factory=_none)
    kinds: np.ndarray = field(default_factory=_none)
    levels_db: np.ndarray = field(default_factory=_none)
    levels_from_s: float = 0.0

    @classmethod
    def joined(cls, stretches: Sequence[Mapping[str, np.ndarray]], start_s: float) -> Signals:
        """Join consecutive stretches, of which the first starts at `start_s`."""
        times_s, changes, kinds, levels_db = (
            np.concatenate([stretch.get(name, np.zeros(0, np.int8)) for stretch in stretches])
            for name in ("times_s", "changes", "kinds", "levels_db")
        )
        return cls(times_s, changes.astype(np.float32), kinds, levels_db, start_s)

    def cuts(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the time of each cut, and its strength from 0 to 1.

        A cut is a change well above the second largest of its neighbours', as motion is not.
        """
        if not len(self.changes):
            return _none(), _none()
        around = sliding_window_view(np.pad(self.changes, _AROUND_FRAMES), 2 * _AROUND_FRAMES + 1)
        peaks = np.flatnonzero((self.changes == around.max(1)) & (self.changes > _FAINT_CUT))
        excess = self.changes[peaks] - np.sort(around[peaks], axis=1)[:, -3]
        is_cut = excess > _FAINT_CUT
        return self.times_s[peaks[is_cut]], np.minimum(excess[is_cut] / _CLEAR_CUT, 1)

    def pauses(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the middle of each pause in the sound, and its strength from 0 to 1."""
        from scipy.ndimage import percentile_filter

        if not len(self.levels_db):
            return _none(), _none()
        loud = percentile_filter(self.levels_db, 80, round(_PAUSE_AROUND_S / LEVEL_S))
        spans = _spans(self.levels_db < loud.astype(int) - _PAUSE_BELOW_DB) * LEVEL_S
        lengths_s = spans[:, 1] - spans[:, 0]
        kept = lengths_s > _SHORTEST_PAUSE_S - LEVEL_S / 2
        strengths = np.minimum(lengths_s[kept] / _CLEAR_PAUSE_S, 1)
        return self.levels_from_s + spans[kept].mean(1), strengths

    def boundaries(self, cues: Sequence[Cue]) -> tuple[np.ndarray, np.ndarray]:
        """Return the times of all cuts, pauses and cues, and how well each suits a change."""
        (cuts_s, cuts), (pauses_s, pauses) = self.cuts(), self.pauses()
        if len(pauses_s):  # Where both meet, the change belongs on the cut.
            near = nearest(pauses_s, cuts_s)
            cuts = cuts + _PAUSE_STRENGTH * (np.abs(pauses_s[near] - cuts_s) < _TOGETHER_S)
        cues_s = np.array([cue.start_s for cue in cues], float)
        strengths = (cuts, _PAUSE_STRENGTH * pauses, np.full(len(cues), _CUE_STRENGTH))
        return np.concatenate([cuts_s, pauses_s, cues_s]), np.concatenate(strengths).clip(max=1)

    def blanks(self, cues: Sequence[Cue], end_s: float, hears_sound: bool) -> np.ndarray:
        """Return the start and end, (n, 2), of each stretch of black, bars, no signal or silence.

        Nothing is blank while somebody speaks. Black is not while there is sound, if the model
        `hears_sound`, and silence is only where there is no picture. A blue screen or snow is like
        black, but that its hiss or tone counts as silence.
        """
        if not len(self.times_s) and not len(self.levels_db):
            return np.zeros((0, 2))
        times_s = np.arange(self.levels_from_s + LEVEL_S / 2, end_s, LEVEL_S)
        silent = np.ones(len(times_s), bool)
        silent[: len(self.levels_db)] = self.levels_db[: len(times_s)] < _SILENT_DB
        blank = silent
        if len(self.times_s):
            kinds = self.kinds[(np.searchsorted(self.times_s, times_s) - 1).clip(0)]
            silent = silent | ((kinds == NO_SIGNAL) & self._steady(len(times_s)))
            is_empty = np.isin(kinds, (BLACK, NO_SIGNAL))
            blank = (kinds == BARS) | (is_empty & (silent | (not hears_sound)))
        for cue in cues:
            first, last = np.searchsorted(times_s, [cue.start_s or 0, cue.end_s or 0])
            # A cue may stay on after its words, so silence outweighs it.
            blank[first:last] &= silent[first:last] & (len(self.levels_db) > 0)
        spans: np.ndarray = self.levels_from_s + _spans(blank) * LEVEL_S
        return spans

    def _steady(self, count: int) -> np.ndarray:
        """Tell which of the first `count` levels lie in some seconds of even loudness."""
        from scipy.ndimage import maximum_filter1d, minimum_filter1d

        steady, width = np.zeros(count, bool), round(_STEADY_S / LEVEL_S) | 1
        if len(levels := self.levels_db[:count].astype(int)):
            spread = maximum_filter1d(levels, width) - minimum_filter1d(levels, width)
            steady[: len(levels)] = minimum_filter1d(spread, width) <= STEADY_DB
        return steady


def nearest(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the place of the nearest of some sorted numbers to each of the values."""
    return np.searchsorted((known[1:] + known[:-1]) / 2, values)


def _spans(mask: np.ndarray) -> np.ndarray:
    """Return the first place of each run of True and the place after its last, (n, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
