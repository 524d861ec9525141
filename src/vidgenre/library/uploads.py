"""Uploads that a site's users gave a genre: their features and labels, without the videos."""

from __future__ import annotations

import json
import secrets
import time
from collections.abc import Iterable, Sequence

from vidgenre.errors import InputError
from vidgenre.extraction import Extracted
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.library import editing, labels, videos
from vidgenre.library.collection import storable
from vidgenre.library.database import Connection
from vidgenre.library.entries import Action
from vidgenre.library.genres import Vocabulary
from vidgenre.records import Example, Video
from vidgenre.store.feature_cache import from_bytes, to_bytes

KEPT_DAYS, MOST_KEPT = 7, 10_000
_ABOUT = ("title", "uploader", "group")
_ANSWERED = "SELECT number, video, answer, about FROM uploads WHERE video IS NOT NULL"


def keep_answer(connection: Connection, one: Extracted) -> str:
    """Keep an upload's features until feedback comes, and drop those that waited too long."""
    answer = secrets.token_hex(16)
    about = {name: getattr(one.video, name) for name in _ABOUT}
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


def give_feedback(connection: Connection, answer: str, genres: Iterable[str], who: str) -> Action:
    """Keep the genres that were finally chosen for an upload, as a label that no list shows."""
    drop_expired(connection)
    query = "SELECT number, video FROM uploads WHERE answer = ?"
    if (row := connection.execute(query, (storable(answer),)).fetchone()) is None:
        raise InputError(
            f"There is no answer {answer[:40]!r}. Feedback must come within {KEPT_DAYS} days and "
            f"{MOST_KEPT:,} answers. Tag the video again."
        )
    ids = editing.genre_ids(Vocabulary(connection), genres, new=False)
    video = row["video"] or videos.add(connection, {"id": f"upload:{answer}"}, is_upload=True)
    connection.execute("UPDATE uploads SET video = ? WHERE number = ?", (video, row["number"]))
    return editing.label(connection, {video: ids}, labels.person(who), source="site")


def examples(connection: Connection) -> dict[int, Example]:
    """Return the uploads that got feedback, by their videos' numbers."""
    found = connection.execute(_ANSWERED).fetchall()
    names, given = Vocabulary(connection).names, labels.standing(connection, (r[1] for r in found))
    return {
        video: Example(_video(answer, about), names(given[video].genres or ()))
        for _, video, answer, about in found
    }


def features(connection: Connection, extractors: Sequence[Extractor]) -> dict[str, Extracted]:
    """Return the labelled uploads by id. What other networks would have made counts as missing.

    One of which nothing is of use is left out, and is then judged by its title alone.
    """
    found, query = {}, "SELECT extractor, features FROM upload_features WHERE upload = ?"
    for number, _, answer, about in connection.execute(_ANSWERED).fetchall():
        kept = dict(connection.execute(query, (number,)).fetchall())
        own = {e: from_bytes(kept[e.identity]) for e in extractors if e.identity in kept}
        if any(own.values()):
            every = {extractor: own.get(extractor, Features()) for extractor in extractors}
            video = _video(answer, about)
            found[video.id] = Extracted(video, "ok", every, json.loads(about)["content"])
    return found


def _video(answer: str, about: str) -> Video:
    known = json.loads(about)
    return Video(f"upload:{answer}", **{name: known[name] for name in _ABOUT})
