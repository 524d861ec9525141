"""A video's record, put together from what each part of the library knows of it."""

from __future__ import annotations

import json
import logging
from collections.abc import Sequence
from functools import cache
from typing import Any, Unpack

import numpy as np

from vidgenre.library import answers, labels, llm_answers, videos
from vidgenre.library.answers import Filters, Order, Reading, Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Record
from vidgenre.library.genres import Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.library.scorer import GenreMapping
from vidgenre.records import Example
from vidgenre.results import Reason

log = logging.getLogger(__name__)

READABLE = ("ok", "partial")


def records(connection: Connection, numbers: Sequence[int]) -> list[Record]:
    """Return the records of those videos that exist, in the order asked."""
    collection, vocabulary = connection.collection, Vocabulary(connection)
    known, standing = videos.read(connection, numbers), labels.standing(connection, numbers)
    answered, asked = answers.read(connection, numbers), llm_answers.usable(connection, numbers)
    mapping = cache(lambda scorer: GenreMapping(connection, vocabulary, scorer))

    def record(number: int) -> Record:
        video, answer, label = known[number], answered[number], standing[number]
        stored, reading = json.loads(video["fields"]), Reading.of(answer)
        status: Any = answer["status"] if video["present"] else "missing"
        # An answer that was accepted goes to review only if its genre is deleted.
        reason = answer["reason"] or (Reason.NO_FIT if answer["accepted"] else None)
        decision, who, when = answer["decision"], "", ""
        genres = json.loads(answer["genres"] or "[]")
        if answer["by"] == "person":
            who, when = label.who, label.when
        elif answer["by"] == "llm":
            who, when = asked[number]["model"], asked[number]["made"]
            reason = Reason.NO_FIT if answer["genres"] == "[]" else Reason.UNSURE
        return Record(
            id=collection.id(stored),
            path=str(file) if (file := collection.file(stored)) else None,
            status=status,
            genres=vocabulary.names(genres),
            scores=mapping(answer["scorer"]).scores(np.frombuffer(answer["shown"] or b"").tolist()),
            used=tuple(reading.used),
            decision=decision or "review",
            error=reading.error,
            title=reading.title or stored.get("title", ""),
            reason=Reason(reason) if reason and decision == "review" else None,
            confidence=answer["confidence"],
            start_s=stored.get("start_s"),
            end_s=stored.get("end_s"),
            genre_ids=vocabulary.own_ids(genres),
            by=answer["by"] or "model",
            who=who or None,
            when=when or None,
            suggested=vocabulary.names(vocabulary.answered(json.loads(answer["suggested"]))),
            model=mapping(answer["scorer"]).model,
            columns=stored.get("columns", {}),
            number=number,
            name=stored["id"],
            version=label.version,
            skipped=bool(answer["skipped"]),
            sampled=bool(label.sampled),
            checked=bool(label.checked),
            former_paths=tuple(str(collection.outside(one)) for one in json.loads(video["former"])),
            is_cut=video["cut_from"] is not None,
            named_at=vocabulary.last_renaming,
        )

    return [record(number) for number in numbers if number in answered]


def ids(connection: Connection, numbers: Sequence[int]) -> list[str]:
    stored = videos.stored_fields(connection, numbers)
    return [connection.collection.id(stored[number]) for number in numbers]


def open_videos(
    connection: Connection, order: Order, count: int | None, **filters: Unpack[Filters]
) -> list[int]:
    """Return the first videos that still wait for a person, in the order `random` or `unsure`."""
    wanted: Filters = {"labelled": False, "skipped": False, **filters}
    lists = (Selection(connection, **wanted | {"status": one}) for one in READABLE)
    found = answers.read(connection, (n for one in lists for n in one.numbers(order, 0, count)))
    return sorted(found, key=lambda n: n if order == "random" else found[n]["confidence"])[:count]


def given(connection: Connection, by: str = "person") -> dict[int, Ids]:
    """Return the genres that people have given, or a language model."""
    if by == "person":
        return labels.labelled(connection)
    said = llm_answers.usable(connection, Selection(connection, by=by).numbers())
    return {number: tuple(json.loads(row["genres"])) for number, row in said.items()}


def examples(connection: Connection, by: str = "person") -> dict[int, Example]:
    """Return the videos that people have labelled, or a language model, by number.

    One whose file has gone or changed since the last sync is left out: it may be another work.
    """
    lists = (Selection(connection, by=by, status=status) for status in (None, "waiting"))
    numbers = [number for one in lists for number in one.numbers()]
    vocabulary, said = Vocabulary(connection), given(connection, by)
    found, current = {}, videos.current(connection, numbers)
    for number, stored in videos.stored_fields(connection, current).items():
        video, names = connection.collection.video(stored), vocabulary.names(said[number])
        found[number] = Example(video, names, stored.get("fold", ""))
    if changed := len(numbers) - len(found):
        log.warning("Labelled files that are left out, as they moved or changed: %d.", changed)
    return {number: found[number] for number in current}
