"""A model that builds on an earlier one: a blend of the two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from vidgenre.extraction import Plan
from vidgenre.learn.blending import blended, carried_over, likeliest_weight
from vidgenre.learn.targets import Targets
from vidgenre.model.fitting import labels_learned, trained_on
from vidgenre.model.model import Assessment, Judgement, Model, VideoFeatures
from vidgenre.networks import Runtime
from vidgenre.records import Genre


@dataclass(frozen=True, eq=False, kw_only=True)
class Blend(Model):
    """The fields that it inherits are those of the later model, which learns the new labels.

    Attributes:
        columns: where each of the earlier model's genres is in the later list; −1 if dropped.
        weight: the earlier model's share in the probabilities, from 0 to 1.
    """

    earlier: Model = field(repr=False)
    columns: np.ndarray = field(repr=False)
    weight: float = 1.0

    @classmethod
    def of(cls, later: Model, earlier: Model, columns: np.ndarray, weight: float = 1.0) -> Blend:
        return cls(**_model_fields(later), earlier=earlier, columns=columns, weight=weight)

    @cached_property
    def generations(self) -> tuple[Model, ...]:
        return (Model(**_model_fields(self)), *self.earlier.generations)

    @property
    def inherits_thresholds(self) -> bool:
        return self.weight > 0.5

    @property
    def extractors(self) -> Plan:
        return super().extractors + self.earlier.extractors

    def redescribed(self, genres: Sequence[Genre], runtime: Runtime) -> Model:
        if tuple(genres) == self.genres:
            return self
        earlier = redescribed_as(self.earlier, genres, self.columns, runtime)
        return Blend.of(super().redescribed(genres, runtime), earlier, self.columns, self.weight)

    def probabilities_by(
        self, channels: set[str], videos: Sequence[VideoFeatures], judged: Judgement
    ) -> np.ndarray:
        return self._only(channels).judge(videos).probabilities

    def deciding_part(self, judged: Judgement, column: int) -> tuple[Model, Judgement, int]:
        before = judged.earlier
        if before and not before.blank[0] and self.weight > 0.5 and column in self.columns:
            merged = np.where(self.columns == column, before.probabilities[0], -1)
            return self.earlier.deciding_part(before, int(merged.argmax()))
        return self, judged, column

    def fit_weight(
        self,
        videos: Sequence[VideoFeatures],
        targets: Targets,
        own: np.ndarray,
        contents: Sequence[str],
    ) -> tuple[Model, np.ndarray]:
        carried = self._ask_earlier(videos)[1]
        # What it says of its own training videos is no measure of it.
        seen = np.flatnonzero(trained_on(self.earlier, contents))
        carried[seen] = np.nan
        only_earlier = max(labels_learned(self.earlier) - targets.labels[seen].sum(), 0)
        # Squared, since a model of a few labels is mostly its descriptions, which both have.
        expected = only_earlier**2 / (only_earlier**2 + targets.labels.sum() ** 2)
        targets = replace(targets, multi_label=self.multi_label)
        weight = likeliest_weight(own, carried, targets, expected)
        return replace(self, weight=weight), blended(own, carried, weight, self.multi_label)

    def _assess(self, videos: Sequence[VideoFeatures]) -> Assessment:
        own, (earlier, carried) = super()._assess(videos), self._ask_earlier(videos)
        either = {name: has | own.having.get(name, False) for name, has in earlier.having.items()}
        # A video fits if it fits either model.
        most = np.where(earlier.misfit | earlier.blank, np.inf, 0)
        return replace(
            own,
            having=own.having | either,
            probabilities=blended(own.probabilities, carried, self.weight, self.multi_label),
            misfit_log_odds=np.minimum(own.misfit_log_odds, most),
            earlier=earlier,
        )

    def _ask_earlier(self, videos: Sequence[VideoFeatures]) -> tuple[Judgement, np.ndarray]:
        """Return the earlier model's judgement, and its probabilities in this one's columns."""
        several = self.multi_label
        judged = replace(self.earlier, several=several).judge(videos)
        carried = carried_over(judged.probabilities, self.columns, len(self.genres), several)
        return judged, np.where(judged.blank[:, None], np.nan, carried)

    def _only(self, channels: set[str]) -> Model:
        earlier = self.earlier._only(channels)
        return Blend.of(super()._only(channels), earlier, self.columns, self.weight)


def redescribed_as(
    model: Model, later: Sequence[Genre], columns: np.ndarray, runtime: Runtime
) -> Model:
    """Give a model the descriptions of a later list of genres. Merged genres keep their own."""
    own = [
        replace(genre, description=later[column].description)
        if column >= 0 and (columns == column).sum() == 1
        else genre
        for genre, column in zip(model.genres, columns, strict=True)
    ]
    return model.redescribed(own, runtime)


def _model_fields(model: Model) -> dict[str, Any]:
    return {one.name: getattr(model, one.name) for one in fields(Model)}
