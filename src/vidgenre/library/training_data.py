"""A library's labels, from people and from a language model, as examples to train on."""

from __future__ import annotations

from dataclasses import dataclass, replace

from vidgenre.library import (
    labels,
    listing,
    llm_answers,
    uploads,
)
from vidgenre.library.database import Connection
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.records import Example, Genre


@dataclass(frozen=True)
class TrainingData:
    """All that training takes from a library, as it was at one moment.

    Attributes:
        action: the last one that it takes in.
        examples: by their videos' numbers, with `labels` as ids.
        stated: the confidence of each of those that a language model labelled.
    """

    action: int
    vocabulary: Vocabulary
    genres: list[Genre]
    examples: dict[int, Example]
    labels: dict[int, Ids]
    stated: dict[int, float]

    @classmethod
    def of(cls, connection: Connection) -> TrainingData:
        vocabulary, asked = Vocabulary(connection), listing.examples(connection, "llm")
        found = listing.examples(connection) | asked
        found |= uploads.examples(connection)
        said = listing.given(connection) | listing.given(connection, "llm")
        given = {
            n: own for n, ids in said.items() if n in found and (own := vocabulary.taught(ids))
        }
        found = {
            n: replace(one, genres=vocabulary.names(given[n]))
            for n, one in found.items()
            if n in given
        }
        if not all(one.fold for one in found.values()):
            found = {number: replace(one, fold="") for number, one in found.items()}
        stated = {
            n: row["stated"]
            for n, row in llm_answers.usable(connection, asked.keys() & found).items()
        }
        # A genre that was added, and has neither a label nor a description, may be a slip.
        ids = {*vocabulary.modelled, *(id for own in given.values() for id in own)}
        genres = vocabulary.genres(term.id for term in vocabulary.live if term.id in ids)
        return cls(labels.last_action(connection), vocabulary, genres, found, given, stated)
