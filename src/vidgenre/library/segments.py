"""Keeping the genres along each video, and the embeddings of its stretches for searching."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import groupby

import numpy as np

from vidgenre.extraction import Options
from vidgenre.features import Features
from vidgenre.library import answers, embeddings, videos
from vidgenre.library.database import AMONG, Connection, array, rows
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import Models
from vidgenre.library.scorer import Wording
from vidgenre.results import Segment, Timeline
from vidgenre.timelines import is_untimed, iter_timelines

# A search first compares the mean of so many windows of one segment.
_WINDOWS_A_PIECE = 8


def keep_up(models: Models, options: Options, stop: threading.Event) -> None:
    """Renew the timelines that are missing or stale; or drop all, if none are wanted any more."""
    scorer, wanted = models.in_use(), models.settings().timeline
    with models.database.writing() as connection:
        kept = rows(connection, "SELECT video, scorer, digest FROM timelines")
        if not wanted:
            return drop(connection, kept)
        read = answers.digests(connection)
        due = [n for n in read if n not in kept or tuple(kept[n])[1:] != (scorer.number, read[n])]
        known = videos.presence(connection, due)
        due = videos.current(
            connection, [number for number in due if not known[number]["cut_from"]]
        )
        found = videos.as_videos(connection, due)
    timelines = iter_timelines(found, scorer.model, options) if due and not stop.is_set() else ()
    for number, timeline in zip(due, timelines, strict=False):
        segments = json.dumps([asdict(segment) for segment in timeline.segments])
        # A file with nothing timed, such as a folder of stills, rightly has no segments.
        error = timeline.error if timeline.status == "failed" and not is_untimed(timeline) else None
        with models.database.writing() as connection:
            values = number, scorer.number, read[number], segments, error and json.dumps(error)
            connection.execute("REPLACE INTO timelines VALUES (?, ?, ?, ?, ?)", values)
            embeddings.store_timeline(connection, number, scorer.model, _pieces(timeline))
        if stop.is_set():
            break


def failures(connection: Connection) -> dict[int, str]:
    """Return why the last try at a timeline failed, by video."""
    query = "SELECT video, error FROM timelines WHERE error IS NOT NULL"
    return {number: json.loads(error) for number, error in connection.execute(query)}


def drop(connection: Connection, numbers: Iterable[int]) -> None:
    numbers = list(numbers)
    if connection.execute(f"DELETE FROM timelines WHERE video {AMONG}", (array(numbers),)).rowcount:
        embeddings.drop(connection, numbers, from_piece=1)
        videos.count_scan(connection)


def read_segments(connection: Connection, number: int) -> list[Segment]:
    query = "SELECT segments, scorer FROM timelines WHERE video = ?"
    stored, scorer = connection.execute(query, (number,)).fetchone() or ("[]", None)
    wording = Wording(connection, Vocabulary(connection), scorer)
    return [wording.answer(Segment(**one)) for one in json.loads(stored)]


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
