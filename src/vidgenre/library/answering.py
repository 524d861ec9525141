"""Reading the videos whose answers are missing or stale, and storing the new ones."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from vidgenre.extraction import Extracted, Options, extract_all
from vidgenre.features import Features
from vidgenre.library import embeddings
from vidgenre.library.choosing_model import Choice, Scorer
from vidgenre.library.database import AMONG, Connection, Database, column, note
from vidgenre.library.entries import Changes
from vidgenre.library.identity import Collection
from vidgenre.library.labelling import mark_series, settle
from vidgenre.library.listing import stored_videos
from vidgenre.library.scanning import content_of, index_title
from vidgenre.library.series import series_of
from vidgenre.model import predict_all
from vidgenre.records import Video
from vidgenre.results import Prediction
from vidgenre.store.files import digest

# Answers are saved this often: a killed run loses little, and a page sees them soon.
_SAVE_EVERY_S, _MOST_UNSAVED = 0.5, 250


def answer_all(
    database: Database,
    collection: Collection,
    choice: Choice,
    options: Options,
    changes: Changes,
    stop: threading.Event,
    only: Sequence[int] | None = None,
) -> None:
    """Answer for every video that is due. If the model changes meanwhile, begin again.

    With `only`, answer for those of these videos that an earlier model has read.
    """
    told = {*changes.added, *changes.returned, *(new for _, new in changes.moved)}
    scorer = None
    while scorer != (scorer := choice.scorer()) and not stop.is_set():
        with database.reading() as connection:
            # By number, which is random: those read so far are always a fair sample.
            query = "SELECT number FROM videos WHERE present AND (due OR scorer IS NOT ?)"
            if only is None:
                numbers = column(connection, f"{query} ORDER BY due DESC, number", scorer.number)
            else:
                query += f" AND NOT due AND status != 'failed' AND number {AMONG}"
                numbers = column(connection, query, scorer.number, json.dumps(list(only)))
            videos = {n: collection.video(v) for n, v in stored_videos(connection, numbers).items()}
        with closing(_batches(numbers, videos, scorer, options, stop)) as batches:
            for batch in batches:
                answered = [number for number, _ in batch]
                records = predict_all(scorer.model, [one for _, one in batch])
                with database.writing() as connection:
                    mark_series(connection, answered)  # A video may be leaving its series.
                    for (number, one), record in zip(batch, records, strict=True):
                        change = _store(connection, collection, scorer, number, one, record)
                        if record.id not in told and change == "changed":
                            changes.changed.append(record.id)
                        changes.rescored += record.id not in told and change == "rescored"
                    settle(connection, answered)
                    mark_series(connection, answered)
                if choice.scorer() != scorer:
                    break


def _batches(
    numbers: Sequence[int],
    videos: dict[int, Video],
    scorer: Scorer,
    options: Options,
    stop: threading.Event,
) -> Generator[list[tuple[int, Extracted]], None, None]:
    if not numbers:
        return
    batch, saved_s = [], time.monotonic()
    extractors = scorer.model.extractors + scorer.texts.values()
    found = extract_all([videos[number] for number in numbers], extractors, options)
    for number, one in zip(numbers, found, strict=True):
        batch.append((number, one))
        if stop.is_set():
            break
        if time.monotonic() - saved_s > _SAVE_EVERY_S or len(batch) == _MOST_UNSAVED:
            yield batch
            batch, saved_s = [], time.monotonic()
    yield batch


def _store(
    connection: Connection,
    collection: Collection,
    scorer: Scorer,
    number: int,
    one: Extracted,
    record: Prediction,
) -> str:
    """Keep an answer, and return whether the video was `changed`, `rescored`, or neither."""
    query = "SELECT * FROM videos JOIN details USING (number) WHERE number = ?"
    if (row := connection.execute(query, (number,)).fetchone()) is None:
        return ""
    earlier = json.loads(row["answer"])
    # An export touches a video's sidecar, but changes nothing that the model reads.
    read = digest(one.content, *(text for part in one.features.values() for text in part.texts))
    answer = {
        "title": record.title,
        "uploader": one.video.uploader,
        "used": record.used,
        "error": record.error,
        "reason": record.reason,
        "read": read,
        "own": {"genres": record.genres, "confidence": record.confidence, "reason": record.reason},
    }
    scores = np.array(list(record.scores.values())).tobytes()
    connection.execute(
        "UPDATE details SET answer = ?1, own_scores = ?2, scores = ?2 WHERE number = ?3",
        (json.dumps(answer), scores, number),
    )
    series = series_of(note(connection, "series"), row["key"], one.video.group, one.video.uploader)
    content = content_of(collection, one.video, one.content) if one.content else row["content"]
    connection.execute(
        "UPDATE videos SET (scorer, status, suggested, accepted, confidence, content, series, due) "
        "= (?, ?, ?, ?, ?, ?, ?, 0) WHERE number = ?",
        (
            *(scorer.number, record.status, json.dumps(record.genres)),
            *(record.decision == "accept", record.confidence, content, series, number),
        ),
    )
    index_title(connection, number, row["name"], record.title)
    found = {s: one.features.get(e, Features()) for s, e in scorer.embedders.items()}
    texts = {s: one.features.get(e, Features()) for s, e in scorer.texts.items()}
    embeddings.store(connection, number, scorer.model, found, texts)
    if row["due"] and earlier.get("read") != read:
        return "changed"
    return "rescored" if row["scorer"] != scorer.number else ""
