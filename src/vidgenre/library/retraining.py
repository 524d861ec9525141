"""Learning from a library's labels, and whether the result may replace the model in use."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
from filelock import FileLock

from vidgenre.errors import InputError
from vidgenre.evaluation.summary import Evaluation, validate
from vidgenre.extraction import Options, extract_all
from vidgenre.learn import metrics
from vidgenre.learn.sign_test import SIGNIFICANCE, chance_of_so_few_wins
from vidgenre.learn.threshold_choice import NEVER, threshold_for
from vidgenre.library import (
    audits,
    editions,
    retrained,
    suggestions,
    uploads,
    videos,
)
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Comparison, Figures, Retraining
from vidgenre.library.labels import Ids
from vidgenre.library.models import Models
from vidgenre.library.scorer import Scorer
from vidgenre.library.training_data import TrainingData
from vidgenre.model import Model, save
from vidgenre.model.fitting import trained_on
from vidgenre.model.training import Trained, train_model

log = logging.getLogger(__name__)

LEAST_FAIR_VIDEOS = 10
# With few labels most are beaten by a little; only a clear doubt is worth a second look.
_LEAST_DOUBT = 0.2
_LOPSIDED_SHARE = 0.8
# With fewer labels than this, a model still judges mostly by the genres' descriptions.
_FEW_LABELS = 60


def train(
    models: Models, keywords: Mapping[str, Any], **how: Any
) -> tuple[Trained, TrainingData, Options]:
    """Train on every label, with the library's options under `keywords`.

    `how` is passed to `train_model`. The model holds the library's ids of its genres.
    """
    models.in_use()  # This brings the listed genres up to date.
    with models.database.reading() as connection:
        data = TrainingData.of(connection)
    if not data.examples and not how.get("unlabelled"):
        raise InputError("There is no label to learn from. Label some videos first.")
    settings, vocabulary = models.settings(), data.vocabulary
    spec = settings.under({**keywords, "genres": None}, models.folder).spec()
    if how.get("precision") and keywords.get("threshold") is None:
        spec = replace(spec, threshold=None)
    genres, earlier = keywords.get("genres") or data.genres, spec.given_model()
    if earlier and not how.get("renamed"):
        ids = editions.match(vocabulary, earlier.genres, earlier.library_ids)
        known = {genre.name: id for genre, id in zip(earlier.genres, ids, strict=True) if id}
        how["renamed"] = {n: vocabulary.name(id) or f"{n} (deleted)" for n, id in known.items()}
        if genres is data.genres:
            genres = genres + [genre for genre in earlier.genres if genre.name not in known]
    elif earlier:  # The caller's own renaming says what the genres are.
        genres = keywords.get("genres")

    def kept(extractors: Any) -> Any:
        with models.database.reading() as connection:
            return uploads.features(connection, extractors)

    spec, options = replace(spec, model=earlier, genres=genres), settings.options(keywords)
    trained = train_model(list(data.examples.values()), spec, options, known=kept, **how)
    model = (
        _with_fair_threshold(models, trained, data, options)
        if how.get("precision")
        else trained.model
    )
    if data.stated:
        # The model has learned how often it agrees with a language model, which is itself wrong
        # at times. Where the two agree, that is about half as often as elsewhere.
        doubt = sum(1 - one for one in data.stated.values()) / len(data.examples) / 2
        doubt /= 1 + (_FEW_LABELS / len(data.examples)) ** 2
        model = replace(model, calibration={**model.calibration, "label_noise": np.array([doubt])})
    model = model.with_genres(model.genres, [vocabulary.named(name) or 0 for name in model.names])
    return replace(trained, model=model), data, options


def _with_fair_threshold(
    models: Models, trained: Trained, data: TrainingData, options: Options
) -> Model:
    """Choose the threshold for a precision again, from those labels alone that chance chose."""
    with models.database.reading() as connection:
        fair = {*suggestions.random_sample(connection).labelled} & data.examples.keys()
    model, ids = trained.model, {data.examples[number].video.id for number in fair}
    if len(fair) == len(data.examples):
        return model
    accept, share = NEVER, 0.0
    if fair and (evaluation := validate(trained, options)):
        trial = evaluation.trial
        rows = np.array([one.video.id in ids for one in trial.collection.videos])
        chances, groups = trial.probabilities[rows], trial.collection.groups[rows]
        if rows.any():
            reasons = np.full(len(chances), "")
            accept = threshold_for(
                trained.precision, model.rule, chances, reasons, trial.right[rows], groups
            )
            share = float((model.rule.totals(chances).max(1) >= accept).mean())
    if accept == NEVER:
        log.warning(
            "Only %d labels were drawn at random, which do not show that precision, so every "
            "video will go to review. `vidgenre suggest --library` draws more.",
            len(fair),
        )
    return replace(model, thresholds=replace(model.thresholds, accept=accept, share=share))


def retrain(models: Models, keywords: Mapping[str, Any], *, by_itself: bool = False) -> Retraining:
    """Train a model and keep it. Put it to use unless there is evidence that it is worse."""
    with FileLock(models.database.folder / "retrain.lock"):
        before, basis = models.in_use(), models.settings().basis
        trained, data, options = train(models, keywords)
        evaluation, ids = validate(trained, options), trained.model.library_ids
        scores, suspects = _held_out(data, evaluation, len(ids))
        with models.database.reading() as connection:
            fair = [n for n in suggestions.random_sample(connection).labelled if n in scores]
            earlier = _earlier_scores(connection, before, data, scores, options)
            lopsided = _is_lopsided(connection, data)
            number = max(retrained.entries(connection), default=0) + 1
        while (folder := models.folder / str(number)).exists():
            number += 1

        def compare(among: Iterable[int]) -> Comparison | None:
            both = [n for n in among if n in earlier]
            old, new = (before.genres, [earlier[n] for n in both]), (ids, [scores[n] for n in both])
            method = evaluation.method if evaluation else ""
            return _compare(data, both, old, new, method) if both else None

        sample = compare(fair)
        measured = sample if sample and sample.videos >= LEAST_FAIR_VIDEOS else None
        # Labels that were not drawn at random give no figure, but a loss on them is a warning.
        check = measured or compare(scores)
        withheld = "worse" if check and is_worse(check.gained, check.lost) else None
        entry = Retraining(
            number,
            labels=len(data.examples) - len(trained.failed),
            made=datetime.now(UTC).isoformat(timespec="seconds"),
            earlier=before.retrained,
            comparison=measured,
            sample=sample.videos if sample else 0,
            withheld=withheld or ("one genre" if by_itself and lopsided else None),
            action=data.action,
            basis=basis,
            llm_labels=len(data.stated),
            by_itself=by_itself,
        )
        save(trained.model, folder)
        with models.database.writing() as connection:
            retrained.add(connection, entry, ids, scores, suspects)
            is_usable = retrained.usable(connection, number) == number
        # Somebody may have chosen other options, or undone an edit, while it was training.
        if not entry.withheld and is_usable and models.settings().basis == basis:
            models.use(number)
            with models.database.writing() as connection:
                audits.end(connection)
        return entry


def _is_lopsided(connection: Connection, data: TrainingData) -> bool:
    """Tell whether nearly all the labels are of a genre that most of the collection is not.

    No test on those labels can show how far they tilt the other videos towards that genre.
    """
    counts = Counter(id for ids in data.labels.values() for id in ids)
    [(genre, labelled)] = counts.most_common(1)
    if labelled < max(LEAST_FAIR_VIDEOS, _LOPSIDED_SHARE * len(data.labels)):
        return False
    guesses = Selection(connection, labelled=False).counts()
    return guesses.get(data.vocabulary.name(genre), 0) < sum(guesses.values()) / 2


def is_worse(gained: int, lost: int) -> bool:
    """Tell by the sign test whether a model loses more videos than chance would explain."""
    return chance_of_so_few_wins([1] * gained + [-1] * lost) < SIGNIFICANCE


def _held_out(
    data: TrainingData, evaluation: Evaluation | None, genres: int
) -> tuple[dict[int, np.ndarray], list[int]]:
    """Return the cross-validated scores of the training videos, and the doubted ones among them."""
    numbers = {one.video.id: number for number, one in data.examples.items()}
    scores = dict.fromkeys(numbers.values(), np.full(genres, np.nan))
    if evaluation is None:
        return scores, []
    judged = zip(evaluation.trial.collection.videos, evaluation.trial.probabilities, strict=True)
    scores |= {numbers[one.video.id]: row for one, row in judged}
    return scores, [numbers[one.id] for one in evaluation.suspects if one.doubt >= _LEAST_DOUBT]


def _earlier_scores(
    connection: Connection,
    scorer: Scorer,
    data: TrainingData,
    later: Mapping[int, np.ndarray],
    options: Options,
) -> dict[int, np.ndarray]:
    """Return what the model in use says of videos by itself, each by a fit that had not seen it.

    The answers that are shown would not do, since these very labels have pulled on them.
    """
    own = videos.read(connection, (n for n, row in later.items() if not np.isnan(row[0])))
    numbers = [number for number, row in own.items() if not row["is_upload"]]
    found = retrained.held_out(connection, scorer, numbers)
    rest, model = [number for number in numbers if number not in found], scorer.model
    read = extract_all([data.examples[n].video for n in rest], model.extractors, options)
    for number, one in zip(rest, read, strict=True):
        if one.status != "failed" and not trained_on(model, [one.content])[0]:
            found[number] = model.judge([one.features]).probabilities[0]
    return {number: row for number, row in found.items() if not np.isnan(row[0])}


def _compare(
    data: TrainingData,
    numbers: Sequence[int],
    before: tuple[Ids, Sequence[np.ndarray]],
    after: tuple[Ids, Sequence[np.ndarray]],
    method: str,
) -> Comparison:
    """Compare two models on the same videos. Each is given as its genres and its scores."""
    # A last column takes an answer that is no longer a genre, so that it counts as wrong.
    columns = {id: column for column, id in enumerate(after[0])}
    right = np.array([[id in data.labels[n] for id in (*after[0], None)] for n in numbers])

    def judge(ids: Ids, rows: Sequence[np.ndarray]) -> tuple[Figures, np.ndarray]:
        chances = np.zeros(right.shape)
        for id, own in zip(ids, zip(*rows, strict=True), strict=False):
            chances[:, columns.get(data.vocabulary.now(id) or 0, -1)] += own
        hits = metrics.top_is_right(right, chances)
        return Figures(
            float(metrics.mean_average_precision(right, chances)), float(hits.mean())
        ), hits

    (old, was_right), (new, is_right) = judge(*before), judge(*after)
    gained, lost = int((is_right & ~was_right).sum()), int((was_right & ~is_right).sum())
    return Comparison(len(numbers), method, old, new, gained, lost)
