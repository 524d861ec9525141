"""Letting the videos of one uploader or group inform each other."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

import numpy as np

from vidgenre.errors import InputError
from vidgenre.learn.likelihood import probabilities
from vidgenre.library.choosing_model import Choice, Scorer
from vidgenre.library.database import Connection, Database, note, set_note, storable
from vidgenre.library.labelling import mark_series, settle
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.model import redecide
from vidgenre.results import Prediction

GROUPINGS = ("uploaders", "folders", "none")

Vectors = Callable[[Sequence[int]], np.ndarray]

# Two episodes inform each other not at all up to the first cosine, and fully from the second.
_UNLIKE, _ALIKE = 0.1, 0.4
_PEERS_SHARE = 0.5
# What many labels on like episodes add to their genre. One on an unlike episode adds a little.
_LABEL_LOGITS, _LEAST_WEIGHT = 4.0, 0.03
_MOST_PEERS, _SERIES_AT_ONCE = 500, 100
_EPISODES = """SELECT videos.number, answer, own_scores, scores, genres, "by"
    FROM videos JOIN details USING (number) JOIN tallies ON tallies.number = tally
    WHERE series = ? AND videos.present AND scorer = ? AND length(own_scores) ORDER BY position"""


def check_grouping(grouping: str | None) -> None:
    if grouping not in (None, *GROUPINGS):
        raise InputError(f"--series takes {', '.join(GROUPINGS)}; not {grouping!r}.")


def series_of(grouping: str | None, key: str, group: str, uploader: str) -> str:
    """Name a video's series: the narrowest of its group, its folder and its uploader."""
    folder = str(PurePosixPath(key.partition("\n")[0]).parent) if key.startswith("file:") else "."
    if grouping == "none":
        return ""
    if group:
        return storable(f"group:{group}")
    if grouping == "folders" and folder != ".":
        return folder
    return storable(f"uploader:{uploader.casefold()}") if uploader else ""


def regroup(connection: Connection, grouping: str | None) -> None:
    if note(connection, "series") == grouping:
        return
    set_note(connection, "series", grouping)
    query = "SELECT number, key, video, answer FROM videos JOIN details USING (number)"
    named = [
        (
            series_of(
                grouping, key, json.loads(v).get("group", ""), json.loads(a).get("uploader", "")
            ),
            n,
        )
        for n, key, v, a in connection.execute(query)
    ]
    connection.executemany("UPDATE videos SET series = ? WHERE number = ?", named)
    # Those that have left a series get their own answers back by being scored again.
    connection.execute(
        "UPDATE videos SET due = 1 WHERE series = '' "
        "AND (SELECT scores != own_scores FROM details WHERE details.number = videos.number)"
    )
    mark_series(connection, [number for _, number in named])


def weigh_due(database: Database, choice: Choice, vectors: Vectors) -> None:
    """Answer again for the series that have a new video, answer or label."""
    with database.reading() as connection:
        if not (marks := connection.execute("SELECT series, mark FROM series_due").fetchall()):
            return
    scorer = choice.scorer()
    for start in range(0, len(marks), _SERIES_AT_ONCE):
        some = marks[start : start + _SERIES_AT_ONCE]
        with database.reading() as connection:
            vocabulary, answers = Vocabulary(connection), []
            for series, _ in some:
                rows = connection.execute(_EPISODES, (series, scorer.number)).fetchall()
                answers += _answers(rows, scorer, vocabulary, vectors)
        with database.writing() as connection:
            for number, own_scores, record in answers:
                _store(connection, number, own_scores, record)
            settle(connection, [number for number, _, _ in answers])
            # A series that was marked again meanwhile stays due.
            connection.executemany("DELETE FROM series_due WHERE series = ? AND mark = ?", some)


