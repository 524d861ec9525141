"""Random samples of the accepted answers, and what they prove.

An audit notes every answer that is accepted when it begins, in a random order, and people check
them in that order. Its labels move no other answer until it ends, since it speaks only for the
answers that it noted.
"""

from __future__ import annotations

import json
import math
import random
import sqlite3
from dataclasses import dataclass
from functools import cache

from vidgenre.errors import InputError
from vidgenre.learn.intervals import most_in_population
from vidgenre.library import answers, labels, videos
from vidgenre.library.database import Connection, array, column, scalar
from vidgenre.library.entries import Audit
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids

# A few new videos only widen the interval. Past this share of changed answers, the audit is over.
_MOST_CHANGED = 0.05


def is_open(connection: Connection) -> bool:
    return began_at(connection) is not None


def began_at(connection: Connection) -> int | None:
    """Return the last action before the open audit; None if none is open."""
    action: int | None = scalar(connection, "SELECT action FROM audits WHERE NOT ended")
    return action


def last_ended(connection: Connection) -> int:
    """Return the number of the last audit that has ended; 0 if none has."""
    return int(scalar(connection, "SELECT number - 1 + ended FROM audits") or 0)


def held_back(connection: Connection) -> set[int]:
    """Return the videos whose labels must move no answer, as the open audit has asked for them."""
    query = "SELECT video FROM audits JOIN audit_answers ON audit = number WHERE NOT ended"
    return set(column(connection, f"{query} AND asked"))


def asked_about(connection: Connection, number: int) -> Ids:
    """Return the answer that the last audit gave a person to check; none if it gave none."""
    query = "SELECT genres FROM audit_answers WHERE asked AND video = ?"
    return tuple(json.loads(scalar(connection, query, number) or "[]"))


def end(connection: Connection) -> None:
    connection.execute("UPDATE audits SET ended = 1 WHERE NOT ended")


def end_if_outdated(connection: Connection) -> None:
    if is_open(connection) and not _Counts.of(connection).is_current:
        end(connection)


def draw(connection: Connection, count: int, *, one_by_one: bool = False) -> dict[int, Ids]:
    """Return the next videos to check, with their answers. Those still unanswered come first.

    Args:
        one_by_one: they are shown in turn, so those after the last that was answered or skipped
            were never seen, and do not count. Skipped ones are not given again.
    """
    if not is_open(connection):
        _begin(connection)
    noted, chosen, passed = _noted(connection), dict[int, Ids](), []
    given, vocabulary = _Verdicts(connection, noted), Vocabulary(connection)
    batch = max(row["batch"] for row in noted) + 1
    present = {n for n, row in videos.presence(connection, given.numbers).items() if row["present"]}
    for row in noted:
        if len(chosen) == count:
            break
        number = row["video"]
        # One that has a label by now is in the sample too, and needs no second look.
        is_asked = number in present and number not in given.right
        if is_asked and not (one_by_one and number in given.skipped):
            chosen[number] = vocabulary.ids(json.loads(row["genres"]))
        if not row["batch"]:
            passed.append((batch, is_asked, number))
            batch += one_by_one and is_asked
    query = "UPDATE audit_answers SET batch = ?, asked = ? WHERE video = ?"
    connection.executemany(query, passed)
    return chosen


def result(connection: Connection, wanted: float) -> Audit | None:
    """Return what the last audit showed; None if nothing of it has been checked."""
    if (row := connection.execute("SELECT made, ended FROM audits").fetchone()) is None:
        return None
    if not (counts := _Counts.of(connection)).right + counts.wrong:
        return None
    return Audit(
        counts.right + counts.wrong,
        counts.wrong,
        *counts.interval(),
        skipped=counts.unknown,
        gone=counts.gone,
        unseen=counts.kept + counts.added,
        changed=counts.changed,
        current=counts.is_current and not row["ended"],
        made=row["made"],
        wanted=wanted,
        more=counts.more_for(wanted),
    )


def _begin(connection: Connection) -> None:
    if not (accepted := answers.accepted(connection)):
        raise InputError(
            "The model has accepted no answer that a person has not seen, so there is nothing to "
            "audit. `vidgenre status` says what to do next."
        )
    audit = last_ended(connection) + 1
    connection.execute("DELETE FROM audit_answers")
    connection.execute("DELETE FROM audits")
    query = "INSERT INTO audits (number, action) VALUES (?, ?)"
    connection.execute(query, (audit, labels.last_action(connection)))
    order = random.SystemRandom().sample(list(accepted), len(accepted))
    connection.executemany(
        "INSERT INTO audit_answers (audit, video, genres, place) VALUES (?, ?, ?, ?)",
        ((audit, number, array(accepted[number]), place) for place, number in enumerate(order)),
    )


