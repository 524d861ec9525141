"""Making a model: from descriptions first, then from labels on top of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs import builtin_lists, genre_key, read_genres
from vidgenre.learn import decision
from vidgenre.learn.calibration import HeldOutFusion, calibrated, fit_calibration
from vidgenre.learn.fusion import Scores, sources_present
from vidgenre.learn.targets import Targets
from vidgenre.model.model import Model, VideoFeatures
from vidgenre.model.recipes import Recipe
from vidgenre.networks import Runtime
from vidgenre.records import Genre

# This share of the training videos counts as fitting the genres, however poor their descriptions.
_FITTING_SHARE = 0.97


def describe(genres: Sequence[Genre], recipe: Recipe, runtime: Runtime) -> Model:
    """Return the model that has seen no label: only its description channels are heard.

    A genre with no description of its own takes that of a built-in genre of the same name.
    """
    known = {
        genre_key(genre.name): genre.description
        for name in sorted(builtin_lists(), key=lambda name: name == "general")
        for genre in read_genres(name)
    }
    described = tuple(
        replace(genre, description=genre.description or known.get(genre_key(genre.name), ""))
        for genre in genres
    )
    states = {n: c.prepare(described, recipe.setup, runtime) for n, c in recipe.channels.items()}
    return Model(described, recipe, states, examples=(0,) * len(described))


def fit(
    start: Model, videos: Sequence[VideoFeatures], targets: Targets, precision: float = 0.0
) -> Model:
    """Train the channels of a model from `describe`, then its fusion, calibration and thresholds.

    Each of the later steps learns only from scores of videos that the earlier ones did not see.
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
    if not states:
        raise InputError(
            "Too few of the videos have anything that the chosen channels read "
            f"({', '.join(start.recipe.channels)}). Add videos, or choose others with --use."
        )

    recipe = start.recipe.only(states)
    held_out = HeldOutFusion(recipe.fusion, scores, recipe.members, targets)
    model = replace(
        start,
        recipe=recipe,
        channels=states,
        fusion=recipe.fusion.fit(scores, recipe.members, targets),
        calibration=fit_calibration(held_out, scores, recipe.members, targets),
        multi_label=targets.multi_label,
        examples=tuple(targets.labels.sum(0).tolist()),
    )
    return replace(
        model, thresholds=_thresholds(model, held_out, scores, videos, targets, precision)
    )


def _thresholds(
    model: Model,
    held_out: HeldOutFusion,
    scores: Scores,
    videos: Sequence[VideoFeatures],
    targets: Targets,
    precision: float,
) -> decision.Thresholds:
    having = sources_present(scores, model.recipe.members)
    terms = calibrated(held_out.terms(scores), having, model.calibration)
    chances, leads = terms.probabilities(targets.multi_label), model.rival_leads(videos, scores)
    usual = decision.Thresholds()
    found = replace(usual, misfit=max(usual.misfit, float(np.quantile(leads, _FITTING_SHARE))))
    if targets.multi_label:
        found = replace(found, genre=decision.best_genre_threshold(chances, targets.labels))
    if not precision:
        return found
    given = decision.given_genres(chances, targets.multi_label, found.genre)
    eligible = np.any(list(having.values()), axis=0) & (leads <= found.misfit)
    confidence = decision.confidences(chances, given) * eligible
    right = decision.all_right(targets.labels, given)
    accept = decision.threshold_for(precision, confidence, right, targets.groups)
    share = float((confidence >= accept).mean())
    return replace(found, accept=accept, precision=precision, share=share)