def informed(
    chances: np.ndarray,
    vectors: np.ndarray,
    labels: np.ndarray,
    heard: np.ndarray,
    multi_label: bool,
) -> np.ndarray:
    """Return the probabilities of one series' videos, each moved towards those that it is like.

    An uploader who mixes genres makes unlike videos, and those leave each other alone.

    Args:
        chances: the model's own, (videos, genres).
        vectors: (videos, width), of length 1, centred on the whole library.
        labels: bool (videos, genres); all false for a video with no label.
        heard: whose own probabilities mean anything.
    """
    chances = np.clip(chances, 1e-9, 1 - 1e-9)
    logits = np.log(chances / (1 - chances) if multi_label else chances)
    peers, labelled = _some(heard), _some(labels.sum(1))
    given = labels[labelled] / (1 if multi_label else labels[labelled].sum(1, keepdims=True))
    moved = np.empty_like(logits)
    for start in range(0, len(logits), _MOST_PEERS):
        rows = np.arange(start, min(start + _MOST_PEERS, len(logits)))
        others = rows[:, None] != peers
        weights = _likeness(vectors[rows], vectors[peers]) * others
        total = weights.sum(1, keepdims=True)
        alike = total / np.maximum(others.sum(1, keepdims=True), 1)
        share = _PEERS_SHARE * np.minimum(total, 1) * alike**0.75
        mean = weights @ logits[peers] / np.maximum(total, 1e-9)
        # The shares add up to a little over 1: episodes that agree are more evidence than one.
        moved[rows] = (1 - 0.8 * share) * logits[rows] + share * mean

        weights = np.maximum(_likeness(vectors[rows], vectors[labelled]) ** 2, _LEAST_WEIGHT)
        weights *= rows[:, None] != labelled
        total = weights.sum(1, keepdims=True)
        votes = weights @ given / np.maximum(total, 1e-9)
        lead = _LABEL_LOGITS * total / (total + 0.5) * votes.max(1, keepdims=True)
        moved[rows] += lead * (votes - 0.5 if multi_label else votes)
    return probabilities(moved, multi_label)


def _likeness(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    weights: np.ndarray = np.clip((these @ those.T - _UNLIKE) / (_ALIKE - _UNLIKE), 0, 1)
    return weights


def _some(mask: np.ndarray) -> np.ndarray:
    """Return a mask's rows, thinned so that a huge series takes no quadratic time."""
    rows = np.flatnonzero(mask)
    return rows[:: max(1, -(-len(rows) // _MOST_PEERS))]


def _answers(
    rows: Sequence[sqlite3.Row], scorer: Scorer, vocabulary: Vocabulary, vectors: Vectors
) -> list[tuple[int, bytes, Prediction]]:
    """Return the answers that change, each with its video's number and own scores."""
    if not rows:
        return []
    model, numbers = scorer.model, [row["number"] for row in rows]
    moved = own = np.array([np.frombuffer(row["own_scores"]) for row in rows])
    reasons = [json.loads(row["answer"])["own"]["reason"] for row in rows]
    if len(rows) > 1:
        now = ["".join(vocabulary.names([name], scorer.edited)) for name in model.names]
        given = [json.loads(row["genres"]) if row["by"] == "person" else () for row in rows]
        labels = np.array([[name in names for name in now] for names in given])
        heard = np.array([reason in (None, "unsure") for reason in reasons])
        moved = informed(own, vectors(numbers), labels, heard, model.multi_label)
        moved = np.where(np.abs(moved - own).max(1, keepdims=True) < 1e-6, own, moved)
    return [
        (row["number"], row["own_scores"], redecide(model, Prediction("", None, "ok", reason=r), p))
        for row, r, p in zip(rows, reasons, moved, strict=True)
        if not np.allclose(p, np.frombuffer(row["scores"]), rtol=0, atol=1e-6)
    ]


def _store(connection: Connection, number: int, own_scores: bytes, record: Prediction) -> None:
    kept = connection.execute(
        "UPDATE details SET scores = ?, answer = json_set(answer, '$.reason', ?) "
        "WHERE number = ? AND own_scores = ?",
        (np.array([*record.scores.values()]).tobytes(), record.reason, number, own_scores),
    )
    if kept.rowcount:  # Else another model has answered meanwhile.
        connection.execute(
            "UPDATE videos SET (suggested, accepted, confidence) = (?, ?, ?) WHERE number = ?",
            (json.dumps(record.genres), record.decision == "accept", record.confidence, number),
        )
