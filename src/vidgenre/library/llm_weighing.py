"""How far a language model's answer is believed: by its own confidence, and by our model's view."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from vidgenre.library import answers, llm_answers, retrained
from vidgenre.library.answers import Reading
from vidgenre.library.database import Connection
from vidgenre.library.genres import Vocabulary
from vidgenre.library.scorer import Scorer

# Our model's log odds are added with this weight. It knows little that a large model does not.
_OWN_WEIGHT = 0.15
# Some models state a high confidence for everything. What our model all but rules out stays
# below the usual threshold.
_RULED_OUT, _CONTESTED = 0.02, 0.75


def own_views(
    connection: Connection, scorer: Scorer, numbers: Collection[int]
) -> dict[int, dict[int, float]]:
    """Return our model's probability of each genre, by fits that had not learned these videos."""
    vocabulary, held_out = (
        Vocabulary(connection),
        retrained.held_out(connection, scorer, numbers),
    )
    views: dict[int, dict[int, float]] = {}
    for number, row in answers.read(connection, numbers).items():
        chances = held_out.get(number, np.frombuffer(row["informed"] or b""))
        views[number] = {}
        if row["scorer"] == scorer.number and len(chances) and not np.isnan(chances[0]):
            for id, chance in zip(scorer.genres, chances.tolist(), strict=False):
                for genre in vocabulary.with_ancestors(vocabulary.ids([id])):
                    views[number][genre] = min(views[number].get(genre, 0) + chance, 1)
    return views


def weighed(stated: float, genres: Iterable[int], view: Mapping[int, float]) -> float:
    """Return the confidence of an answer. Of several genres, our model judges the weakest."""
    own = min((view.get(id, 0.5) for id in genres), default=0.5)
    stated_odds, own_odds = (p / (1 - p) for p in np.clip([stated, own], 0.01, 0.99).tolist())
    odds = stated_odds * own_odds**_OWN_WEIGHT
    return min(float(odds / (1 + odds)), _CONTESTED if own < _RULED_OUT else 1)


def weigh(connection: Connection, scorer: Scorer, numbers: Collection[int] | None = None) -> None:
    """Decide on these videos' answers, or on all. Drop those of videos that have changed since."""
    said = (
        llm_answers.every(connection)
        if numbers is None
        else llm_answers.usable(connection, numbers)
    )
    if not said:
        return
    read = {n: Reading.of(row).digest for n, row in answers.read(connection, said).items()}
    withdraw(connection, scorer, [n for n, row in said.items() if read.get(n) != row["digest"]])
    said, vocabulary = llm_answers.usable(connection, said), Vocabulary(connection)
    views, changed = own_views(connection, scorer, said), []
    for number, row in said.items():
        genres = vocabulary.ids(json.loads(row["genres"]))
        # "None of these" tags nothing, and so is left to a person.
        confidence = weighed(row["stated"], genres, views[number]) if genres else 0.0
        now = confidence, bool(genres) and confidence >= scorer.model.thresholds.accept
        if now != (row["confidence"], row["accepted"]):
            changed.append((*now, number))
    llm_answers.set_weighed(connection, changed)
    answers.settle(connection, (number for *_, number in changed))


def withdraw(connection: Connection, scorer: Scorer, numbers: Collection[int]) -> None:
    """Drop videos' answers, so that they show our model's again."""
    if numbers:
        llm_answers.remove(connection, numbers)
        read = answers.read(connection, numbers).values()
        if found := [row for row in read if row["scorer"] == scorer.number and row["shown"]]:
            answers.show(connection, scorer, found, answers.probabilities(found, "shown"))
        answers.settle(connection, numbers)
