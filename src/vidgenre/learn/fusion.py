"""What a late fusion is: logits that are a sum of one term a channel and a bias."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.noise import with_noise
from vidgenre.learn.odds_curve import curved
from vidgenre.learn.targets import State, Targets

Scores = Mapping[str, np.ndarray]
"""(videos, genres) by channel name. A video that lacks a channel's source has a row of NaN."""


@dataclass(frozen=True)
class Member:
    """What a fusion knows of a channel besides its scores."""

    source: str
    group: str
    weight: float
    needs_labels: bool
    last_resort: bool = False


@dataclass(frozen=True)
class Terms:
    """Each channel's term, (videos, genres) and 0 where it is missing, and the bias.

    Calibration adds each video's label `noise`, and the `scale` by which it multiplied the terms.
    After training it also gives the `curve`: a log slope on each side of the `knots`.
    `label_noise` is the share of its agreement with a language model's labels that is mistaken.
    """

    channels: dict[str, np.ndarray]
    bias: np.ndarray
    noise: np.ndarray | float = 0.0
    scale: np.ndarray | float = 1.0
    curve: np.ndarray | None = None
    knots: tuple[float, ...] = ()
    label_noise: np.ndarray | float = 0.0

    def logits(self) -> np.ndarray:
        return sum(self.channels.values(), self.bias)

    def probabilities(self, multi_label: bool) -> np.ndarray:
        chances = with_noise(probabilities(self.logits(), multi_label), self.noise)
        if self.curve is not None:
            chances = curved(chances, self.curve, multi_label, self.knots)
        return with_noise(chances, self.label_noise)


@dataclass(frozen=True, kw_only=True)
class Fusion(ABC):
    """A recipe's table `fusion`."""

    kind: ClassVar[str]

    @abstractmethod
    def fit(self, scores: Scores, members: Mapping[str, Member], targets: Targets) -> State:
        """Learn from the channels' out-of-fold scores."""

    @abstractmethod
    def terms(self, scores: Scores, members: Mapping[str, Member], state: State) -> Terms:
        """Fuse. Without labels the state is empty."""

    def combinations(
        self, scores: Scores, members: Mapping[str, Member], state: State
    ) -> dict[str, np.ndarray]:
        """Return the scores of any partial fusions that an evaluation should list."""
        return {}


def present(scores: np.ndarray) -> np.ndarray:
    """Return which videos have a channel's source."""
    mask: np.ndarray = ~np.isnan(scores[:, 0])
    return mask


def sources_present(scores: Scores, members: Mapping[str, Member]) -> dict[str, np.ndarray]:
    """Return which videos have each source."""
    found: dict[str, np.ndarray] = {}
    for name, member in members.items():
        found[member.source] = found.get(member.source, False) | present(scores[name])
    return found


def keeping(scores: Scores, names: set[str]) -> Scores:
    """Return the scores as if only the named channels had their sources."""
    return {name: s if name in names else np.full_like(s, np.nan) for name, s in scores.items()}
