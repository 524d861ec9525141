"""Letting "none of these" compete with the genres.

Among its own genres a model must always find a best one. So the channels that need no label also
score the subjects of the list `general`, which span what videos are usually about. The subjects
that no genre covers together stand for "none of these".
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vidgenre.inputs import read_genres
from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.targets import State
from vidgenre.model.channels.channel import unit
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime
from vidgenre.records import SOURCES, Genre

# A genre covers a subject not at all at the first cosine, and wholly at the second.
_COVERING_COSINES = (0.2, 0.5)
# A genre half covers a subject that gets this share of its labelled videos.
_HALF_COVERING_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Background:
    """The subjects that compete with a model's genres.

    Attributes:
        channels: the states with which channels score the genres and then the subjects.
        coverage: (sources, subjects), how far each subject is one of the genres, from 0 to 1, in
            the eyes of each source. A video is not affected by a source that it lacks.
        softness: at 1, the probabilities on each side are summed; near 0, only its best counts.
    """

    channels: Mapping[str, State] = field(default_factory=dict)
    coverage: np.ndarray = field(default_factory=lambda: np.zeros((len(SOURCES), 0)))
    softness: float = 1.0

    @classmethod
    def describe(cls, genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> Background:
        """Find from the descriptions which subjects the genres cover."""
        subjects = read_genres("general")
        channels = {
            name: channel.prepare((*genres, *subjects), recipe.setup, runtime)
            for name, channel in recipe.channels.items()
            if not channel.needs_labels
        }
        nearest = np.zeros((len(SOURCES), len(subjects)))
        for name, state in channels.items():
            if "genres" in state:
                row = SOURCES.index(recipe.channels[name].source)
                own, others = np.split(state["genres"], [len(genres)])
                cosines = _cosines(np.vstack([own, state["members"]]), others)
                nearest[row] = np.maximum(nearest[row], cosines.max(0))
        return cls(channels, np.interp(nearest, _COVERING_COSINES, (0, 1)))

    @property
    def subjects(self) -> int:
        return int(self.coverage.shape[1])

    def fit(self, logits: np.ndarray, labels: np.ndarray) -> Background:
        """Also cover what the labelled videos are about, whatever their genres are called."""
        if not self.channels:
            return self
        heard = logits.any(1)
        shares = probabilities(logits[heard, labels.shape[1] :], multi_label=False)
        profiles = labels[heard].T @ shares / (labels[heard].sum(0)[:, None] + 1)
        learned = profiles**2 / (profiles**2 + _HALF_COVERING_SHARE**2)
        return replace(self, coverage=np.maximum(self.coverage, learned.max(0)))

    def leads(self, logits: np.ndarray, having: Mapping[str, np.ndarray]) -> np.ndarray:
        """Return the log odds of "none of these", from logits (videos, genres and subjects).

        They are −∞ for a video of which these channels heard nothing.

        Args:
            having: which videos have each source.
        """
        genres = logits.shape[1] - self.subjects
        by_source = [np.outer(has, self.coverage[SOURCES.index(s)]) for s, has in having.items()]
        covered = np.max(by_source, axis=0)
        with np.errstate(divide="ignore"):
            inside = logits / self.softness + np.pad(np.log(covered), ((0, 0), (genres, 0)))
            outside = logits[:, genres:] / self.softness + np.log1p(-covered)
        leads = np.logaddexp.reduce(outside, axis=1) - np.logaddexp.reduce(inside, axis=1)
        return np.where(logits.any(1), leads * self.softness, -np.inf)


def _cosines(genres: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Return (genres, subjects). All phrases are alike, so the subjects' mean is taken away."""
    centre = subjects.mean(0)
    cosines: np.ndarray = unit(genres - centre) @ unit(subjects - centre).T
    return cosines
