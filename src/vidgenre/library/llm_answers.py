"""What a language model has said of videos. It outranks our model, and people outrank it."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass

from vidgenre.library.collection import storable
from vidgenre.library.database import AMONG, Connection, array, rows, scalar
from vidgenre.library.labels import Ids


@dataclass(frozen=True)
class LlmAnswer:
    """One answer; the table `llm_answers` explains each field."""

    video: int
    digest: str
    genres: Ids | None
    stated: float = 0.0
    sampled: bool = False
    needed: float | None = None
    agreed: bool = False


def stored_reply(connection: Connection, request: str) -> str | None:
    reply: str | None = scalar(connection, "SELECT reply FROM replies WHERE request = ?", request)
    return reply


def store_reply(connection: Connection, request: str, reply: str) -> None:
    values = request, time.time(), storable(reply)
    connection.execute("REPLACE INTO replies VALUES (?, ?, ?)", values)


def requests_since(connection: Connection, time_s: float) -> int:
    return int(scalar(connection, "SELECT count(*) FROM replies WHERE made_s > ?", time_s))


def add(connection: Connection, model: str, said: Iterable[LlmAnswer]) -> None:
    query = """REPLACE INTO llm_answers (model, video, digest, genres, stated, sampled, needed,
        agreed) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""
    for one in said:
        genres = None if one.genres is None else array(one.genres)
        rest = one.stated, one.sampled, one.needed, one.agreed
        connection.execute(query, (storable(model), one.video, one.digest, genres, *rest))


def remove(connection: Connection, videos: Iterable[int]) -> None:
    connection.execute(f"DELETE FROM llm_answers WHERE video {AMONG}", (array(videos),))


def every(connection: Connection) -> dict[int, sqlite3.Row]:
    """Return all the answers by video, the unusable ones included."""
    return rows(connection, "SELECT * FROM llm_answers")


def usable(connection: Connection, videos: Iterable[int]) -> dict[int, sqlite3.Row]:
    query = f"SELECT * FROM llm_answers WHERE genres IS NOT NULL AND video {AMONG}"
    return rows(connection, query, array(videos))


def count(connection: Connection) -> int:
    """Count the answers that name a genre, less those about videos that were known anyway."""
    query = "SELECT count(*) FROM llm_answers WHERE genres != '[]' AND needed IS NULL"
    return int(scalar(connection, query))


def count_sampled(connection: Connection) -> int:
    return int(scalar(connection, "SELECT count(*) FROM llm_answers WHERE sampled"))


def set_weighed(connection: Connection, weighed: Iterable[tuple[float, bool, int]]) -> None:
    """Keep the confidence and the decision of each video's answer."""
    query = "UPDATE llm_answers SET confidence = ?, accepted = ? WHERE video = ?"
    connection.executemany(query, weighed)
