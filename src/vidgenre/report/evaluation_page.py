"""The page of an evaluation: its figures, its charts and its worst mistakes."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgenre.evaluation.cross_validation import Trial
from vidgenre.evaluation.summary import Evaluation
from vidgenre.extraction import Options
from vidgenre.learn import metrics
from vidgenre.learn.decision import all_right
from vidgenre.records import FramePlan, Video
from vidgenre.report import charts
from vidgenre.report.page import write_page
from vidgenre.report.thumbnails import FrameRequest, Pictures, fetch_pictures

_MISTAKES = 24
_FRAMES = FramePlan(count=4, size=240, slack=0.5)


@dataclass(frozen=True, slots=True)
class Mistake:
    """A video whose top genre, `guess`, is none of its labels."""

    video: Video
    labels: list[str]
    guess: str
    probability: float
    pictures: Pictures


def write_evaluation_report(path: Path, evaluation: Evaluation, options: Options) -> None:
    """Write an evaluation as a page, whole or not at all."""
    trial = evaluation.trial
    labels, chances = trial.collection.labels, trial.probabilities
    top_right = metrics.top_is_right(labels, chances)
    write_page(
        path,
        "evaluation",
        result=evaluation,
        confusion=charts.confusion(labels, chances, trial.names),
        reliability=metrics.reliability(chances.max(1), top_right),
        curve=charts.precision_curve(trial.confidence, all_right(labels, trial.given)),
        wrong=int((~top_right).sum()),
        mistakes=_worst(trial, np.flatnonzero(~top_right), options),
        failed=evaluation.failed,
    )


def _worst(trial: Trial, wrong: np.ndarray, options: Options) -> list[Mistake]:
    chances, collection = trial.probabilities, trial.collection
    rows = wrong[np.argsort(-chances[wrong].max(1), kind="stable")][:_MISTAKES]
    videos = [collection.videos[row].video for row in rows]
    requests = [FrameRequest(video.path, range(_FRAMES.count)) for video in videos]
    found = fetch_pictures(requests, _FRAMES, options)
    return [
        Mistake(
            video,
            [trial.names[column] for column in np.flatnonzero(collection.labels[row])],
            trial.names[chances[row].argmax()],
            float(chances[row].max()),
            pictures,
        )
        for row, video, pictures in zip(rows, videos, found, strict=True)
    ]
