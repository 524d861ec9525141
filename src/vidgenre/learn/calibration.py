"""Turning the fusion's logits into probabilities that mean what they say.

The logits get a scale that falls as the first genre's lead grows, since twice the lead is worth
less than twice the logits. With labels, each set of sources has its own scale, and all the sets
then share one curve through the probabilities. For the fusion's evidence e and bias b:

    scale = exp(log_scale) * ((1 + max(e) - mean(e)) / (1 + usual_lead)) ** saturation
    p = (1 - noise) * softmax(scale * e + b) + noise / genres

Nothing else enters the confidence. The margin over the second genre, the channels' agreement and
the amount of text told little more about which answers are right.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np

from vidgenre.learn.fusion import Fusion, Member, Scores, Terms, keeping, sources_present
from vidgenre.learn.likelihood import log_loss
from vidgenre.learn.noise import USUAL_NOISE
from vidgenre.learn.odds_curve import fit_curve
from vidgenre.learn.targets import State, Targets
from vidgenre.records import SOURCES

_PRIOR_PRECISIONS = np.array([4.0, 16.0, 4.0])
_BOUNDS = [(-5, 5), (-0.8, 0.3), (-20, 20)]
# In a small set, a held-out video's genre is always the one that is short of examples. That
# distorts the fit in a way that the priors do not allow for, so it is trusted late.
_HALF_TRUSTED_AT = 60


@dataclass(frozen=True)
class Calibration:
    """A recipe's table `calibration`: the values that hold before any label has a say.

    Attributes:
        log_scale: the logarithm of the logits' scale, for the usual lead in the usual list.
        saturation: the scale goes with the first genre's lead to this power.
        noise: the share of videos that are filed under a genre at random.
        usual_lead: how far the first genre usually leads the mean, in logits.
        usual_genres: in a shorter list the genres lie further apart, so the same lead means more.
        shortness_power: the scale grows with the list's shortness to this power.
        knots: the log odds at which a trained model's curve may bend.
    """

    log_scale: float = 0.15
    saturation: float = -0.5
    noise: float = USUAL_NOISE
    usual_lead: float = 3.0
    usual_genres: int = 16
    shortness_power: float = 0.75
    knots: tuple[float, ...] = (-2.0, 0.0, 2.0)

    def __post_init__(self) -> None:
        if not (abs(self.log_scale) <= 5 and -0.8 <= self.saturation <= 0.3):
            raise ValueError("log_scale must be from -5 to 5, and saturation from -0.8 to 0.3")
        if not (0.001 <= self.noise < 1 and 0 <= self.shortness_power <= 2):
            raise ValueError("noise must be from 0.001 to under 1, and shortness_power 0 to 2")
        if self.usual_lead < 0 or self.usual_genres < 2 or sorted(self.knots) != [*self.knots]:
            raise ValueError("usual_lead must be 0 or more, usual_genres 2 or more, knots rising")

    def prior(self, genres: int) -> np.ndarray:
        """Return the log scale, saturation, shift and noise of a model without labels."""
        row = np.array([self.log_scale, self.saturation, 0.0, self.noise])
        if genres < self.usual_genres:
            row[0] += self.shortness_power * np.log(self.usual_genres / genres)
        else:
            # The best of many genres leads far by chance. That much must not saturate the scale.
            by_chance = _chance_lead(genres) / _chance_lead(self.usual_genres)
            row[0] -= self.saturation * np.log(by_chance)
        return row

    def log_lead(self, evidence: np.ndarray) -> np.ndarray:
        """Measure how far the first genre leads the mean, (videos, 1); 0 for the usual lead."""
        lead: np.ndarray = np.log((1 + evidence.max(1) - evidence.mean(1)) / (1 + self.usual_lead))
        return lead[:, None]


class HeldOutFusion:
    """The fusion fitted without each fold, so that it can score the training videos fairly."""

    def __init__(
        self, fusion: Fusion, scores: Scores, members: Mapping[str, Member], targets: Targets
    ) -> None:
        self._fusion, self._members = fusion, members
        self._folds = []
        for held in targets.held_out():
            rest = held if held.all() else ~held  # A single video has no others to learn from.
            self._folds.append((held, fusion.fit(_rows(scores, rest), members, targets.only(rest))))

    def terms(self, scores: Scores) -> Terms:
        shape = next(iter(scores.values())).shape
        found = Terms({name: np.zeros(shape) for name in scores}, np.zeros(shape))
        for held, state in self._folds:
            own = self._fusion.terms(_rows(scores, held), self._members, state)
            found.bias[held] = own.bias
            for name, term in own.channels.items():
                found.channels[name][held] = term
        return found


def fit_calibration(
    fusion: HeldOutFusion,
    scores: Scores,
    members: Mapping[str, Member],
    targets: Targets,
    settings: Calibration,
) -> State:
    """Fit each set of sources on all the videos that have it, with their other sources hidden."""
    having = sources_present(scores, members)
    usual = settings.prior(
        settings.usual_genres if targets.multi_label else targets.labels.shape[1]
    )
    table = np.tile(usual, (2 ** len(SOURCES), 1))
    # A genre's only example teaches nothing here: the fold that scores it has never seen one.
    known = targets.labels[:, targets.labels.sum(0) > 1].any(1)
    for size in range(1, len(having) + 1):
        for sources in combinations(having, size):
            rows = np.all([known, *(having[source] for source in sources)], axis=0)
            if rows.any():
                names = {name for name, member in members.items() if member.source in sources}
                terms, own = fusion.terms(keeping(scores, names)), targets.only(rows)
                evidence = (terms.logits() - terms.bias)[rows]
                best = _fit(
                    evidence, settings.log_lead(evidence), terms.bias[rows], own, usual[:-1]
                )
                # With few genres we start out more confident. If the labels disagree with the
                # genres' names, as with code names, that extra confidence is removed at once.
                start = usual.copy()
                start[0] = np.clip(best[0], settings.log_scale, usual[0])
                # Labels also take away the allowance for noise, whose work the curve then does.
                change = _trust(own.weights()) * (np.append(best, 0) - start)
                table[sum(map(_bit, sources))] = start + change
    state = {"table": table}
    if (rows := known & np.any(list(having.values()), axis=0)).any():
        terms = calibrated(fusion.terms(scores), having, state, settings)
        chances = terms.probabilities(targets.multi_label)[rows]
        counts = targets.only(rows).weights()
        curve = fit_curve(
            chances, targets.labels[rows], counts, targets.multi_label, settings.knots
        )
        state["curve"] = _trust(counts) * curve
    return state


def calibrated(
    terms: Terms, having: Mapping[str, np.ndarray], state: State, settings: Calibration
) -> Terms:
    """Scale each video's terms for the sources that it has. Without labels the state is empty."""
    rows = settings.prior(terms.bias.shape[1])[None]
    if state:
        rows = state["table"][sum(_bit(name) * has for name, has in having.items())]
    log_scale, exponent, shift, noise = np.hsplit(rows, rows.shape[1])
    scale = np.exp(log_scale + exponent * settings.log_lead(terms.logits() - terms.bias))
    scaled = {name: term * scale for name, term in terms.channels.items()}
    curve = state.get("curve"), settings.knots, state.get("label_noise", 0.0)
    return Terms(scaled, terms.bias + shift, noise, scale, *curve)


