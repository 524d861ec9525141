"""Reading the videos whose answers are missing or stale, and storing the new ones."""

from __future__ import annotations

import json
import posixpath
import threading
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from vidgenre.extraction import Extracted, Options, Plan, extract_all
from vidgenre.extraction.extractors.appearance import Appearance
from vidgenre.extraction.extractors.conditional import SecondLook, in_two_looks
from vidgenre.features import Features
from vidgenre.library import answers, embeddings, like_videos, videos
from vidgenre.library.answers import Reading
from vidgenre.library.database import Connection
from vidgenre.library.entries import Changes
from vidgenre.library.models import Models
from vidgenre.library.scorer import Scorer
from vidgenre.library.settings import Settings
from vidgenre.model import Model, predict_all
from vidgenre.store.files import digest

Batch = list[tuple[int, Extracted]]

# Answers are saved this often: a killed run loses little, and a page sees them soon.
_SAVE_EVERY_S, _MOST_UNSAVED = 0.5, 250


def answer_all(models: Models, options: Options, changes: Changes, stop: threading.Event) -> None:
    """Answer for every video that is due. If the model changes meanwhile, begin again.

    New videos first get their answers. Those that needed no listening for that are heard
    afterwards, for search and for training.
    """
    moved, scorer = (new for _, new in changes.moved), None
    told = {*changes.added, *changes.changed, *changes.returned, *moved}

    def read(scorer: Scorer, numbers: Sequence[int], *, in_full: bool) -> None:
        with models.database.reading() as connection:
            wanted = videos.as_videos(connection, numbers)
        plan = _plan(scorer.model, models.settings(), in_full=in_full)
        found = extract_all(wanted, plan, options)
        with closing(_batches(zip(numbers, found, strict=True), stop)) as batches:
            for batch in batches:
                with models.database.writing() as connection:
                    changed, rescored = _store(connection, scorer, batch, in_full=in_full)
                changes.changed += [id for id in changed if id not in told]
                changes.rescored += sum(id not in told for id in rescored)
                if models.in_use(options) != scorer:
                    break

    while scorer != (scorer := models.in_use(options)):
        for in_full in (False, True):
            with models.database.reading() as connection:
                numbers = answers.due(connection, scorer.number)
                numbers = numbers if in_full else _for_first_look(connection, scorer.model, numbers)
            if numbers and not stop.is_set() and models.in_use(options) == scorer:
                read(scorer, numbers, in_full=in_full)


def _for_first_look(connection: Connection, model: Model, numbers: Sequence[int]) -> list[int]:
    """Return the new local videos. A remote one is not fetched twice."""
    look = model.recipe.setup.first_look
    if look.frames or not look.listen_later:
        return []
    waiting = {*answers.Selection(connection, status="waiting").numbers()}
    new = [number for number in numbers if number in waiting]
    found = zip(new, videos.as_videos(connection, new), strict=True)
    return [number for number, video in found if isinstance(video.path, Path)]


def _plan(model: Model, settings: Settings, *, in_full: bool) -> Plan:
    """Return what the model reads, and what search and the first retraining will want."""
    setup = model.recipe.setup
    more = [*embeddings.whole_texts(model).values(), *embeddings.embedders(model).values()]
    hears = any(channel.source == "speech" for channel in model.recipe.channels.values())
    if settings.learning and hears and not (model.trained or setup.first_look.frames):
        more.append(setup.embedding("sound"))  # It shares the transcript's pass of the encoder.
    if not in_full:
        more = [*map(in_two_looks, more)]
        looks = tuple(one for one in more if isinstance(one, SecondLook))
        return model.extractors + Plan((*more, Appearance(setup.frames)), skippable=looks)
    return model.extractors + Plan.of([*more, Appearance(setup.frames)])


def _batches(
    found: Iterable[tuple[int, Extracted]], stop: threading.Event
) -> Generator[Batch, None, None]:
    batch, saved_s = [], time.monotonic()
    for one in found:
        batch.append(one)
        if stop.is_set():
            break
        if time.monotonic() - saved_s > _SAVE_EVERY_S or len(batch) == _MOST_UNSAVED:
            yield batch
            batch, saved_s = [], time.monotonic()
    yield batch


def _store(
    connection: Connection, scorer: Scorer, batch: Batch, *, in_full: bool
) -> tuple[list[str], list[str]]:
    """Keep answers. Return the ids of the videos that have changed, and of those only rescored."""
    model, collection = scorer.model, connection.collection
    numbers: Sequence[int] = [number for number, _ in batch]
    known, earlier = videos.read(connection, numbers), answers.read(connection, numbers)
    embedders, texts = embeddings.embedders(model), embeddings.whole_texts(model)
    if not in_full:
        embedders, texts = ({s: in_two_looks(e) for s, e in x.items()} for x in (embedders, texts))
    ids, changed, rescored = dict(zip(model.names, scorer.genres, strict=True)), [], []
    for (number, one), record in zip(batch, predict_all(model, [x for _, x in batch]), strict=True):
        # A file that has moved since the scan is left to the next: this may be another video.
        if not videos.is_current(collection, video := known[number]):
            continue
        # A trained model reads the same words through more extractors.
        words = sorted({text for part in one.features.values() for text in part.texts})
        reading = Reading(
            digest(one.content, *words),
            *(record.title, one.video.uploader, one.video.group, posixpath.dirname(video["path"])),
            *(record.used, record.error, [ids[name] for name in record.genres]),
            *(record.confidence, record.reason),
        )
        answers.store(
            connection, number, scorer.number, one.status, reading, record.scores.values()
        )
        if one.first_look_only and not in_full:
            answers.keep_due(connection, number)
        content = video["content"]
        if one.content and not content:
            content = collection.content(collection.video(json.loads(video["fields"])), one.content)
        appearance = one.features.get(Appearance(model.recipe.setup.frames))
        videos.note_reading(connection, number, content, record.title, appearance)
        found = {source: one.features.get(e, Features()) for source, e in embedders.items()}
        whole = {source: one.features.get(e, Features()) for source, e in texts.items()}
        embeddings.store(connection, number, model, found, whole)
        if earlier[number]["due"] and Reading.of(earlier[number]).digest != reading.digest:
            changed.append(record.id)
        elif earlier[number]["scorer"] != scorer.number:
            rescored.append(record.id)
    if any(one.status != "failed" or earlier[number]["own"] for number, one in batch):
        like_videos.mark_stale(connection)
    answers.settle(connection, numbers)
    return changed, rescored
