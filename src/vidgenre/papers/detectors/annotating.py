"""`--annotate`: an annotated collection of key frames, made from videos that have no labels."""

from __future__ import annotations

import csv
import io
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidgenre.errors import InputError, SetupError
from vidgenre.extraction import Extracted, Options, extract_all
from vidgenre.extraction.extractors.frame_embedding import FrameEmbedding
from vidgenre.learn.folds import FOLDS, link_groups
from vidgenre.model.recipes import Recipe, read_recipe
from vidgenre.model.training_set import groups_of, read_all
from vidgenre.papers.detectors.annotations import PRESENT, UNJUDGED, Annotations
from vidgenre.papers.detectors.detector_folder import FORMAT
from vidgenre.papers.detectors.marking import Marker
from vidgenre.papers.detectors.relations import Relations
from vidgenre.papers.extractors.key_frames import KeyFrames
from vidgenre.records import Video
from vidgenre.results import Prediction
from vidgenre.store.files import write_whole
from vidgenre.store.spreadsheet import as_text

log = logging.getLogger(__name__)

MANIFEST_NAME = "marks.csv"
_COLUMNS = ("video", "present", "unjudged", "group", "taken from", "seconds", "marked by")


def annotate_videos(
    videos: Sequence[Video],
    concepts: Path | str | None,
    relations: Relations,
    recipe: Recipe,
    folder: Path,
    options: Options,
) -> tuple[Annotations, tuple[Prediction, ...]]:
    """Write the key frames and the manifest of their marks into `folder`.

    Returns the marks, and the records of the videos that failed.
    """
    if (manifest := folder / MANIFEST_NAME).exists():
        raise InputError(
            f"{manifest} exists, and may hold corrections. To train on it, give it as INPUT "
            "without --annotate. To mark afresh, choose another folder for --marks."
        )
    FORMAT.check_room(folder)
    runtime = options.runtime()
    marker, key_frames = Marker.of(concepts, relations, recipe.setup, runtime), _key_frames(recipe)
    embedded, failed = read_all(videos, [key_frames.embedding], options)
    shown = [one for one in embedded if one.features.get(key_frames.embedding)]
    if not shown:
        raise InputError("None of the videos has a picture to annotate. Give videos or images.")

    every = [one.features[key_frames.embedding].arrays["embeddings"] for one in shown]
    mean = np.concatenate(every).mean(0, np.float32)
    # A cluster returns only what is cached, and key frames are not.
    here = replace(options, workers=None, scheduler=None, progress=None)
    again = extract_all([one.video for one in shown], [key_frames], here)
    items, matrix, rows = [], [], []
    for number, (one, group) in enumerate(zip(again, _groups(shown), strict=True), 1):
        options.advance("Marking key frames", number, len(shown))
        if one.status == "failed":
            log.warning("Left out: %s", one.error)
            failed += (Prediction(one.video.id, str(one.video.path), "failed", error=one.error),)
            continue
        frames = one.features[key_frames]
        for place, marks in enumerate(marker.marks(frames.arrays["embeddings"], mean)):
            for ending, data in frames.notes["files"][place].items():
                name = f"key-frames/{number:05d}-{place + 1}{ending}"
                _write(folder / name, data)
                items.append(Video(name, (folder / name).absolute(), group=str(group + 1)))
                matrix.append(marks)
                origin = (group + 1, as_text(one.video.id), frames.times_s[place], "model")
                rows.append((name, *_listed(marks, marker.concepts), *origin))
    _write(manifest, _csv(rows))
    marked = np.array(matrix, np.int8).reshape(len(items), len(marker.concepts))
    return Annotations(tuple(items), tuple(marker.concepts), marked, model_labelled=True), failed


def _key_frames(recipe: Recipe) -> KeyFrames:
    """Take the frames that the default recipe looks at, so that the two share their embeddings."""
    embedding = read_recipe("default").setup.embedding("frames")
    assert isinstance(embedding, FrameEmbedding)
    setup, hears = recipe.setup, any(one.source == "sound" for one in recipe.channels.values())
    embedding = replace(embedding, model=setup.networks.images)
    return KeyFrames(embedding, setup.frames.size, setup.sound.seconds if hears else 0)


def _groups(videos: Sequence[Extracted]) -> np.ndarray:
    """Number the sets that stay in one fold: uploaders and groups or, if too few, videos."""
    groups = groups_of(videos)
    return groups if groups.max() + 1 >= FOLDS else link_groups([[v.content] for v in videos])


def _listed(marks: np.ndarray, concepts: Sequence[str]) -> list[str]:
    return [
        as_text("|".join(name for name, mark in zip(concepts, marks, strict=True) if mark == kind))
        for kind in (PRESENT, UNJUDGED)
    ]


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_COLUMNS, *rows])
    # With the byte order mark, spreadsheets read accents rightly.
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def _write(path: Path, data: bytes) -> None:
    try:
        # An interrupted run leaves the same key frames as the next one writes.
        if path.exists() and path.read_bytes() != data:
            raise InputError(f"{path} would be overwritten. Choose another folder for --marks.")
        path.parent.mkdir(parents=True, exist_ok=True)
        write_whole(path, data, durable=False)
    except OSError as error:
        raise SetupError(
            f"Cannot write {path}: {error.strerror}. Make room, or choose a folder with --marks."
        ) from error
