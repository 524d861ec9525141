"""Setting a library's threshold for a wanted precision, from the labels that chance chose."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from vidgenre.learn.decision import Thresholds, all_right
from vidgenre.learn.threshold_choice import threshold_from_sample
from vidgenre.library import (
    answers,
    audits,
    labels,
    like_videos,
    llm_answers,
    retrained,
    suggestions,
)
from vidgenre.library.answers import Reading
from vidgenre.library.database import Connection, read_state, write_state
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import Models
from vidgenre.library.scorer import Scorer
from vidgenre.library.settings import Settings, Threshold
from vidgenre.library.suggestions import Sample
from vidgenre.store.files import digest


def keep_up(models: Models) -> None:
    """Choose the threshold again, and decide by it, if the model or the sample has changed."""
    scorer = models.in_use()
    with models.database.reading() as connection:
        before = read_state(connection, Threshold)
        if not (precision := read_state(connection, Settings).precision):
            return
        is_same_aim = (before.precision, before.scorer) == (precision, scorer.number)
        if is_same_aim and audits.is_open(connection):
            return
        sample, given = suggestions.random_sample(connection), labels.labelled(connection)
        said = digest(json.dumps([sample.passed, [(n, given[n]) for n in sample.labelled]]))
        if (is_same_aim and before.said == said) or not (
            found := answers.scored(connection, scorer.number)
        ):
            return
        accept, size = _chosen(connection, models, scorer, found, sample, precision)
    after = Threshold(accept, precision, scorer.number, size, said)
    with models.database.writing() as connection:
        write_state(connection, after)
        found = answers.scored(connection, scorer.number)
        scorer = replace(scorer, model=after.applied_to(scorer.model))
        answers.show(connection, scorer, found, answers.probabilities(found, "shown"))


def _chosen(
    connection: Connection,
    models: Models,
    scorer: Scorer,
    found: Sequence[sqlite3.Row],
    sample: Sample,
    precision: float,
) -> tuple[float, int]:
    """Return the threshold, and the number of random labels that it rests on."""
    numbers, own = [row["video"] for row in found], answers.probabilities(found, "own")
    rows, is_fair = {number: row for row, number in enumerate(numbers)}, np.ones(len(found), bool)
    # A model only repeats its training labels. Fits that had not seen them answer in its place.
    for number, scores in retrained.held_out(connection, scorer, numbers).items():
        if np.isnan(scores[0]):
            is_fair[rows[number]] = False
        else:
            own[rows[number]] = scores
    fair = like_videos.as_shown(connection, models, scorer, found, own)
    reasons = np.array([Reading.of(row).reason or "" for row in found])
    rule = scorer.model.rule
    usual = replace(rule, thresholds=replace(rule.thresholds, accept=Thresholds().accept))
    acceptable = replace(rule, thresholds=Thresholds(accept=0)).decide(own, reasons).accepted

    vocabulary, given = Vocabulary(connection), labels.labelled(connection)
    checked = [
        rows[n] for n in (*sample.labelled, *sample.passed) if n in rows and is_fair[rows[n]]
    ]
    size = sum(numbers[row] in given for row in checked)
    checked = [row for row in checked if acceptable[row]]
    # A video that was passed over has no right genre: people skip the hard ones.
    truths = [vocabulary.with_ancestors(vocabulary.ids(given.get(numbers[r], ()))) for r in checked]
    right = [[vocabulary.now(id) in truth for id in scorer.genres] for truth in truths]
    decided = usual.decide(fair[checked])
    hits = all_right(np.array(right, bool).reshape(decided.given.shape), decided.given)
    # Where a language model has answered, its answer is the one that the threshold is for.
    asked = llm_answers.usable(connection, numbers)
    for place, row in enumerate(checked):
        if said := asked.get(numbers[row]):
            genres = set(vocabulary.ids(json.loads(said["genres"])))
            hits[place] = set() < genres <= truths[place]
            decided.confidence[place] = said["confidence"] or 0

    unlabelled = acceptable & np.array([number not in given for number in numbers])
    confidence = usual.decide(answers.probabilities(found, "shown")).confidence
    for number, said in asked.items():
        confidence[rows[number]] = said["confidence"] or 0
    confidence = confidence[unlabelled] if unlabelled.any() else confidence
    return threshold_from_sample(precision, decided.confidence, hits, confidence), size
