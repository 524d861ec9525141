"""The answer for one video, and why it was given."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from vidgenre import notebook

if TYPE_CHECKING:
    from vidgenre.features import Features

Status = Literal["ok", "partial", "failed"]
Decision = Literal["accept", "review"]

SHORTEST_SEGMENT_S = 5.0


class Reason(StrEnum):
    """Why an answer goes to review, or why a segment has no genre."""

    UNSURE = "unsure"
    NO_FIT = "fits no genre"
    DOUBTFUL_FIT = "may fit no genre"
    BLANK_PICTURE = "blank or test picture"
    NOTHING = "nothing to judge by"
    # Only a segment has these: it is sure as a whole but not through its time, or it is a gap.
    MIXED = "may hold several genres"
    STRAY = "may be a stray shot"
    GAP = "black, bars or silence"


@dataclass(frozen=True, slots=True)
class Moment:
    """A frame or a stretch of sound. `effect` is how far the score falls without it.

    `time_s` is None for stills. `index` counts the frames or stretches that the recipe samples.
    """

    source: str
    index: int
    time_s: float | None
    effect: float


@dataclass(frozen=True, slots=True)
class Quote:
    """A passage of speech or metadata. `effect` is how far the score falls without it."""

    source: str
    text: str
    time_s: float | None
    effect: float


@dataclass(frozen=True, slots=True)
class Term:
    """A word that was read or a concept that was seen. `effect` is its term in the score."""

    source: str
    text: str
    effect: float


@dataclass(frozen=True, slots=True)
class Evidence:
    """Why `genre` was given. `score` is its logit, and equals `prior` plus all of `sources`.

    `others` explains each further genre of a video that was given several.
    """

    genre: str
    score: float
    prior: float
    sources: dict[str, float]
    moments: tuple[Moment, ...] = ()
    quotes: tuple[Quote, ...] = ()
    words: tuple[Term, ...] = ()
    concepts: tuple[Term, ...] = ()
    others: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class Prediction:
    """One video's record; `docs/reference/records.md` describes each field."""

    id: str
    path: str | None
    status: Status
    genres: tuple[str, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    used: tuple[str, ...] = ()
    decision: Decision = "review"
    error: str | None = None
    title: str = ""
    reason: Reason | None = None
    evidence: Evidence | None = None
    confidence: float = math.nan
    start_s: float | None = None
    end_s: float | None = None
    genre_ids: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if math.isnan(self.confidence):
            object.__setattr__(self, "confidence", max(self.scores.values(), default=0.0))

    @property
    def part(self) -> tuple[float, float]:
        """The start and the end of what was judged; the end may be infinite."""
        return self.start_s or 0.0, math.inf if self.end_s is None else self.end_s

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        return asdict(self)

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of a file, judged as a video is. A blank one has no genres and no scores."""

    start_s: float
    end_s: float
    genres: tuple[str, ...] = ()
    scores: dict[str, float] = field(default_factory=dict)
    decision: Decision = "review"
    confidence: float = 0.0
    used: tuple[str, ...] = ()
    reason: Reason | None = None
    genre_ids: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        """What to call it in a chapter list."""
        return " | ".join(self.genres) or "no genre"


@dataclass(frozen=True, slots=True)
class Timeline:
    """One file's record; `docs/reference/records.md` describes each field.

    `windows` holds the embeddings of all the frames and passages that were looked at, by source,
    for searching. It is not part of the JSON.
    """

    id: str
    path: str | None
    status: Status
    error: str | None = None
    title: str = ""
    duration_s: float | None = None
    segments: tuple[Segment, ...] = ()
    windows: Mapping[str, Features] = field(default_factory=dict, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        names = ("id", "path", "status", "error", "title", "duration_s")
        segments = [asdict(segment) for segment in self.segments]
        return {**{name: getattr(self, name) for name in names}, "segments": segments}

    def _repr_html_(self) -> str:
        return Results([self])._repr_html_()


Result = TypeVar("Result", bound=Prediction | Timeline)


class Results(list[Result]):
    """A list of records that shows as a table in a notebook."""

    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return Results(found) if isinstance(index, slice) else found

    def _repr_html_(self) -> str:
        is_timeline = any(isinstance(one, Timeline) for one in self[:1])
        headings = ("video", *(("from", "to") if is_timeline else ("title",)), "genres")
        total = sum(len(getattr(one, "segments", ())) or 1 for one in self)
        rows = (row for one in self for row in _shown_rows(one))
        return notebook.table((*headings, "confidence", "decision", "used", "note"), rows, total)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook also stores the plain text, which must not grow with the list either."""
        more = len(self) - notebook.MOST_ROWS
        printer.pretty(list(self[: notebook.MOST_ROWS]))
        printer.text(f" and {more:,} more" if more > 0 else "")


def _shown_rows(record: Prediction | Timeline) -> Iterator[tuple[str, ...]]:
    def answer(one: Prediction | Segment) -> tuple[str, ...]:
        if record.status == "failed" and not one.genres:
            return "", "", "failed", "", record.error or ""
        by = getattr(one, "by", "model")
        confidence = f"{one.confidence:.0%}" if one.scores and by != "person" else ""
        note = record.error or one.reason or ("" if by == "model" else f"by: {by}")
        return " | ".join(one.genres), confidence, one.decision, ", ".join(one.used), note

    if isinstance(record, Prediction):
        yield record.id, record.title, *answer(record)
        return
    for one in record.segments or (Segment(0, 0),):
        yield (
            record.id,
            *(str(timedelta(seconds=round(s))) for s in (one.start_s, one.end_s)),
            *answer(one),
        )


@dataclass(frozen=True)
class Agreement:
    """How well timelines agree with labelled parts, over the labelled time.

    Attributes:
        time_right: the share of it that was given a genre, and none that is wrong.
        accepted, precision: the share of it that was accepted, and of that the share right.
        changes: how many changes of genre the labels have.
        changes_f1: of the changes that were found, where one within `within_s` is right.
        genres: the F1 of each labelled genre's time.
    """

    files: int
    seconds: float
    time_right: float
    accepted: float
    precision: float | None
    changes: int
    changes_found: int
    changes_f1: float | None
    within_s: float
    genres: dict[str, float]


@dataclass(frozen=True)
class PaperTables:
    """An evaluation's MAPs, laid out as the papers' tables are.

    Attributes:
        features: each descriptor, then `combined`, as `direct` and through `detectors`.
        results: the text channels, the further fusions or runs, and `chance`.
    """

    features: dict[str, dict[str, float]]
    results: dict[str, float]
