"""Keeping the genres along each video, and the embeddings of its stretches for searching."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

import numpy as np

from vidgenre.extraction import Options
from vidgenre.features import Features
from vidgenre.library import embeddings
from vidgenre.library.choosing_model import Scorer
from vidgenre.library.database import Connection, Database, note, scalar, set_note
from vidgenre.library.identity import Collection
from vidgenre.library.listing import stored_videos
from vidgenre.library.vocabulary import Vocabulary
from vidgenre.results import Timeline
from vidgenre.timelines import iter_timelines

# A search first compares the mean of so many windows of one segment.
_WINDOWS_A_PIECE = 8


def keep_up(
    database: Database,
    collection: Collection,
    scorer: Scorer,
    options: Options,
    stop: threading.Event,
) -> None:
    """Renew the timelines that are missing or stale; or drop all, if none are wanted any more."""
    with database.writing() as connection:
        if not note(connection, "timeline"):
            if scalar(connection, "SELECT 1 FROM timelines"):
                connection.execute("DELETE FROM timelines")
                connection.execute("DELETE FROM embeddings WHERE piece > 0")
                set_note(connection, "scans", note(connection, "scans", 0) + 1)
            return
        due = connection.execute(
            """SELECT number, json_extract(answer, '$.read') FROM videos JOIN details USING (number)
            LEFT JOIN timelines ON timelines.video = number
            WHERE present AND status IN ('ok', 'partial') AND (timelines.scorer IS NOT ?
            OR timelines.stamp IS NOT json_extract(answer, '$.read'))""",
            (scorer.number,),
        ).fetchall()
        stored = stored_videos(connection, [number for number, _ in due])
    videos = [collection.video(stored[number]) for number, _ in due]
    found = iter_timelines(videos, scorer.model, options) if due and not stop.is_set() else ()
    for (number, stamp), timeline in zip(due, found, strict=False):
        # A file with nothing timed, such as a folder of stills, has no segments.
        segments = json.dumps([asdict(segment) for segment in timeline.segments])
        with database.writing() as connection:
            query = "REPLACE INTO timelines VALUES (?, ?, ?, ?)"
            connection.execute(query, (number, scorer.number, stamp, segments))
            embeddings.store_timeline(connection, number, scorer.model, _pieces(timeline))
        if stop.is_set():
            return


def read_segments(connection: Connection, number: int) -> list[dict[str, Any]]:
    query = "SELECT segments, edited FROM timelines JOIN scorers ON number = scorer WHERE video = ?"
    stored, edited = connection.execute(query, (number,)).fetchone() or ("[]", 0)
    vocabulary = Vocabulary(connection)
    return [
        one
        | {"genres": vocabulary.names(one["genres"], edited)}
        | {"scores": vocabulary.scores(one["scores"], edited)}
        for one in json.loads(stored)
    ]


def _pieces(timeline: Timeline) -> Iterator[tuple[str, Features]]:
    starts_s = [segment.start_s for segment in timeline.segments]
    for source, windows in timeline.windows.items():
        segments = np.searchsorted(starts_s, np.array(windows.times_s, float), "right")
        for _, group in groupby(range(len(windows)), segments.__getitem__):
            rows = list(group)
            for start in range(rows[0], rows[-1] + 1, _WINDOWS_A_PIECE):
                span = slice(start, min(start + _WINDOWS_A_PIECE, rows[-1] + 1))
                arrays = {"embeddings": windows.arrays["embeddings"][span]}
                yield source, Features(arrays, windows.texts[span], windows.times_s[span])
