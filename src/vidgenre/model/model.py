"""Scoring videos with a model."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.calibration import calibrated
from vidgenre.learn.decision import Thresholds, confidences, given_genres
from vidgenre.learn.fusion import Scores, Terms, sources_present
from vidgenre.learn.targets import State
from vidgenre.model.recipes import Recipe
from vidgenre.records import Genre

VideoFeatures = Mapping[Extractor, Features]
"""One video's features."""


@dataclass(frozen=True)
class Judgement:
    """A model's arithmetic for some videos. Every array has a row a video.

    Attributes:
        scores: each channel's.
        having: which videos have each source.
        terms: the calibrated parts of the logits.
        given: the genres that the model gives, bool (videos, genres).
        confidence: the probability of the least likely given genre.
        blank: there was nothing to judge by.
        misfit: some subject outside the genres fits far better.
    """

    scores: Scores
    having: dict[str, np.ndarray]
    terms: Terms
    probabilities: np.ndarray
    given: np.ndarray
    confidence: np.ndarray
    blank: np.ndarray
    misfit: np.ndarray
    accepted: np.ndarray


@dataclass(frozen=True, eq=False)
class Model:
    """A model, trained or made from descriptions alone. Every scale in it is fixed.

    Attributes:
        examples: how many training videos each genre had.
        muted: channels that `using` has set aside; they count as missing sources.
    """

    genres: tuple[Genre, ...]
    recipe: Recipe = field(repr=False)
    channels: Mapping[str, State] = field(repr=False)
    fusion: State = field(default_factory=dict, repr=False)
    calibration: State = field(default_factory=dict, repr=False)
    thresholds: Thresholds = field(default_factory=Thresholds)
    multi_label: bool = False
    examples: tuple[int, ...] = ()
    muted: frozenset[str] = frozenset()

    @property
    def names(self) -> list[str]:
        """The genres' names, in the order of every array's columns."""
        return [genre.name for genre in self.genres]

    @property
    def trained(self) -> bool:
        return any(self.examples)

    @property
    def extractors(self) -> list[Extractor]:
        """What must be extracted from a video to judge it."""
        used = (e for name, e in self.recipe.extractors.items() if name not in self.muted)
        return list(dict.fromkeys(used))

    def using(self, use: str | Iterable[str] | None) -> Model:
        """Return the model limited to some of its sources, groups or channels."""
        if use is None:
            return self
        return replace(self, muted=frozenset(self.recipe.channels.keys() - self.recipe.chosen(use)))

    def features(self, channel: str, video: VideoFeatures) -> Features | None:
        """Return what a channel reads in a video, or None if the video lacks its source."""
        return None if channel in self.muted else video.get(self.recipe.extractors[channel]) or None

    def scores(self, videos: Sequence[VideoFeatures]) -> Scores:
        """Return every channel's scores."""
        return {name: self.channel_scores(name, videos) for name in self.recipe.channels}

    def channel_scores(self, name: str, videos: Sequence[VideoFeatures]) -> np.ndarray:
        scores = np.full((len(videos), len(self.genres)), np.nan)
        channel = self.recipe.channels[name]
        if self.trained or not channel.needs_labels:
            rows, found = self._apply(channel.score, name, videos)
            if rows:
                scores[rows] = found
        return scores

    def terms(self, scores: Scores) -> Terms:
        """Fuse and calibrate."""
        members = self.recipe.members
        fused = self.recipe.fusion.terms(scores, members, self.fusion)
        return calibrated(fused, sources_present(scores, members), self.calibration)

    def probabilities(self, scores: Scores) -> np.ndarray:
        return self.terms(scores).probabilities(self.multi_label)

    def rival_leads(self, videos: Sequence[VideoFeatures], scores: Scores) -> np.ndarray:
        """Return how far the best general subject leads the best genre, by descriptions alone."""
        own, rivals = [], []
        for name, channel in self.recipe.channels.items():
            rows, found = self._apply(channel.rivals, name, videos)
            if found is not None:
                own.append(np.nan_to_num(scores[name]) * channel.weight)
                rivals.append(np.zeros((len(videos), found.shape[1])))
                rivals[-1][rows] = found * channel.weight
        if not own:
            return np.zeros(len(videos))
        sources = np.sum(list(sources_present(scores, self.recipe.members).values()), axis=0)
        leads: np.ndarray = np.sum(rivals, axis=0).max(1) - np.sum(own, axis=0).max(1)
        return leads / np.sqrt(np.maximum(sources, 1))

    def judge(self, videos: Sequence[VideoFeatures]) -> Judgement:
        scores = self.scores(videos)
        having, terms = sources_present(scores, self.recipe.members), self.terms(scores)
        chances = terms.probabilities(self.multi_label)
        given = given_genres(chances, self.multi_label, self.thresholds.genre)
        confidence = confidences(chances, given)
        blank = ~np.any(list(having.values()), axis=0)
        misfit = self.rival_leads(videos, scores) > self.thresholds.misfit
        accepted = (confidence >= self.thresholds.accept) & ~blank & ~misfit
        return Judgement(scores, having, terms, chances, given, confidence, blank, misfit, accepted)

    def _apply(
        self,
        method: Callable[[Sequence[Features], State], np.ndarray | None],
        name: str,
        videos: Sequence[VideoFeatures],
    ) -> tuple[list[int], np.ndarray | None]:
        """Call a channel's method on the videos that have its source."""
        own = {row: f for row, video in enumerate(videos) if (f := self.features(name, video))}
        return list(own), method(list(own.values()), self.channels[name]) if own else None
