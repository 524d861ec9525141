"""Testing a language model on videos whose genres we know, before any answer of its is used."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from vidgenre.library import answers, labels, listing
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.library.llm_weighing import own_views
from vidgenre.library.scorer import Scorer

# A model must get this far from chance towards the score that a good one would have.
_NEEDED_SHARE = 0.65
# What a good model scores on a person's labels: people are often given the hard videos, which
# are those that our own model gets wrong.
_ON_EASY, _ON_HARD = 0.9, 0.35
_CANDIDATES = 300


@dataclass(frozen=True)
class Check:
    """A video's known genres, with their ancestors, and the points that a model must earn on it."""

    genres: frozenset[int]
    needed: float
    by_person: bool

    def agrees(self, vocabulary: Vocabulary, said: Ids | None) -> bool:
        """An answer that is narrower than the known genre agrees with it; a sibling does not."""
        known_parents = {vocabulary.terms[id].parent for id in self.genres}
        above = vocabulary.with_ancestors(said or ()) - known_parents
        return not self.genres.isdisjoint({*(said or ()), *above})


def checks(
    connection: Connection, scorer: Scorer, count: int, without: Collection[int]
) -> dict[int, Check]:
    """Choose videos of as many genres as can be: people's labels first, then our surest answers."""
    vocabulary, chance = Vocabulary(connection), 1 / len(scorer.genres)

    def check(genres: Ids, expected: float, *, by_person: bool) -> Check:
        needed = chance + _NEEDED_SHARE * max(expected - chance, 0)
        return Check(frozenset(vocabulary.with_ancestors(genres)), needed, by_person)

    def first(order: answers.Order, by: str) -> list[int]:
        lists = (Selection(connection, by=by, status=status) for status in listing.READABLE)
        limit = _CANDIDATES + len(without)
        return [n for one in lists for n in one.numbers(order, 0, limit) if n not in without]

    given = labels.standing(connection, labelled := first("random", "person"))
    views, found = own_views(connection, scorer, labelled), dict[int, Check]()
    for number in labelled:
        if genres := vocabulary.ids(given[number].genres or ()):
            is_easy = any(views[number].get(id, 0) > 0.5 for id in genres)
            found[number] = check(genres, _ON_EASY if is_easy else _ON_HARD, by_person=True)
    chosen, found = _varied(found, count), {}
    read = answers.read(connection, surest := first("surest", "model")[: 4 * count])
    for number in surest:
        if genres := vocabulary.ids(json.loads(read[number]["suggested"])):
            found[number] = check(genres, read[number]["confidence"], by_person=False)
    return chosen | _varied(found, count - len(chosen))


def _varied(found: dict[int, Check], count: int) -> dict[int, Check]:
    """Take turns among the genres, so that a model which always says one thing cannot pass."""
    seen, turns = Counter[frozenset[int]](), {}
    for number, one in found.items():
        turns[number] = seen[one.genres]
        seen[one.genres] += 1
    return {number: found[number] for number in sorted(found, key=turns.__getitem__)[:count]}


def passes(results: Iterable[tuple[float, bool]]) -> bool:
    """Tell from each check's `needed`, and whether the model agreed, if it is of any use."""
    return sum(agreed - needed for needed, agreed in results) >= 0
