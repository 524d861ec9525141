"""Which videos a person should look at next, and which of the labels chance chose.

A look settles its own video, so the least sure come first. A few are drawn at random, since only
those can tell how good a model is. The benchmark `library looks` measures the order.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from vidgenre.library import answers, labels, listing, llm_answers
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection, column, read_state
from vidgenre.library.settings import Settings

# So many labels are drawn at random; more if a threshold is to rest on them.
_SAMPLE, _SAMPLE_FOR_PRECISION = 50, 200
# One look in eight is such a draw, and from 2,000 videos on every other. In a large collection
# the draws cost next to nothing, and the least sure are oddities that alone would mislead a model.
_LONGEST_PERIOD, _LARGE = 8, 2000
# A label pulls on its series, so the series' next video waits as if it were this much surer.
_SERIES_WAIT = 0.1
_CANDIDATES_A_LOOK = 4


@dataclass(frozen=True)
class Sample:
    """The videos that chance chose: those that people `labelled`, and those that they `passed`."""

    labelled: list[int]
    passed: list[int]


def next_looks(connection: Connection, count: int, taken: Collection[int] = ()) -> dict[int, bool]:
    """Return the next videos, in order, each with whether it is drawn at random.

    `taken` are those that somebody is about to look at.
    """
    if read_state(connection, Settings).precision:
        period, enough = 2, _SAMPLE_FOR_PRECISION
    else:
        smallness = _LARGE / max(Selection(connection).count(), 1)
        period = min(round(2 * max(smallness, 1)), _LONGEST_PERIOD)
        # A language model's random answers keep a model on course as well as people's do.
        enough = _SAMPLE - llm_answers.count_sampled(connection)
    wanted = enough - labels.count_sampled(connection)
    by_chance = iter(listing.open_videos(connection, "random", count + len(taken)))
    unsure, chosen = iter(_least_sure(connection, count, taken)), dict[int, bool]()
    # Counting on from the labels keeps the rhythm when videos are asked for one at a time.
    start = Selection(connection, by="person").count() + len(taken) + 1
    for turn in range(start, start + count):
        at_random = wanted > 0 and turn % period == 0
        free = (
            n for n in (by_chance if at_random else unsure) if n not in chosen and n not in taken
        )
        if (number := next(free, None)) is None:
            break
        chosen[number], wanted = at_random, wanted - at_random
    return chosen


def _least_sure(connection: Connection, count: int, taken: Collection[int]) -> list[int]:
    numbers = listing.open_videos(connection, "unsure", _CANDIDATES_A_LOOK * (count + len(taken)))
    found, before, sureness = answers.read(connection, numbers), Counter[str](), {}
    for number in numbers:
        # No label moves a language model's answer, so those have nothing to wait for.
        series = found[number]["series"] if found[number]["by"] == "model" else ""
        sureness[number] = found[number]["confidence"] + _SERIES_WAIT * before[series]
        before[series] += bool(series)
    return sorted(numbers, key=sureness.__getitem__)


def note_drawn(connection: Connection, numbers: Iterable[int]) -> None:
    """Remember that videos were drawn at random for a table, which need not say so itself."""
    connection.executemany("INSERT OR IGNORE INTO drawn VALUES (?)", ([n] for n in numbers))


def drawn(connection: Connection) -> set[int]:
    return set(column(connection, "SELECT video FROM drawn"))


def random_sample(connection: Connection) -> Sample:
    """Return the videos that chance chose.

    Others flatter or slight a model: people confirm its surest answers and correct its worst.
    These are the random share of the looks, and all that come before the first open video in the
    library's random order. So a collection that is labelled throughout counts whole.
    """
    end = next(iter(listing.open_videos(connection, "random", 1)), math.inf)
    standing = labels.standing(connection, labels.labelled(connection))
    labelled = [n for n, one in standing.items() if one.sampled or n < end]
    # Draws go in the order of the numbers, so one before the last labelled one was passed over.
    last = max(labelled, default=0)
    offered = drawn(connection) | {*Selection(connection, labelled=False, skipped=True).numbers()}
    return Sample(labelled, sorted(n for n in offered - standing.keys() if n < last))