def _noted(connection: Connection) -> list[sqlite3.Row]:
    return connection.execute("SELECT * FROM audit_answers ORDER BY place").fetchall()


class _Verdicts:
    """What people have said of the noted answers.

    Attributes:
        right: for each video with a label, whether all its noted genres are in that label or
            are ancestors of it.
    """

    def __init__(self, connection: Connection, noted: list[sqlite3.Row]) -> None:
        vocabulary, began = Vocabulary(connection), scalar(connection, "SELECT action FROM audits")
        self.numbers = [row["video"] for row in noted]
        today = cache(lambda stored: frozenset(vocabulary.ids(json.loads(stored))))
        self.genres = {row["video"]: today(row["genres"]) for row in noted}
        self.right, self.skipped = dict[int, bool](), set[int]()
        for number, label in labels.standing(connection, self.numbers).items():
            if (ids := vocabulary.ids(label.genres or ())) or label.genres == ():
                noted_genres = self.genres[number]
                self.right[number] = set() < noted_genres <= vocabulary.with_ancestors(ids)
            elif label.skipped and label.latest > began:
                self.skipped.add(number)


@dataclass(frozen=True)
class _Counts:
    """The counts of an audit.

    Attributes:
        noted: the answers that it was drawn from.
        right, wrong, unknown: the sample. Nobody answered for the unknown ones.
        gone: those of the unknown ones whose videos have left the collection.
        others_wrong: noted answers outside the sample that people have corrected.
        kept, dropped: noted answers with no label, which still stand or no longer do.
        added: accepted answers that it did not note.
        changed: the videos whose answers were dropped, added, or both.
    """

    noted: int
    right: int
    wrong: int
    unknown: int
    gone: int
    others_wrong: int
    kept: int
    dropped: int
    added: int
    changed: int

    @classmethod
    def of(cls, connection: Connection) -> _Counts:
        noted = _noted(connection)
        given, now = _Verdicts(connection, noted), answers.accepted(connection)
        # A table counts whole once any row of it is answered, so that no hard row can drop out.
        seen = given.right.keys() | given.skipped
        last = max((r["batch"] for r in noted if r["asked"] and r["video"] in seen), default=0)
        drawn = videos.presence(connection, (r["video"] for r in noted if 0 < r["batch"] <= last))
        sample = list(map(given.right.get, drawn))
        unseen = given.genres.keys() - given.right.keys()
        kept = {number for number in unseen if given.genres[number] == set(now.get(number, [0]))}
        return cls(
            len(noted),
            right=sample.count(True),
            wrong=sample.count(False),
            unknown=sample.count(None),
            gone=sum(not row["present"] and n not in given.right for n, row in drawn.items()),
            others_wrong=list(given.right.values()).count(False) - sample.count(False),
            kept=len(kept),
            dropped=len(unseen) - len(kept),
            added=len(now) - len(kept),
            changed=len(unseen | now.keys()) - len(kept),
        )

    @property
    def is_current(self) -> bool:
        return self.changed <= _MOST_CHANGED * self.noted and bool(self.kept or not self.added)

    def interval(self) -> tuple[float, float]:
        """Return the share that is right among today's accepted answers with no label.

        Whatever is not known is taken at its worst for the lower end, and at its best for the
        upper: the unanswered rows, and the answers that have changed.
        """
        drawn, unseen = self.right + self.wrong + self.unknown, self.kept + self.added
        most_wrong = most_in_population(self.wrong + self.unknown, drawn, self.noted)
        least_wrong = self.noted - most_in_population(self.right + self.unknown, drawn, self.noted)
        most = min(most_wrong - self.wrong, self.kept) + self.added
        least = max(least_wrong - self.wrong - self.others_wrong - self.dropped, 0)
        return (1 - most / unseen, 1 - min(least, most) / unseen) if unseen else (1.0, 1.0)

    def more_for(self, wanted: float) -> int | None:
        """Return how many more checks would show a precision, if they go as those so far did."""
        drawn, more = self.right + self.wrong + self.unknown, 0
        share = self.wrong / (self.right + self.wrong)
        if self.interval()[0] >= wanted:
            return 0
        while 1 - share > wanted and (more := more + 1 + more // 20) < self.kept:
            # The unanswered rows are given first.
            total = max(drawn, self.right + self.wrong + self.gone + more)
            wrong = math.ceil(share * (self.right + self.wrong + more))
            most = most_in_population(
                wrong + max(self.unknown - more, self.gone), total, self.noted
            )
            if 1 - (most - wrong + self.added) / (self.kept + self.added - more) >= wanted:
                return more
        return self.kept if 1 - share > wanted else None
