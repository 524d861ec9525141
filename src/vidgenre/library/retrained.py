"""The models that a library has trained, and what cross-validation said of each."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict

import msgspec
import numpy as np

from vidgenre.library import labels
from vidgenre.library.database import AMONG, Connection, array, column, scalar
from vidgenre.library.entries import Retraining
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.library.scorer import Scorer


def entries(connection: Connection) -> dict[int, Retraining]:
    found = connection.execute("SELECT number, action, result FROM models ORDER BY number")
    return {
        number: msgspec.convert(json.loads(result) | {"number": number, "action": at}, Retraining)
        for number, at, result in found
    }


def add(
    connection: Connection,
    entry: Retraining,
    ids: Ids,
    scores: Mapping[int, np.ndarray],
    suspects: Sequence[int],
) -> None:
    """Keep a model's entry, its training videos' held-out scores, and the labels that it doubts."""
    values = entry.number, array(ids), entry.action, json.dumps(asdict(entry))
    connection.execute("INSERT INTO models VALUES (?, ?, ?, ?)", values)
    places = {video: place for place, video in enumerate(suspects)}
    connection.executemany(
        "INSERT INTO held_out VALUES (?, ?, ?, ?)",
        ((entry.number, n, row.astype("f4").tobytes(), places.get(n)) for n, row in scores.items()),
    )


def drop_old(connection: Connection, kept: int, in_use: int) -> list[int]:
    """Forget the older models that nobody asked for, and return their numbers."""
    made = entries(connection)
    own = [number for number, entry in made.items() if entry.by_itself]
    dropped = [n for n in own[:-kept] if n not in (in_use, usable(connection, in_use))]
    connection.execute(f"DELETE FROM held_out WHERE model {AMONG}", (array(dropped),))
    connection.execute(f"DELETE FROM models WHERE number {AMONG}", (array(dropped),))
    return dropped


def genres(connection: Connection, model: int) -> Ids:
    stored = scalar(connection, "SELECT genres FROM models WHERE number = ?", model)
    return tuple(json.loads(stored or "[]"))


def held_out(
    connection: Connection, scorer: Scorer, videos: Iterable[int]
) -> dict[int, np.ndarray]:
    """Return the scores that fits which had not seen them gave a model's training videos.

    They are NaN for a video that no such fit judged, and 0 for the genres that have come since.
    """
    query = f"SELECT video, scores FROM held_out WHERE model = ? AND video {AMONG}"
    stored = connection.execute(query, (scorer.retrained, array(videos)))
    found = {number: np.frombuffer(row, "f4") for number, row in stored}
    return {n: np.pad(row, (0, len(scorer.genres) - len(row))) for n, row in found.items()}


def suspects(connection: Connection, model: int) -> list[int]:
    """Return the labels that a model doubts and nobody has checked, the least believable first."""
    query = "SELECT video FROM held_out WHERE model = ? AND suspect IS NOT NULL ORDER BY suspect"
    standing = labels.standing(connection, doubted := column(connection, query, model))
    return [video for video in doubted if standing[video].genres and not standing[video].checked]


def usable(connection: Connection, model: int) -> int:
    """Return a model, or else the one before it if it learned a change of genres that was undone.

    A model cannot unlearn that two genres were one, or that a genre was there or was gone.
    """
    if not model or not (entry := entries(connection).get(model)):
        return 0
    vocabulary = Vocabulary(connection)
    columns = set(genres(connection, model))
    for action, id, kind, _ in vocabulary.edits:
        was_learned = action <= entry.action < vocabulary.undone.get(action, 0)
        if was_learned and (kind in ("merge", "delete") or id in vocabulary.withdrawn & columns):
            return usable(connection, entry.earlier or 0)
    return model
