"""Videos' records."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from vidgenre.extraction import Extracted
from vidgenre.inputs.genre_finding import ids_of
from vidgenre.learn.decision import Decisions, Rule, Thresholds
from vidgenre.learn.hierarchy import Hierarchy
from vidgenre.learn.threads import one_blas_thread
from vidgenre.model.evidence import explain
from vidgenre.model.model import Model
from vidgenre.records import SOURCES, Genre
from vidgenre.results import Prediction, Reason


def predict(model: Model, one: Extracted, *, evidence: bool = True) -> Prediction:
    """Judge a video by itself, so that no other can affect even its rounding."""
    return predict_all(model, [one], evidence=evidence)[0]


@one_blas_thread()
def predict_all(
    model: Model, extracted: Sequence[Extracted], *, evidence: bool = False
) -> list[Prediction]:
    """Judge videos together, which is several times as quick unless evidence is wanted."""
    if evidence and len(extracted) > 1:
        return [predict(model, one) for one in extracted]
    records = [unjudged(one) for one in extracted]
    readable = [place for place, one in enumerate(extracted) if one.status != "failed"]
    if not readable:
        return records
    judged = model.judge([extracted[place].features for place in readable])
    for row, place in enumerate(readable):
        used = tuple(name for name in SOURCES if name in judged.having and judged.having[name][row])
        record = replace(records[place], used=used)
        if evidence and judged.given.any():
            record = replace(record, evidence=explain(model, extracted[place].features, judged))
        records[place] = replace(record, **answer(model, judged.probabilities[row], judged, row))
    return records


def unjudged(one: Extracted) -> Prediction:
    """Return a video's record with its status, and no genres."""
    path = str(one.video.path) if one.video.path else None
    known: dict[str, Any] = {
        name: getattr(one.video, name) for name in ("title", "start_s", "end_s")
    }
    return Prediction(one.video.id, path, one.status, error=one.error, **known)


def branch_scores(
    scores: Mapping[str, float], genres: Sequence[Genre], multi_label: bool
) -> dict[str, float]:
    """Return each genre's probability with its descendants', which decisions are made by."""
    parents, columns = {g.name: g.parent for g in genres}, {n: c for c, n in enumerate(scores)}
    hierarchy = Hierarchy([columns.get(parents.get(name, ""), -1) for name in scores])
    totals = Rule(hierarchy, multi_label, Thresholds()).totals(np.array([[*scores.values()]]))
    return dict(zip(scores, totals[0].tolist(), strict=True))


def answer(model: Model, chances: np.ndarray, decided: Decisions, row: int) -> dict[str, Any]:
    """Return one row of the decisions as the fields that a `Prediction` and a `Segment` share."""
    given = model.rule.ranked(chances, decided.given[row])
    return {
        "genres": tuple(model.genres[column].name for column in given),
        "genre_ids": ids_of(model.genres[column] for column in given),
        "scores": dict(zip(model.names, chances.tolist(), strict=True)),
        "decision": "accept" if decided.accepted[row] else "review",
        "reason": Reason(decided.reasons[row]) if decided.reasons[row] else None,
        "confidence": float(decided.confidence[row]),
    }
