"""Uploads that a site's users gave a genre: their features and labels, without the videos."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Sequence

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.library.database import Connection, storable
from vidgenre.library.identity import insert_video
from vidgenre.records import Example, Video
from vidgenre.store.feature_cache import from_bytes, to_bytes

KEPT_DAYS, MOST_KEPT = 7, 10_000


def keep_answer(connection: Connection, one: Extracted) -> str:
    """Keep an upload's features until feedback comes, and drop those that waited too long."""
    answer = secrets.token_hex(16)
    about = {name: getattr(one.video, name) for name in ("title", "uploader", "group")}
    number = connection.execute(
        "INSERT INTO uploads (answer, made_s, about) VALUES (?, ?, ?)",
        (answer, time.time(), json.dumps(about | {"content": one.content})),
    ).lastrowid
    assert number
    connection.executemany(
        "INSERT INTO upload_features VALUES (?, ?, ?)",
        ((number, extractor.identity, to_bytes(f)) for extractor, f in one.features.items()),
    )
    drop_expired(connection)
    return answer


def drop_expired(connection: Connection) -> None:
    connection.execute(
        "DELETE FROM uploads WHERE video IS NULL "
        "AND (made_s < ? OR number <= (SELECT max(number) FROM uploads) - ?)",
        (time.time() - KEPT_DAYS * 86_400, MOST_KEPT),
    )


def video_of(connection: Connection, answer: str) -> int:
    """Return the number under which an answered upload is labelled. No list shows it."""
    drop_expired(connection)
    query = "SELECT number, video, about FROM uploads WHERE answer = ?"
    if (row := connection.execute(query, (storable(answer),)).fetchone()) is None:
        raise InputError(
            f"There is no answer {answer[:40]!r}. Feedback must come within {KEPT_DAYS} days and "
            f"{MOST_KEPT:,} answers. Tag the video again."
        )
    if row["video"] is not None:
        return int(row["video"])
    name = f"upload:{answer}"
    number = insert_video(connection, name, {"id": name, "title": json.loads(row[2])["title"]})
    connection.execute("UPDATE videos SET status = 'upload' WHERE number = ?", (number,))
    connection.execute("UPDATE uploads SET video = ? WHERE number = ?", (number, row["number"]))
    return number


_LABELLED = """SELECT uploads.number, name, about, genres FROM uploads
    JOIN videos ON videos.number = video JOIN tallies ON tallies.number = tally
    WHERE video IS NOT NULL AND genres != '[]' ORDER BY uploads.number"""


def examples(connection: Connection) -> list[Example]:
    rows = connection.execute(_LABELLED)
    return [Example(_video(name, about), tuple(json.loads(g))) for _, name, about, g in rows]


def features(connection: Connection, extractors: Sequence[Extractor]) -> dict[str, Extracted]:
    """Return the labelled uploads by id. What other networks would have made counts as missing.

    One of which nothing is of use is left out, and is then judged by its title alone.
    """
    found, query = {}, "SELECT extractor, features FROM upload_features WHERE upload = ?"
    for number, name, about, _ in connection.execute(_LABELLED).fetchall():
        kept = dict(connection.execute(query, (number,)).fetchall())
        own = {e: from_bytes(kept[e.identity]) for e in extractors if e.identity in kept}
        if any(own.values()):
            every = {extractor: own.get(extractor, Features()) for extractor in extractors}
            found[name] = Extracted(_video(name, about), "ok", every, json.loads(about)["content"])
    return found


def _video(name: str, about: str) -> Video:
    known = json.loads(about)
    return Video(name, title=known["title"], uploader=known["uploader"], group=known["group"])
