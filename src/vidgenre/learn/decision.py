"""From probabilities to genres, and to the choice between accepting and reviewing them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from vidgenre.learn.hierarchy import Hierarchy
from vidgenre.results import Reason

_BLANK = (Reason.NOTHING, Reason.BLANK_PICTURE)
# These send an answer to review however sure it is.
_VETOES = (*_BLANK, Reason.NO_FIT, Reason.DOUBTFUL_FIT, Reason.MIXED, Reason.STRAY)


@dataclass(frozen=True)
class DecisionSettings:
    """A recipe's table `decision`.

    Attributes:
        likely_child: an unsure video gets a subgenre, and not its parent, from this probability.
        rival_share: where a video may have several genres, the strongest rival counts this much.
        clear_misfit: up to this many logits past the misfit threshold, a video may still fit.
        misfit_repetition: in judging the fit, each of k sources counts as k to this power.
    """

    likely_child: float = 0.5
    rival_share: float = 0.2
    clear_misfit: float = 1.5
    misfit_repetition: float = -0.5

    def __post_init__(self) -> None:
        if not (0 < self.likely_child <= 1 and 0 < self.rival_share <= 1):
            raise ValueError("likely_child and rival_share must be over 0, and at most 1")
        if self.clear_misfit < 0 or not -1 <= self.misfit_repetition <= 0:
            raise ValueError("clear_misfit must be 0 or more, and misfit_repetition from -1 to 0")


@dataclass(frozen=True)
class Thresholds:
    """
    Attributes:
        accept: the least confidence that is accepted; over 1 if nothing is.
        genre: where a video may have several, the probability from which one is suggested.
        precision: the target that `accept` was chosen for, or 0 for the default.
        share: of the training videos, how many `accept` would take for that target.
        misfit: a video fits no genre if the subjects outside the list lead by this logit.
    """

    accept: float = 0.8
    genre: float = 0.2
    precision: float = 0.0
    share: float = 0.0
    misfit: float = 0.0

    @property
    def reachable(self) -> bool:
        return self.accept <= 1


@dataclass(frozen=True)
class Decisions:
    """What goes into the catalogue, a row a video.

    Attributes:
        given: the genres that it is given, bool (videos, genres).
        confidence: what the threshold was compared with; 0 if it is given no genre.
        reasons: the `Reason` why it goes to review; an empty text if it is accepted.
    """

    given: np.ndarray
    confidence: np.ndarray
    accepted: np.ndarray
    reasons: np.ndarray

    @property
    def blank(self) -> np.ndarray:
        """Which videos have nothing in them that could tell a genre."""
        return np.isin(self.reasons, _BLANK)

    @property
    def misfit(self) -> np.ndarray:
        """Which videos are held back because they are, or may be, of none of the genres."""
        return np.isin(self.reasons, (Reason.NO_FIT, Reason.DOUBTFUL_FIT))


@dataclass(frozen=True, eq=False)
class Rule:
    """How one model's probabilities become decisions."""

    hierarchy: Hierarchy
    multi_label: bool
    thresholds: Thresholds
    settings: DecisionSettings = DecisionSettings()

    def totals(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the probability of each genre, counting its descendants."""
        combine = np.maximum if self.multi_label else np.add
        totals: np.ndarray = np.minimum(self.hierarchy.totals(probabilities, combine), 1)
        return totals

    def decide(self, probabilities: np.ndarray, reasons: np.ndarray | None = None) -> Decisions:
        """Give each video its deepest sure genres or, if none is sure, its likely ones.

        Args:
            probabilities: (videos, genres).
            reasons: those of an earlier decision. All but `unsure` still hold.
        """
        reasons = np.array([""] * len(probabilities) if reasons is None else reasons, object)
        vetoed = np.isin(reasons, _VETOES)
        totals, accept = self.totals(probabilities), self.thresholds.accept
        sure, confidence = self._reaching(totals, accept)
        accepted = (confidence >= accept) & ~vetoed
        plausible = self.thresholds.genre if self.multi_label else self.settings.likely_child
        likely, suggested = self._reaching(totals, min(accept, plausible))
        judged = ~np.isin(reasons, _BLANK)
        return Decisions(
            np.where(accepted[:, None], sure, likely) & judged[:, None],
            np.where(accepted, confidence, suggested) * judged,
            accepted,
            np.where(vetoed, reasons, np.where(accepted, "", Reason.UNSURE)),
        )

    def ranked(self, probabilities: np.ndarray, given: np.ndarray) -> list[int]:
        """Return the columns of one video's given genres, the surest first."""
        totals = self.totals(probabilities[None])[0]
        return sorted(np.flatnonzero(given).tolist(), key=lambda column: -totals[column])

    def _reaching(self, totals: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the deepest genres that reach `least`, or else the best, and their confidence."""
        given = np.arange(totals.shape[1]) == self.hierarchy.descend(totals, least)[:, None]
        if self.multi_label:
            given = self.hierarchy.deepest(given | (totals >= max(least, self.thresholds.genre)))
        return given, (totals * given).max(1)


def as_independent(
    probabilities: np.ndarray, hierarchy: Hierarchy, rival_share: float
) -> np.ndarray:
    """Turn probabilities that sum to 1 into those of a video that may have several genres.

    Two genres that share the video's probability then no longer hold each other down.
    """
    totals = np.minimum(hierarchy.totals(probabilities), 1)
    top = hierarchy.levels[0]
    second, first = np.sort(np.pad(totals[:, top], ((0, 0), (1, 0))), axis=1)[:, -2:].T
    leading = np.arange(totals.shape[1]) == top[totals[:, top].argmax(1), None]
    rival = np.where(hierarchy.with_descendants(leading), second[:, None], first[:, None])
    independent: np.ndarray = totals / (1 - (1 - rival_share) * rival)
    return independent


def right_answers(labels: np.ndarray, hierarchy: Hierarchy) -> np.ndarray:
    """Return which genres are right for each video: its labels and their ancestors.

    Where no video is labelled as deep as the tree goes, a label's descendants are right too.
    """
    closed = hierarchy.with_ancestors(labels)
    finest = hierarchy.deepest(np.atleast_2d(closed.any(0)))
    right: np.ndarray = closed | hierarchy.with_descendants(labels & finest)
    return right


def all_right(labels: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Return which videos were given at least one genre, and none that is wrong."""
    right: np.ndarray = given.any(1) & ~(given & ~labels).any(1)
    return right
