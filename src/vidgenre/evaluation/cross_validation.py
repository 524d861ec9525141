"""Judging labelled videos with models that never saw them."""

from __future__ import annotations

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.learn.decision import Rule, right_answers
from vidgenre.learn.folds import FOLDS, grouped_folds
from vidgenre.model import Model, fit
from vidgenre.model.fitting import records_training, trained_on
from vidgenre.model.training_set import TrainingSet
from vidgenre.records import SOURCES

log = logging.getLogger(__name__)

Table = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Trial:
    """What was said of a collection's videos, a row each; see `Judgement`.

    Attributes:
        channels, sources, combinations: the scores of each such part alone, (videos, genres).
        folds: each video's outer fold, after cross-validation.
        left_out: how many videos are not in `collection` because a given model learned from them.
        training_recorded: that model knows all its training videos, so none of them is left in.
    """

    method: str
    names: list[str]
    collection: TrainingSet
    rule: Rule
    probabilities: np.ndarray
    given: np.ndarray
    confidence: np.ndarray
    accepted: np.ndarray
    reasons: np.ndarray
    channels: Table
    sources: Table
    combinations: Table
    folds: np.ndarray | None = None
    left_out: int = 0
    training_recorded: bool = True

    @cached_property
    def relevant(self) -> np.ndarray:
        """The labels with their ancestors, bool (videos, genres)."""
        return self.rule.hierarchy.with_ancestors(self.collection.labels)

    @cached_property
    def right(self) -> np.ndarray:
        """The genres that count as right answers, bool (videos, genres)."""
        return right_answers(self.collection.labels, self.rule.hierarchy)


def try_on_unseen(
    model: Model, collection: TrainingSet, method: str, compared: Sequence[Model] = ()
) -> Trial:
    """Judge the videos that neither the model nor one that it was built on has learned from.

    The training videos of the models that are being `compared` are left out too.
    """
    seen = np.any([trained_on(one, collection.contents) for one in (model, *compared)], axis=0)
    if not collection.labels[~seen].any() and seen.any():
        if len(compared) > 1:
            raise InputError(
                f"{seen.sum():,} of these {len(seen):,} videos trained one of the models, which "
                "leaves none to compare them on. Label videos that neither has learned from."
            )
        raise InputError(
            f"The model was trained on {seen.sum():,} of these {len(seen):,} videos, which leaves "
            "none of its genres to test it on. Label other videos, or leave out --model to "
            "cross-validate training on these."
        )
    trial = try_model(model, collection.only(~seen), method)
    is_recorded = all(map(records_training, (model, *compared)))
    return replace(trial, left_out=int(seen.sum()), training_recorded=is_recorded)


def try_model(model: Model, collection: TrainingSet, method: str) -> Trial:
    judged, members = model.judge(collection.features), model.recipe.members
    sources = {}
    for source in SOURCES:
        if np.any(judged.having.get(source)):
            names = {name for name, member in members.items() if member.source == source}
            alone = model.probabilities_by(names, collection.features, judged)
            sources[source] = np.where(judged.having[source][:, None], alone, np.nan)
    return Trial(
        method,
        model.names,
        collection,
        model.rule,
        judged.probabilities,
        judged.given,
        judged.confidence,
        judged.accepted,
        judged.reasons,
        channels={name: s for name, s in judged.scores.items() if not np.isnan(s).all()},
        sources=sources,
        combinations=model.recipe.fusion.combinations(judged.scores, members, model.fusion),
    )


def cross_validate(
    start: Model,
    collection: TrainingSet,
    precision: float,
    options: Options,
    enough: float = math.inf,
    folds: np.ndarray | None = None,
) -> Trial:
    """Train afresh for each outer fold, until `enough` videos are judged, and pool the results.

    `folds` takes the place of the manifest's folds or grouped ones.
    """
    folds, kind = _outer_folds(collection) if folds is None else (folds, "folds")
    masks = [folds == fold for fold in np.unique(folds)]
    # A model that this one is built on would know the answers for its own training videos.
    tested = ~trained_on(start, collection.contents)
    if not (masks := [held for held in masks if (held & tested).any()]):
        raise InputError("The model was trained on all of these videos. Label others.")
    needed = min(len(masks), 1 + int((np.cumsum(np.sum(masks, axis=1)) < enough).sum()))
    method = f"{len(masks)} {kind}" if needed == len(masks) else f"{needed} of {len(masks)} {kind}"
    trials = []
    for done, held in enumerate(masks[:needed]):
        options.advance("Cross-validating", done, needed)
        rest = collection.only(~held).in_pieces()
        model = fit(start, rest.features, rest.targets(), precision, rest.contents)
        trials.append(try_model(model, collection.only(held & tested), method))
    options.advance("Cross-validating", needed, needed)
    rows = np.concatenate([np.flatnonzero(held & tested) for held in masks[:needed]])
    pooled = _pooled(trials, np.argsort(rows), collection.only(np.sort(rows)))
    return replace(
        pooled,
        folds=folds[np.sort(rows)],
        left_out=int((~tested).sum()),
        training_recorded=records_training(start),
    )


def _outer_folds(collection: TrainingSet) -> tuple[np.ndarray, str]:
    groups, copies = collection.groups, collection.copies
    if len(set(collection.folds.tolist())) > 1:
        pairs = set(zip(groups.tolist(), collection.folds.tolist(), strict=True))
        if len(pairs) > len(set(groups.tolist())):
            log.warning(
                "The column 'fold' splits some uploaders, groups or copies of a video, so the "
                "result may be higher than on new ones. Remove it to get grouped folds."
            )
        return collection.folds, "folds of the manifest"
    if len(set(groups.tolist())) > 1:
        return _balanced_folds(collection.labels, groups), "grouped folds"
    if len(set(copies.tolist())) > 1:
        log.warning(
            "All the videos share an uploader or group; the result holds for that one only."
        )
        return _balanced_folds(collection.labels, copies), "folds within one group"
    raise InputError("Cross-validation needs at least two different videos. Label more.")


def _balanced_folds(labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Make no more folds than a usual genre has videos.

    With more, the genre that a fold tests would always be the one that its training lacks most.
    """
    examples = labels.sum(0)
    usual = int(np.median(examples[examples > 0]))
    return grouped_folds(labels, groups, min(max(usual, 2), FOLDS))


def _pooled(trials: Sequence[Trial], order: np.ndarray, collection: TrainingSet) -> Trial:
    def rows(name: str) -> np.ndarray:
        return np.concatenate([getattr(trial, name) for trial in trials])[order]

    def table(name: str, rescale: bool = False) -> Table:
        tables: list[Table] = [getattr(trial, name) for trial in trials]
        if rescale:
            tables = [{k: s / (np.nanstd(s) or 1) for k, s in own.items()} for own in tables]
        missing = [np.full(trial.probabilities.shape, np.nan) for trial in trials]
        return {
            key: np.concatenate([t.get(key, m) for t, m in zip(tables, missing, strict=True)])[
                order
            ]
            for key in dict.fromkeys(key for own in tables for key in own)
        }

    return Trial(
        trials[0].method,
        trials[0].names,
        collection,
        trials[0].rule,
        probabilities=rows("probabilities"),
        given=rows("given"),
        confidence=rows("confidence"),
        accepted=rows("accepted"),
        reasons=rows("reasons"),
        # An SVM's responses grow with C, and each fold chooses its own.
        channels=table("channels", rescale=True),
        sources=table("sources"),
        combinations=table("combinations"),
    )
