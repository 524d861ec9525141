"""The 2011 paper's fusion: plain means of channels, scaled, and weighted by hand into runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from vidgenre.errors import InputError
from vidgenre.learn.fusion import Fusion, Member, Scores, Terms, present
from vidgenre.learn.targets import State, Targets
from vidgenre.papers.fusions.staged_fusion import DETECTORS, LOW_LEVEL

Run = Literal["RUN1", "RUN3", "RUN4", "RUN5", "ALL", "ALL without metadata"]

RUNS: dict[Run, dict[str, float]] = {
    "RUN1": {"transcript": 1},
    "RUN3": {"C-AV": 1, "C-TV11": 1, "C-TEXT": 2.5},
    "RUN4": {"C-AV": 1, "C-TEXT": 1.25},
    "RUN5": {"C-TV11": 1, "C-TEXT": 1.25},
    "ALL": {"transcript": 1, "C-AV": 1, "C-TV11": 4, "metadata": 8},
    "ALL without metadata": {"transcript": 1, "C-AV": 1, "C-TV11": 4},
}
# The groups and the source of the channels that each of the paper's means takes; "" for any.
_MEANS = {
    "C-AV": (LOW_LEVEL, ""),
    "C-TV11": (DETECTORS, ""),
    "C-TEXT": ("text", ""),
    "transcript": ("text", "speech"),
    "metadata": ("text", "metadata"),
}


@dataclass(frozen=True, kw_only=True)
class FixedFusion(Fusion):
    """Only scales are learned. A channel outside the paper's groups joins with its own weight.

    Attributes:
        run: whose weights give the model's scores. An evaluation lists all the runs.
    """

    kind: ClassVar[str] = "fixed"

    run: Run = "ALL"

    def fit(self, scores: Scores, members: Mapping[str, Member], targets: Targets) -> State:
        means = _means(members)
        if not self._weights(members).keys() & means.keys():
            raise InputError(
                f"The run {self.run} reads {', '.join(RUNS[self.run])}, which none of the channels "
                f"at hand ({', '.join(members)}) feeds. Choose others with --use, or another run."
            )
        # One constant a channel changes no ranking, and lets 0 stand for a missing source.
        known = [scores[name][present(scores[name])] for name in members]
        state = {"centres": np.array([own.mean() if own.size else 0.0 for own in known])}
        spreads = []
        for names in means.values():
            mean = np.sum(list(_shares(scores, members, names, state).values()), axis=0)
            mean = mean[_count(scores, names) > 0]
            spreads.append(mean.std(0).max() if len(mean) else 0.0)
        share = (targets.labels.sum() + 1) / (targets.labels.size + 2)
        return state | {
            "spreads": np.array([spread if spread > 1e-6 else 1.0 for spread in spreads]),
            "bias": np.array(np.log(share / (1 - share)) if targets.multi_label else 0.0),
        }

    def terms(self, scores: Scores, members: Mapping[str, Member], state: State) -> Terms:
        terms = _weighted(scores, members, state, self._weights(members))
        return Terms(terms, np.full(next(iter(terms.values())).shape, state["bias"]))

    def combinations(
        self, scores: Scores, members: Mapping[str, Member], state: State
    ) -> dict[str, np.ndarray]:
        """Return the three means and the runs, as the paper ranks them: without a softmax."""
        means, found = _means(members), {}
        recipes = {name: {name: 1.0} for name in ("C-AV", "C-TV11", "C-TEXT")} | RUNS
        for name, weights in recipes.items():
            if names := [channel for mean in weights for channel in means.get(mean, ())]:
                total = np.sum(list(_weighted(scores, members, state, weights).values()), axis=0)
                found[name] = np.where(_count(scores, names)[:, None] > 0, total, np.nan)
        return found

    def _weights(self, members: Mapping[str, Member]) -> dict[str, float]:
        return {f"+{name}": members[name].weight for name in _others(members)} | RUNS[self.run]


def _others(members: Mapping[str, Member]) -> list[str]:
    groups = {group for group, _ in _MEANS.values()}
    return [name for name, member in members.items() if member.group not in groups]


def _means(members: Mapping[str, Member]) -> dict[str, list[str]]:
    """Return the channels of each mean that has any."""
    means = {
        mean: [n for n, m in members.items() if m.group == group and source in ("", m.source)]
        for mean, (group, source) in _MEANS.items()
    }
    means |= {f"+{name}": [name] for name in _others(members)}
    return {mean: names for mean, names in means.items() if names}


def _count(scores: Scores, names: list[str]) -> np.ndarray:
    return np.array([present(scores[name]) for name in names]).sum(0)


def _shares(
    scores: Scores, members: Mapping[str, Member], names: list[str], state: State
) -> dict[str, np.ndarray]:
    """Return each channel's part of the mean of those that a video has."""
    centres = dict(zip(members, state["centres"], strict=True))
    count = np.maximum(_count(scores, names), 1)[:, None]
    return {name: np.nan_to_num(scores[name] - centres[name]) / count for name in names}


def _weighted(
    scores: Scores, members: Mapping[str, Member], state: State, weights: Mapping[str, float]
) -> dict[str, np.ndarray]:
    """Return each channel's term in a weighted average of the scaled means."""
    means = _means(members)
    terms = {name: np.zeros(scores[name].shape) for name in members}
    total = sum(weights.get(mean, 0) for mean in means) or 1
    for (mean, names), spread in zip(means.items(), state["spreads"], strict=True):
        if mean in weights:
            for name, share in _shares(scores, members, names, state).items():
                terms[name] += share * (weights[mean] / spread / total)
    return terms
