"""Making a model: from descriptions first, then from labels on top of them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.learn import decision
from vidgenre.learn.calibration import HeldOutFusion, calibrated, fit_calibration
from vidgenre.learn.fusion import Scores, sources_present
from vidgenre.learn.targets import State, Targets
from vidgenre.learn.threshold_choice import best_genre_threshold, threshold_for
from vidgenre.model.background import Background
from vidgenre.model.blank_pictures import describe_blanks
from vidgenre.model.channels.phrases import short_hash
from vidgenre.model.genre_descriptions import namesakes, with_borrowed, with_descriptions
from vidgenre.model.model import Model, VideoFeatures
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime
from vidgenre.records import Genre
from vidgenre.results import Reason

# This share of the videos that a model gets right with confidence counts as fitting its genres.
_FITTING_SHARE = 0.9
# Keeps that line off the video that set it, whose logits round differently in another batch.
_ROUNDING = 1e-3


def describe(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> Model:
    """Return the model that has seen no label: only its description channels are heard.

    A genre borrows the description of a built-in genre whose name means the same.
    """
    lenders = namesakes(genres, recipe, runtime)
    described, worded = tuple(with_descriptions(genres, lenders)), with_borrowed(genres, lenders)
    states = {n: c.prepare(worded, recipe.setup, runtime) for n, c in recipe.channels.items()}
    return Model(
        described,
        recipe,
        states,
        background=Background.describe(worded, recipe, runtime),
        blanks=describe_blanks(recipe, runtime),
        examples=(0,) * len(described),
    )


def fit(
    start: Model,
    videos: Sequence[VideoFeatures],
    targets: Targets,
    precision: float = 0.0,
    contents: Sequence[str] = (),
) -> Model:
    """Train the channels of a model from `describe`, then its fusion, calibration and thresholds.

    Each of the later steps learns only from scores of videos that the earlier ones did not see.

    Args:
        contents: each video's `Extracted.content`, by which a later training knows it again.
    """
    states, scores = fit_channels(start, videos, targets)
    recipe, labels = start.recipe.only(states), targets.labels
    held_out = HeldOutFusion(recipe.fusion, scores, recipe.members, targets)
    having, settings = sources_present(scores, recipe.members), recipe.setup.calibration
    logits = start.background_logits(videos, start.scores(videos))
    # Where a genre is mostly slates or test patterns, those are what the user wants sorted.
    wanted = (start.blank_pictures(videos) @ labels.astype(int) > labels.sum(0) / 2).any()
    model = replace(
        start,
        recipe=recipe,
        channels=states,
        fusion=recipe.fusion.fit(scores, recipe.members, targets),
        calibration=fit_calibration(held_out, scores, recipe.members, targets, settings),
        background=start.background.fit(logits, labels),
        blanks={} if wanted else start.blanks,
        independent=targets.multi_label,
        examples=tuple(labels.sum(0).tolist()),
        contents=frozenset(content_hashes(contents)) - {0},
    )
    terms = calibrated(held_out.terms(scores), having, model.calibration, settings)
    chances = model.own_probabilities(terms)
    model, chances = model.fit_weight(videos, targets, chances, contents)
    heard, leads = np.any(list(having.values()), axis=0), model.background.leads(logits, having)
    return _with_thresholds(model, chances[heard], leads[heard], targets.only(heard), precision)


def content_hashes(contents: Iterable[str]) -> list[int]:
    """Return a short hash of each `Extracted.content`; 0 where there is none."""
    return [short_hash(content) if content else 0 for content in contents]


def trained_on(model: Model, contents: Sequence[str]) -> np.ndarray:
    """Tell which of these videos the model, or one that it was built on, has learned from."""
    seen = frozenset().union(*(one.contents for one in model.generations))
    return np.array([one in seen for one in content_hashes(contents)], bool)


def records_training(model: Model) -> bool:
    """Tell whether `trained_on` can know a model's videos. Format 1 kept no record of them."""
    return all(one.contents for one in model.generations if any(one.examples))


def labels_learned(model: Model) -> int:
    """Count the labels of a model and of those that it was built on."""
    return sum(sum(one.examples) for one in model.generations)


def fit_channels(
    start: Model, videos: Sequence[VideoFeatures], targets: Targets
) -> tuple[dict[str, State], Scores]:
    """Return the channels' states and out-of-fold scores.

    A trained channel is left out if fewer than two videos have its source.
    """
    states, scores = {}, {}
    for name, channel in start.recipe.channels.items():
        own = {row: f for row, video in enumerate(videos) if (f := start.features(name, video))}
        states[name] = start.channels[name]
        scores[name] = np.full(targets.labels.shape, np.nan)
        if len(own) >= (2 if channel.needs_labels else 1):
            rows = np.array(list(own))
            states[name], scores[name][rows] = channel.learn(
                list(own.values()), targets.only(rows), states[name], start.recipe.setup
            )
        elif channel.needs_labels:
            del states[name], scores[name]
    if not any(np.isfinite(own).any() for own in scores.values()):
        raise InputError(
            "Too few of the videos have anything that the chosen channels read "
            f"({', '.join(start.recipe.channels)}). Add videos, or choose others with --use."
        )
    return states, scores


def _with_thresholds(
    model: Model, chances: np.ndarray, leads: np.ndarray, targets: Targets, precision: float
) -> Model:
    found, right = model.thresholds, decision.right_answers(targets.labels, model.rule.hierarchy)
    usual = model.decide(chances)
    good = decision.all_right(right, usual.given) & (
        usual.confidence >= np.median(usual.confidence)
    )
    if good.any():
        margin = np.quantile(leads[good], _FITTING_SHARE, method="higher")
        found = replace(found, misfit=max(found.misfit, float(margin) + _ROUNDING))
    if targets.multi_label and not model.inherits_thresholds:
        found = replace(found, genre=best_genre_threshold(chances, targets.labels))
    if precision and not (model.inherits_thresholds and precision == found.precision):
        rule = replace(model.rule, thresholds=found)
        vetoes = np.where(leads > found.misfit, Reason.NO_FIT, "")
        accept = threshold_for(precision, rule, chances, vetoes, right, targets.groups)
        found = replace(found, accept=accept, precision=precision)
        share = replace(rule, thresholds=found).decide(chances, vetoes).accepted.mean()
        found = replace(found, share=float(share))
    return replace(model, thresholds=found)
