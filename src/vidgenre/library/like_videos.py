"""Keeping a library's answers in step with what like videos, and their labels, say."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from vidgenre.learn import neighbours
from vidgenre.library import answers, audits, labels, llm_answers
from vidgenre.library.answers import Reading
from vidgenre.library.collection import storable
from vidgenre.library.database import Connection, read_state, write_state
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import Models
from vidgenre.library.scorer import Scorer
from vidgenre.library.settings import Settings
from vidgenre.library.videos import Contents
from vidgenre.results import Reason

# One new video moves every other a little. Less than this is not worth rewriting them all.
_NEGLIGIBLE = 1e-5
# A language model's answer pulls as a label does, if it states at least this confidence.
_LEAST_STATED = 0.6


@dataclass(frozen=True)
class Informed:
    """The state of the collection, and the last action, that the shown answers take in."""

    state: str = ""
    action: int = 0


def mark_stale(connection: Connection) -> None:
    write_state(connection, Informed())


def inform_all(models: Models) -> None:
    """Let like videos inform each other, if any has come, gone or been scored again."""
    scorer, database = models.in_use(), models.database
    with database.reading() as connection:
        now = Informed(_state(connection, scorer), labels.last_action(connection))
        is_stale = read_state(connection, Informed).state != now.state
        if is_stale and (found := answers.scored(connection, scorer.number)):
            own = answers.probabilities(found, "own")
            series, informed = _informed(connection, models, scorer, found, own)
            shown = _pulled(connection, models, scorer, found, series, informed)
    if is_stale:
        with database.writing() as connection:
            if found:
                moved = _differing(informed, answers.probabilities(found, "informed"))
                rows = (r for r, row in enumerate(found) if moved[r] or row["series"] != series[r])
                answers.set_informed(
                    connection, ((series[r], informed[r], found[r]["video"]) for r in rows)
                )
                _show(connection, scorer, found, shown)
            write_state(connection, now)
    follow_labels(models)


def follow_labels(models: Models) -> None:
    """Let new labels pull on the like episodes of their series, and undone ones let go."""
    with models.database.reading() as connection:
        done = read_state(connection, Informed)
        if not answers.in_series(connection, labels.changed_since(connection, done.action)):
            return
    scorer = models.in_use()
    with models.database.reading() as connection:
        models.index(connection, scorer)  # Loading it must not hold up other people's labels.
    with models.database.writing() as connection:
        done = read_state(connection, Informed)
        if done.state != _state(connection, scorer):  # The sync that is under way will do it.
            return
        changed = labels.changed_since(connection, done.action)
        if found := answers.scored(connection, scorer.number, near=changed):
            series, informed = (
                [row["series"] for row in found],
                answers.probabilities(found, "informed"),
            )
            _show(
                connection,
                scorer,
                found,
                _pulled(connection, models, scorer, found, series, informed),
            )
        write_state(connection, replace(done, action=labels.last_action(connection)))


def as_shown(
    connection: Connection,
    models: Models,
    scorer: Scorer,
    found: Sequence[sqlite3.Row],
    own: np.ndarray,
) -> np.ndarray:
    """Return what would be shown if the model gave these probabilities."""
    series, informed = _informed(connection, models, scorer, found, own)
    return _pulled(connection, models, scorer, found, series, informed)


def _state(connection: Connection, scorer: Scorer) -> str:
    scans, series = read_state(connection, Contents).scans, read_state(connection, Settings).series
    # When an audit ends, its labels begin to pull.
    ended, asked = audits.last_ended(connection), llm_answers.count(connection)
    return f"{scans} {scorer.number} {series} {ended} {asked}"


def _informed(
    connection: Connection,
    models: Models,
    scorer: Scorer,
    found: Sequence[sqlite3.Row],
    own: np.ndarray,
) -> tuple[list[str], np.ndarray]:
    """Return each video's series, and its probabilities after the videos that are like it."""
    if (grouping := read_state(connection, Settings).series) == "none":
        return [""] * len(found), own
    readings = list(map(Reading.of, found))
    series = [_series(one, grouping) for one in readings]
    numbered = np.unique(["", *series], return_inverse=True)[1][1:] - 1
    heard = np.array([one.reason not in (Reason.NOTHING, Reason.BLANK_PICTURE) for one in readings])
    vectors = models.index(connection, scorer).vectors_of([row["video"] for row in found])
    model = scorer.model
    informed = neighbours.informed(own, vectors, numbered, heard, model.multi_label, model.trained)
    return series, informed


def _series(reading: Reading, grouping: str) -> str:
    """Name the narrowest of a video's group, its folder and its uploader."""
    folder = reading.folder if grouping == "folders" else ""
    ties = {"group": reading.group, "folder": folder, "uploader": reading.uploader.casefold()}
    return storable(next((f"{kind}:{name}" for kind, name in ties.items() if name), ""))


def _pulled(
    connection: Connection,
    models: Models,
    scorer: Scorer,
    found: Sequence[sqlite3.Row],
    series: Sequence[str],
    informed: np.ndarray,
) -> np.ndarray:
    numbers, members = [row["video"] for row in found], dict[str, list[int]]()
    vocabulary = Vocabulary(connection)
    given = labels.standing(connection, {*numbers} - audits.held_back(connection))
    said = {n: one.genres for n, one in given.items() if one.genres is not None}
    for number, answer in llm_answers.usable(connection, numbers).items():
        if answer["stated"] >= _LEAST_STATED:
            said.setdefault(number, tuple(json.loads(answer["genres"])))
    # A label keeps to its own column after a merge, so that the merge changes no answer.
    columns = {id: column for column, id in enumerate(scorer.genres)}
    marks, shown = np.zeros(informed.shape, bool), informed.copy()
    for row, (number, name) in enumerate(zip(numbers, series, strict=True)):
        members.setdefault(name, []).append(row)
        for id in said.get(number, ()):
            if (column := columns.get(id, columns.get(vocabulary.now(id) or 0))) is not None:
                marks[row, column] = True
    if labelled := [rows for name, rows in members.items() if name and marks[rows].any()]:
        vectors = models.index(connection, scorer).vectors_of(numbers)
        for rows in labelled:
            several = scorer.model.multi_label
            shown[rows] = neighbours.pulled(informed[rows], vectors[rows], marks[rows], several)
    return shown


def _show(
    connection: Connection, scorer: Scorer, found: Sequence[sqlite3.Row], shown: np.ndarray
) -> None:
    if len(rows := np.flatnonzero(_differing(shown, answers.probabilities(found, "shown")))):
        answers.show(connection, scorer, [found[row] for row in rows.tolist()], shown[rows])


def _differing(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    differing: np.ndarray = np.abs(these - those).max(1) > _NEGLIGIBLE
    return differing