def _chance_lead(genres: int) -> float:
    """Return the expected largest of so many standard normal values, by Blom's formula."""
    return NormalDist().inv_cdf((genres - 0.375) / (genres + 0.25))


def _fit(
    evidence: np.ndarray,
    log_lead: np.ndarray,
    bias: np.ndarray,
    targets: Targets,
    usual: np.ndarray,
) -> np.ndarray:
    from scipy.optimize import minimize

    counts = targets.weights()

    def objective(at: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = evidence * np.exp(at[0] + at[1] * log_lead)
        loss, slopes = log_loss(scaled + bias + at[2], targets.labels, counts, targets.multi_label)
        by_scale, away = slopes * scaled, _PRIOR_PRECISIONS * (at - usual)
        gradient = np.array([by_scale.sum(), (by_scale * log_lead).sum(), slopes.sum()])
        return loss + away @ (at - usual) / 2, gradient + away

    best: np.ndarray = minimize(objective, usual, jac=True, bounds=_BOUNDS).x
    return best


def _trust(counts: np.ndarray) -> float:
    return 1 / (1 + (_HALF_TRUSTED_AT / float(counts.sum())) ** 2)


def _bit(source: str) -> int:
    return 1 << SOURCES.index(source)


def _rows(scores: Scores, rows: np.ndarray) -> Scores:
    return {name: own[rows] for name, own in scores.items()}
