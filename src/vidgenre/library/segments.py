"""Keeping the genres along each video, and the embeddings of its stretches for searching."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Literal

import numpy as np

from vidgenre.extraction import Options
from vidgenre.features import Features
from vidgenre.library import answers, embeddings, listing, videos
from vidgenre.library.database import AMONG, Connection, array, rows
from vidgenre.library.entries import Record
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import Models
from vidgenre.library.scorer import GenreMapping
from vidgenre.results import Segment, Timeline
from vidgenre.timelines import is_untimed, iter_timelines

# A search first compares the mean of so many windows of one segment.
_WINDOWS_A_PIECE = 8
# A new model may move a border a little. What that leaves beside a person's part is not shown.
_SHORTEST_REST_S = 0.5


@dataclass(frozen=True, slots=True)
class LibrarySegment(Segment):
    """A stretch of a video: the model's, or a part that a person has labelled.

    Attributes:
        by, who, when, version: as in a `Record`. The scores are always the model's.
        number: that of the labelled part, which is a video of the library; else None.
    """

    by: Literal["model", "person"] = "model"
    who: str | None = None
    when: str | None = None
    version: int = 0
    number: int | None = None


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
    if not due or stop.is_set():
        return
    timelines = iter_timelines(found, scorer.model, options, all_speech=True)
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


def read_segments(connection: Connection, number: int) -> list[LibrarySegment]:
    """Return the model's segments under people's labels of parts, the latest label on top."""
    query = "SELECT segments, scorer FROM timelines WHERE video = ?"
    stored, scorer = connection.execute(query, (number,)).fetchone() or ("[]", None)
    mapping = GenreMapping(connection, Vocabulary(connection), scorer)
    answered = (mapping.answer(Segment(**one)) for one in json.loads(stored))
    found = shown = [LibrarySegment(**asdict(one)) for one in answered]
    parts = listing.records(connection, videos.cut_from(connection, number)) if found else []
    for part in sorted(parts, key=lambda one: one.version):
        if part.by == "person" and (labelled := _as_segment(part, found)):
            shown = [labelled, *(rest for one in shown for rest in _outside(one, labelled))]
    return sorted(shown, key=lambda one: one.start_s)


def _as_segment(part: Record, found: Sequence[LibrarySegment]) -> LibrarySegment | None:
    """Return a labelled part with the scores of the segment that it shares most time with."""
    start_s = max(part.start_s or 0.0, found[0].start_s)
    end_s = min(part.end_s or found[-1].end_s, found[-1].end_s)
    if end_s <= start_s:
        return None
    return replace(
        max(found, key=lambda one: min(one.end_s, end_s) - max(one.start_s, start_s)),
        start_s=start_s,
        end_s=end_s,
        genres=part.genres,
        genre_ids=part.genre_ids,
        decision="accept",
        reason=None,
        by="person",
        who=part.who,
        when=part.when,
        version=part.version,
        number=part.number,
    )


def _outside(one: LibrarySegment, cover: LibrarySegment) -> list[LibrarySegment]:
    """Return what is left of a segment before and after another."""
    if one.end_s <= cover.start_s or cover.end_s <= one.start_s:
        return [one]
    rests = replace(one, end_s=cover.start_s), replace(one, start_s=cover.end_s)
    return [rest for rest in rests if rest.end_s - rest.start_s >= _SHORTEST_REST_S]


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
