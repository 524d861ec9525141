"""The default fusion: one non-negative weight a channel, pulled toward the recipe's own.

With no labels the weights are the recipe's. Labels move them only as far as they give cause, so
one model serves from none to thousands.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from vidgenre.learn.fusion import Fusion, Member, Scores, Terms, present, sources_present
from vidgenre.learn.noise import noisy_loss
from vidgenre.learn.targets import State, Targets

# A trained channel is expected to reach half its weight at this many examples a genre.
_HALF_TRUSTED_AT = 8
# A genre's bias starts from how common the genre is, with this weight.
_COMMONNESS_WEIGHT = 0.5


@dataclass(frozen=True, kw_only=True)
class WeightedFusion(Fusion):
    """
    Attributes:
        pull: the precision of the Gaussian prior on each weight, around the recipe's.
        bias_pull: the same for each genre's bias, around 0.
        repetition: a video's sources partly repeat each other, so each of k counts as k to this
            power.
    """

    kind: ClassVar[str] = "weighted"

    pull: float = 20.0
    bias_pull: float = 5.0
    repetition: float = -0.4

    def __post_init__(self) -> None:
        if not -1 <= self.repetition <= 0:
            raise ValueError("repetition must be from -1 to 0")

    def fit(self, scores: Scores, members: Mapping[str, Member], targets: Targets) -> State:
        examples = targets.weights() @ targets.labels
        seen, typical = examples > 0, np.median(examples[examples > 0])
        trained = np.array([member.needs_labels for member in members.values()])
        scale = 1 / np.where(trained, [_spread(scores[name][:, seen]) for name in members], 1)
        prior = _recipe_weights(members)
        prior[trained] *= typical / (typical + _HALF_TRUSTED_AT)
        # A genre with few examples or none keeps the weights that suit descriptions alone.
        kept = np.outer(~trained, (1 + examples) ** -2.0)
        fitted = 1 - kept
        # A last resort is weak, so it gives way to a trained channel of its source, genre by genre.
        learned = {member.source for member in members.values() if member.needs_labels}
        yielding = np.array([one.last_resort and one.source in learned for one in members.values()])
        yielding &= ~trained
        kept[yielding], fitted[yielding] = 1 / (1 + (examples / _HALF_TRUSTED_AT) ** 2), 0

        inputs = _discounted(scores, members, self.repetition) * scale[:, None]
        fixed = np.einsum("ncg,cg->ng", inputs, prior[:, None] * kept)
        # How common a genre is enters as one more input, the same for every video.
        commonness = np.log((examples + 1) / (typical + 1)) * seen
        inputs = np.insert(inputs * fitted, len(members), commonness, axis=1)
        best, biases = self._solve(
            np.ascontiguousarray(inputs[:, :, seen].transpose(0, 2, 1)),
            fixed[:, seen],
            np.append(prior, _COMMONNESS_WEIGHT),
            replace(targets, labels=targets.labels[:, seen]),
        )
        bias = best[-1] * commonness + biases.mean()
        bias[seen] += biases - biases.mean()
        weights = best[:-1, None] * fitted + prior[:, None] * kept
        return {"weights": weights * scale[:, None], "bias": bias}

    def _solve(
        self, inputs: np.ndarray, fixed: np.ndarray, prior: np.ndarray, targets: Targets
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the likeliest weights and biases, given inputs (videos, genres, weights)."""
        from scipy.optimize import minimize

        (_, genres, count), videos = inputs.shape, targets.weights()
        # After the weights and biases come a common bias, for independent genres, and the noise.
        start = np.concatenate(
            [prior, np.zeros(genres), [-np.log(genres) * targets.multi_label, 0]]
        )
        pulls = np.repeat([self.pull, self.bias_pull, 0.01, 0], [count, genres, 1, 1])

        def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
            logits = fixed + inputs @ at[:count] + at[count:-2] + at[-2]
            loss = noisy_loss(logits, at[-1], targets.labels, videos, targets.multi_label)
            by_weights = loss.by_logits.ravel() @ inputs.reshape(-1, count)
            by_biases = loss.by_logits.sum(0)
            gradient = np.concatenate([by_weights, by_biases, [by_biases.sum(), loss.by_log_odds]])
            away = pulls * (at - start)
            return loss.value + away @ (at - start) / 2, gradient + away

        bounds = [(0, 100)] * count + [(-20, 20)] * (genres + 2)
        best = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return best[:count], best[count:-2] + best[-2]

    def terms(self, scores: Scores, members: Mapping[str, Member], state: State) -> Terms:
        weights = state["weights"] if state else _recipe_weights(members)[:, None]
        terms = _discounted(scores, members, self.repetition) * weights
        bias = np.broadcast_to(state.get("bias", 0.0), terms[:, 0].shape)
        return Terms(dict(zip(members, terms.swapaxes(0, 1), strict=True)), bias)


def _recipe_weights(members: Mapping[str, Member]) -> np.ndarray:
    return np.array([member.weight for member in members.values()])


def _discounted(scores: Scores, members: Mapping[str, Member], power: float) -> np.ndarray:
    """Return (videos, channels, genres), with 0 for what is missing."""
    sources = np.sum(list(sources_present(scores, members).values()), axis=0)
    stacked = np.stack([scores[name] for name in members], axis=1)
    discount = np.maximum(sources, 1)[:, None, None] ** power
    return np.where(np.isnan(stacked), 0, stacked * discount)


def _spread(scores: np.ndarray) -> float:
    """Return the scores' root mean square, or a usual one if no fold could learn anything."""
    known = scores[present(scores)]
    return float(np.sqrt(np.square(known).mean())) if known.any() else 0.1
