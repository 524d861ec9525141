"""Whether two models differ by more than chance on the same videos."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from vidgenre.evaluation import tables
from vidgenre.evaluation.cross_validation import Trial
from vidgenre.evaluation.shares import Interval, independent_groups
from vidgenre.evaluation.summary import Evaluation
from vidgenre.inputs import genre_key
from vidgenre.learn import metrics
from vidgenre.learn.sign_test import SIGNIFICANCE, chance_of_so_few_wins

# Even if one model leads in every group, fewer groups than this could do so by chance.
_FEWEST_GROUPS = math.ceil(math.log2(2 / SIGNIFICANCE))


@dataclass(frozen=True)
class Comparison:
    """Two models, A and B, on the same videos, none of which trained either.

    The verdict rests on accuracy. Its test is paired and exact, and counts the videos of one
    uploader or group, or the copies of one video, as a single piece of evidence.

    Attributes:
        models, evaluations: the name and the full evaluation of A, then of B.
        groups: how many independent groups the videos make.
        only_right: how many videos only A has right, and how many only B has.
        accuracy_difference: B's accuracy minus A's.
        p_value: how often equally good models would differ this much, in either direction.
        differ: whether `p_value` is below 0.05.
        verdict: the same in a sentence.
        map_difference: B's MAP minus A's, on the genres that both know; None if there are none.
        map_difference_interval: its 95% interval, from resampling whole groups.
    """

    models: tuple[str, str]
    evaluations: tuple[Evaluation, Evaluation] = field(repr=False)
    videos: int
    groups: int
    only_right: tuple[int, int]
    accuracy_difference: float
    p_value: float
    differ: bool
    verdict: str
    map_difference: float | None
    map_difference_interval: Interval | None
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        record = {one.name: getattr(self, one.name) for one in fields(self)}
        return record | {"evaluations": [one.to_dict() for one in self.evaluations]}

    def _repr_html_(self) -> str:
        return tables.as_html(tables.of_comparison(self))


def compare(models: tuple[str, str], a: Evaluation, b: Evaluation) -> Comparison:
    """Compare two evaluations of the same videos in the same order."""
    groups = np.unique(independent_groups(a.trial.collection), return_inverse=True)[1]
    by_a, by_b = (metrics.top_is_right(one.trial.right, one.trial.probabilities) for one in (a, b))
    leads = np.bincount(groups, by_b.astype(int) - by_a).astype(int)
    p_value = min(1.0, 2 * chance_of_so_few_wins(leads if leads.sum() < 0 else -leads))
    difference = float(leads.sum() / len(groups))
    map_difference, interval = _map_difference(a.trial, b.trial, groups)
    notes = [*a.notes, *b.notes]
    if set(map(genre_key, a.genres)) != set(map(genre_key, b.genres)):
        notes.append(
            "The models know different genres, so each one's MAP is over its own. A video counts "
            "as wrong for a model that lacks its genre."
        )
    return Comparison(
        models=models,
        evaluations=(a, b),
        videos=len(groups),
        groups=len(leads),
        only_right=(int((by_a & ~by_b).sum()), int((by_b & ~by_a).sum())),
        accuracy_difference=difference,
        p_value=p_value,
        differ=p_value < SIGNIFICANCE,
        verdict=_verdict(difference, p_value, len(leads)),
        map_difference=map_difference,
        map_difference_interval=interval,
        notes=tuple(dict.fromkeys(notes)),
    )


def _verdict(difference: float, p_value: float, groups: int) -> str:
    p = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    lead = f"{'B' if difference > 0 else 'A'} is more accurate by {abs(difference):.3f}"
    if p_value < SIGNIFICANCE:
        return f"{lead}, which is more than chance explains ({p})."
    found = f"{lead}, but chance could explain that" if difference else "Both are equally accurate"
    if groups < _FEWEST_GROUPS:
        return (
            f"{found} ({p}). No difference can show with fewer than {_FEWEST_GROUPS} uploaders "
            "or groups, so label videos of more."
        )
    return f"{found} ({p}). More labelled videos might show a difference."


def _map_difference(a: Trial, b: Trial, groups: np.ndarray) -> tuple[float | None, Interval | None]:
    in_b = {genre_key(name): column for column, name in enumerate(b.names)}
    labelled = np.flatnonzero(a.rule.hierarchy.deepest(a.collection.labels).any(0))
    shared = {at: in_b[key] for at in labelled if (key := genre_key(a.names[at])) in in_b}
    if not shared:
        return None, None
    labels = a.relevant[:, list(shared)]
    scores = (
        a.rule.totals(a.probabilities)[:, list(shared)],
        b.rule.totals(b.probabilities)[:, list(shared.values())],
    )
    of_a, of_b = (metrics.mean_average_precision(labels, own) for own in scores)
    draws_a, draws_b = (metrics.bootstrap(labels, own, groups).resampled_maps for own in scores)
    low, high = np.nanpercentile(draws_b - draws_a, (2.5, 97.5))
    return of_b - of_a, (float(low), float(high))
