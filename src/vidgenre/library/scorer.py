"""A model as it answers for a library, with its answers in the library's own genres."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from vidgenre.library.database import Connection, array, scalar
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.model import Model
from vidgenre.results import Evidence, Prediction, Reason, Segment

Answer = TypeVar("Answer", Prediction, Segment)


@dataclass(frozen=True)
class Scorer:
    """A model, the library's genre in each of its columns, and its row in the table `scorers`.

    `retrained` is its number among the library's own models; 0 for the one that the options chose,
    which had learned from `given_labels`.
    """

    model: Model = field(compare=False)
    genres: Ids
    number: int
    retrained: int
    given_labels: int

    def renamed(self, vocabulary: Vocabulary) -> Model:
        """Return the model under today's names. A merged or deleted genre's name says so."""
        names = {}
        for genre, id in zip(self.model.genres, self.genres, strict=True):
            term, now = vocabulary.terms[id], vocabulary.name(id)
            fate = f"now {now}" if now else "deleted"
            names[genre.name] = now if now and term.successor == id else f"{term.name} ({fate})"
        genres = [
            replace(
                genre,
                name=names[genre.name],
                parent=names.get(genre.parent, ""),
                id=vocabulary.terms[id].own_id,
            )
            for genre, id in zip(self.model.genres, self.genres, strict=True)
        ]
        return self.model.with_genres(genres, self.genres)


def record_scorer(connection: Connection, digest: str, name: str, model: Model, ids: Ids) -> int:
    """Return the number of the scorer with this digest, which is stored if it is new."""
    query = "INSERT INTO scorers VALUES (NULL, ?, ?, ?, ?)"
    if not scalar(connection, "SELECT 1 FROM scorers WHERE digest = ?", digest):
        connection.execute(query, (digest, name, array(model.names), array(ids)))
    return int(scalar(connection, "SELECT number FROM scorers WHERE digest = ?", digest))


class GenreMapping:
    """Puts a scorer's answers into the genres of today. Nothing is decided again.

    Attributes:
        model: what the scorer is called.
        genres: the library's genre in each of its columns.
        names: what each column is called today; "" if its genre was deleted.
    """

    def __init__(self, connection: Connection, vocabulary: Vocabulary, scorer: int | None) -> None:
        query = "SELECT name, names, genres FROM scorers WHERE number = ?"
        row = connection.execute(query, (scorer,)).fetchone()
        self.model: str | None = row and row["name"]
        own, ids = tuple(row)[1:] if row else ("[]", "[]")
        self.genres: list[int] = json.loads(ids)
        self.names = list(map(vocabulary.name, self.genres))
        self._vocabulary = vocabulary
        self._today = dict(zip(json.loads(own), self.names, strict=True))

    def scores(self, by_column: Iterable[float]) -> dict[str, float]:
        """Add up the scores of genres that were merged, and drop those of deleted ones."""
        found: dict[str, float] = {}
        for name, score in zip(self.names, by_column, strict=False):
            if name:
                found[name] = min(1.0, found.get(name, 0.0) + score)
        return found

    def answer(self, answer: Answer) -> Answer:
        """Return an answer that the scorer's model gave, in today's names."""
        genres = tuple(dict.fromkeys(filter(None, map(self._today.get, answer.genres))))
        answer = replace(answer, scores=self.scores(answer.scores.values()))
        if answer.genres and not genres:
            answer = replace(answer, decision="review", reason=Reason.NO_FIT)
        if isinstance(answer, Prediction) and answer.evidence:
            answer = replace(answer, evidence=_evidence(answer.evidence, self._today))
        ids = self._vocabulary.own_ids(self.genres[self.names.index(name)] for name in genres)
        return replace(answer, genres=genres, genre_ids=ids)


def _evidence(evidence: Evidence, today: Mapping[str, str]) -> Evidence | None:
    every: Sequence[Evidence] = (replace(evidence, others=()), *evidence.others)
    kept = [replace(one, genre=today[one.genre]) for one in every if today[one.genre]]
    return replace(kept[0], others=tuple(kept[1:])) if kept else None
