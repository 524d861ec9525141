"""One video's record."""

from __future__ import annotations

import numpy as np

from vidgenre.extraction import Extracted
from vidgenre.learn.threads import one_blas_thread
from vidgenre.model.evidence import explain
from vidgenre.model.model import Judgement, Model
from vidgenre.records import SOURCES
from vidgenre.results import Prediction


@one_blas_thread()
def predict(model: Model, one: Extracted, *, evidence: bool = True) -> Prediction:
    """Judge a video by itself, so that no other can affect even its rounding."""
    video, found, status, error = one.video, one.features, one.status, one.error
    path = str(video.path) if video.path else None
    if status == "failed":
        return Prediction(video.id, path, status, error=error, title=video.title)
    judged = model.judge([found])
    names, chances = model.names, judged.probabilities[0]
    return Prediction(
        id=video.id,
        path=path,
        status=status,
        genres=tuple(names[i] for i in np.argsort(-chances, kind="stable") if judged.given[0, i]),
        scores=dict(zip(names, chances.tolist(), strict=True)),
        used=tuple(source for source in SOURCES if np.any(judged.having.get(source))),
        decision="accept" if judged.accepted[0] else "review",
        error=error,
        title=video.title,
        reason=_reason(judged),
        evidence=explain(model, found, judged) if evidence and not judged.blank[0] else None,
    )


def _reason(judged: Judgement) -> str | None:
    if judged.accepted[0]:
        return None
    if judged.blank[0]:
        return "nothing to judge by"
    return "fits no genre" if judged.misfit[0] or not judged.given[0].any() else "unsure"
