"""The page of an evaluation: its figures, its charts and its worst mistakes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgenre.evaluation.cross_validation import Trial
from vidgenre.evaluation.notes import FEWEST_VIDEOS, note_on_rare
from vidgenre.evaluation.summary import Evaluation
from vidgenre.evaluation.thresholds import threshold_table
from vidgenre.extraction import Extracted, Options
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.learn import metrics
from vidgenre.records import FramePlan, Video
from vidgenre.report import charts
from vidgenre.report.page import write_page
from vidgenre.report.thumbnails import FrameRequest, Pictures, fetch_pictures

_MISTAKES, _SUSPECTS = 24, 100
_FRAMES = FramePlan(count=4, size=240, slack=0.5)
_THRESHOLDS = [step / 100 for step in range(1, 100)]
_PRECISIONS = (0.8, 0.9, 0.95)


@dataclass(frozen=True, slots=True)
class ShownVideo:
    """A labelled video with the model's top genre, `guess`, and what a person can judge it by."""

    video: Video
    labels: list[str]
    guess: str
    probability: float
    pictures: Pictures
    text: str


def write_evaluation_report(path: Path, evaluation: Evaluation, options: Options) -> None:
    """Write an evaluation as a page, whole or not at all."""
    trial = evaluation.trial
    labels, chances = trial.collection.labels, trial.probabilities
    top_right = metrics.top_is_right(trial.right, chances)
    wrong = np.flatnonzero(~top_right)
    worst = wrong[np.argsort(-chances[wrong].max(1), kind="stable")][:_MISTAKES].tolist()
    rows = {one.video.id: row for row, one in enumerate(trial.collection.videos)}
    suspects = [(one, rows[one.id]) for one in evaluation.suspects[:_SUSPECTS]]
    shown = _shown(trial, [*{*worst, *(row for _, row in suspects)}], options)
    curve = [row for row in threshold_table(trial, _THRESHOLDS) if row.precision is not None]
    write_page(
        path,
        "evaluation",
        result=evaluation,
        fewest=FEWEST_VIDEOS,
        rare=note_on_rare(len(evaluation.rare_genres)),
        confusion=charts.confusion(labels, chances, top_right, trial.names),
        reliability=metrics.reliability(chances.max(1), top_right),
        curve=curve,
        targets={target: charts.lowest_reaching(curve, target) for target in _PRECISIONS},
        wrong=len(wrong),
        mistakes=[shown[row] for row in worst],
        suspects=[(one, shown[row]) for one, row in suspects],
        failed=evaluation.failed,
    )


def _shown(trial: Trial, rows: Sequence[int], options: Options) -> dict[int, ShownVideo]:
    chances, collection = trial.probabilities, trial.collection
    videos = [collection.videos[row] for row in rows]
    requests = [
        FrameRequest(one.video.path, one.video.part, range(_FRAMES.count)) for one in videos
    ]
    found = fetch_pictures(requests, _FRAMES, options)
    return {
        row: ShownVideo(
            one.video,
            [trial.names[column] for column in np.flatnonzero(collection.labels[row])],
            trial.names[chances[row].argmax()],
            float(chances[row].max()),
            pictures,
            _text(one),
        )
        for row, one, pictures in zip(rows, videos, found, strict=True)
    }


def _text(one: Extracted) -> str:
    """Return the uploader's description, else the tags, else the start of the speech."""
    uploaded = one.features.get(UploaderText())
    notes = uploaded.notes if uploaded else {}
    passages = (text for part in one.features.values() for text in part.texts)
    return (
        notes.get("description", one.video.description)
        or ", ".join(notes.get("tags", one.video.tags))
        or next((text for text in passages if text != one.video.title), "")
    )
