"""The 2012 paper's fusion: a logistic regression for each group, then one weight an input.

With z_c for a channel's standardised out-of-fold responses, the logits are

    a_low * sum(W_c z_c, low-level) + a_det * sum(W_c z_c, detectors)
        + a_transcript * z_transcript + a_metadata * z_metadata + b

Both stages are regularised toward a plain mean of their inputs, and count one uploader's videos of
one genre as one example. A few hundred videos often come from a few dozen uploaders, and a free
first stage would learn those uploaders in place of the genres.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vidgenre.learn.fusion import Fusion, Member, Scores, Terms, present
from vidgenre.learn.likelihood import probabilities
from vidgenre.learn.svm import Linear
from vidgenre.learn.targets import State, Targets
from vidgenre.papers.fusions.logistic import fit_shared_weights, search_logistic

LOW_LEVEL, DETECTORS = "low-level", "detectors"
# A genre that the folds could hardly learn has nearly constant responses. Its deviation counts as
# at least this share of the others', or standardising would blow rounding errors up.
_LEAST_SPREAD = 0.1


@dataclass(frozen=True, kw_only=True)
class StagedFusion(Fusion):
    """The groups `low-level` and `detectors` are each fused first; other channels join after.

    Attributes:
        c: the inverse strengths of regularisation to try in the first stage, which draws its
            weights toward the plain mean of the channels.
    """

    kind: ClassVar[str] = "staged"

    c: tuple[float, ...] = (0.0001, 0.001, 0.01)

    def __post_init__(self) -> None:
        if min(self.c, default=0) <= 0:
            raise ValueError("c must list at least one value, each over 0")

    def fit(self, scores: Scores, members: Mapping[str, Member], targets: Targets) -> State:
        moments = np.array([_moments(scores[name]) for name in members])
        state = {"means": moments[:, 0], "spreads": moments[:, 1]}
        rows, tested = _testable(targets)
        standard = {n: z[rows][:, tested] for n, z in _standard(scores, members, state).items()}
        narrow = replace(targets.only(rows), labels=targets.labels[rows][:, tested])
        mixing, inputs, biases = {}, [], []
        for names in _inputs(members):
            output = np.mean([standard[name] for name in names], axis=0)
            plain = np.eye(tested.sum()) / len(names)
            first = Linear(np.tile(plain, (len(names), 1)), np.zeros(len(plain)))
            having = _having(scores, names)[rows]
            if members[names[0]].group in (LOW_LEVEL, DETECTORS) and having.any():
                joined = np.hstack([standard[name][having] for name in names])
                first, output[having] = search_logistic(
                    joined, narrow.only(having), self.c, first.weights
                )
            for name, weights in zip(names, np.split(first.weights, len(names)), strict=True):
                mixing[name] = _widened(weights, tested)
            inputs.append(output)
            biases.append(_padded(first.bias, tested))

        state["mixing"] = np.array([mixing[name] for name in members])
        state["first_biases"] = np.array(biases)
        for name, kept in (("all", np.ones(len(inputs), bool)), ("content", _content(members))):
            second = fit_shared_weights(np.stack(inputs, axis=2) * kept, narrow)
            state[f"{name}_weights"] = second.weights * kept
            state[f"{name}_bias"] = _padded(second.bias, tested)
        return state | {"multi_label": np.array(targets.multi_label)}

    def terms(self, scores: Scores, members: Mapping[str, Member], state: State) -> Terms:
        return _second(_first(scores, members, state), members, state, "all")

    def combinations(
        self, scores: Scores, members: Mapping[str, Member], state: State
    ) -> dict[str, np.ndarray]:
        first, logits = _first(scores, members, state), {}
        for names, bias in zip(_inputs(members), state["first_biases"], strict=True):
            if (group := members[names[0]].group) in (LOW_LEVEL, DETECTORS):
                fused = sum((first[name] for name in names), bias)
                logits[group] = np.where(_having(scores, names)[:, None], fused, np.nan)
        if _content(members).any():
            logits["all content"] = _second(first, members, state, "content").logits()
        logits["all"] = _second(first, members, state, "all").logits()
        independent = bool(state["multi_label"])
        with np.errstate(invalid="ignore"):
            return {name: probabilities(own, independent) for name, own in logits.items()}


def _testable(targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Return the videos and the genres that the fusion can learn from.

    A genre that lies in one fold is scored there by SVMs that never saw it. From that, a
    regression would learn to give the genre to whatever responds least.
    """
    folds = sum((targets.labels[held].any(0) for held in targets.held_out()), np.zeros(1))
    if (tested := folds > 1).sum() < 2:
        return np.zeros(len(targets.labels), bool), np.ones(targets.labels.shape[1], bool)
    return np.asarray(targets.labels[:, tested].any(1) | targets.multi_label), tested


def _widened(weights: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Let an untested genre trust its own response as far as the others do theirs."""
    whole = np.eye(len(tested)) * max(weights.diagonal().mean(), 0)
    whole[np.ix_(tested, tested)] = weights
    return whole


def _padded(bias: np.ndarray, tested: np.ndarray) -> np.ndarray:
    whole = np.full(len(tested), bias.min())
    whole[tested] = bias
    return whole


def _inputs(members: Mapping[str, Member]) -> list[list[str]]:
    """Return the channels behind each input of the second stage."""
    inputs: dict[tuple[str, str], list[str]] = {}
    for name, member in members.items():
        fused_first = member.group in (LOW_LEVEL, DETECTORS)
        inputs.setdefault((member.group, "" if fused_first else name), []).append(name)
    return list(inputs.values())


def _content(members: Mapping[str, Member]) -> np.ndarray:
    return np.array([members[names[0]].source != "metadata" for names in _inputs(members)])


def _having(scores: Scores, names: list[str]) -> np.ndarray:
    return np.asarray(np.any([present(scores[name]) for name in names], axis=0))


def _moments(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each genre's mean and standard deviation."""
    known = scores[present(scores)]
    if not len(known):
        return np.zeros(scores.shape[1]), np.ones(scores.shape[1])
    spread = known.std(0)
    return known.mean(0), np.maximum(spread, _LEAST_SPREAD * spread.mean() or 1)


def _standard(scores: Scores, members: Mapping[str, Member], state: State) -> dict[str, np.ndarray]:
    """Standardise; a missing source then lies at the mean, and says nothing."""
    return {
        name: np.nan_to_num((scores[name] - mean) / spread)
        for name, mean, spread in zip(members, state["means"], state["spreads"], strict=True)
    }


def _first(scores: Scores, members: Mapping[str, Member], state: State) -> dict[str, np.ndarray]:
    """Return each channel's part of its input to the second stage."""
    standard = _standard(scores, members, state)
    return {name: standard[name] @ own for name, own in zip(members, state["mixing"], strict=True)}


def _second(
    first: Mapping[str, np.ndarray], members: Mapping[str, Member], state: State, which: str
) -> Terms:
    weighted = zip(_inputs(members), state[f"{which}_weights"], strict=True)
    terms = {name: weight * first[name] for names, weight in weighted for name in names}
    return Terms(terms, np.broadcast_to(state[f"{which}_bias"], next(iter(terms.values())).shape))
