"""What each window of a recording says of the genre, and how far it is to be believed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.model import Model
from vidgenre.model.model import VideoFeatures
from vidgenre.results import Reason
from vidgenre.timelines.recording import Recording
from vidgenre.timelines.windows import Window, embedded

_BATCH = 256


@dataclass(frozen=True)
class Votes:
    """The windows of one source, in order. Each array has a row a window.

    Attributes:
        chances: of each genre, and last of none of them. All are 0 where there is nothing to judge.
        novelty: falls from 1 to 0 as a frame's scene fills the time around it; else it is 1.
    """

    windows: Sequence[Window]
    chances: np.ndarray
    novelty: np.ndarray

    @property
    def say(self) -> np.ndarray:
        """How much each window has to say: 0 if all genres are as likely, or it never changes."""
        by_chance = 1 / (self.chances.shape[1] - 1)
        lead = (self.chances.max(1) - by_chance).clip(0) / ((1 - by_chance) or 1)
        say: np.ndarray = lead * self.novelty
        return say


class Voting:
    """Judges each window once, as a video that has that source alone."""

    def __init__(self, recording: Recording, model: Model) -> None:
        self._recording, self.model = recording, model
        self.settings = model.recipe.setup.timeline
        self.states = len(model.genres) + 1
        self._chances: dict[Window, np.ndarray] = {}

    def votes(self, source: str) -> Votes:
        """Return the votes of the windows that have been looked at so far."""
        windows, found = self._recording.seen(source), self._recording.found
        new = [window for window in windows if window not in self._chances]
        for first in range(0, len(new), _BATCH):
            batch = new[first : first + _BATCH]
            self._chances |= zip(batch, self._judged([found[w] for w in batch]), strict=True)
        chances = np.array([self._chances[window] for window in windows]).reshape(-1, self.states)
        novelty = self._novelty(windows) if source == "frames" else np.ones(len(windows))
        return Votes(windows, chances, novelty)

    def _judged(self, videos: Sequence[VideoFeatures]) -> np.ndarray:
        judged = self.model.judge(videos)
        chances = judged.probabilities / judged.probabilities.sum(1, keepdims=True)
        chances[judged.blank] = 1 / chances.shape[1]
        log_odds = judged.misfit_log_odds - self.settings.misfit_margin
        none = (1 + np.tanh(log_odds / 2)) / 2 * judged.misfit
        # A slate or a plain colour is as likely as not to belong to the item around it.
        none[judged.reasons == Reason.BLANK_PICTURE] = 0.5
        chances = np.column_stack([chances * (1 - none[:, None]), none])
        chances[judged.reasons == Reason.NOTHING] = 0
        return chances.astype(np.float32)

    def _novelty(self, frames: Sequence[Window]) -> np.ndarray:
        """A picture that stays for minutes, as in a studio, cannot tell where an item ends."""
        novelty = np.ones(len(frames))
        found = (embedded(self._recording.found[window]) for window in frames)
        known = {row: one.arrays["embeddings"][0] for row, one in enumerate(found) if one}
        if len(known) < 2:
            return novelty
        vectors = np.array(list(known.values()), np.float32)
        times_s = np.array([frames[row].middle_s for row in known])
        lengths_s, around_s = np.gradient(times_s), self.settings.around_s
        spans = np.searchsorted(times_s, times_s[:, None] + [-around_s, around_s])
        for row, vector, (first, last) in zip(known, vectors, spans, strict=True):
            differs = vectors[first:last] @ vector < self.settings.same_scene
            novelty[row] = lengths_s[first:last] @ differs / lengths_s[first:last].sum()
        return np.minimum(novelty / self.settings.full_novelty, 1)
