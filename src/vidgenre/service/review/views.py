"""What the page is told about the collection and its videos."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import asdict, dataclass
from enum import StrEnum
from itertools import chain

import numpy as np

from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.model import predict
from vidgenre.results import Prediction
from vidgenre.service.review.desk import Desk
from vidgenre.service.review.models import Step, Version

PAGE = 36
_SUGGESTIONS, _LONGEST_TEXT = 5, 2000


class View(StrEnum):
    """`queue` is the videos most worth labelling and then the suspect labels."""

    QUEUE = "queue"
    SUREST = "surest"
    SUSPECT = "suspect"
    LABELLED = "labelled"
    SKIPPED = "skipped"
    UNREADABLE = "unreadable"


@dataclass(frozen=True)
class Suggestion:
    genre: str
    probability: float


@dataclass(frozen=True)
class Card:
    """A video in a list. Confirming it gives it `proposed`: its labels, else the model's genres."""

    number: int
    name: str
    title: str
    labels: tuple[str, ...]
    proposed: tuple[str, ...]
    suggestions: list[Suggestion]
    suspect: bool
    has_file: bool
    error: str | None


@dataclass(frozen=True)
class Cards:
    total: int
    videos: list[Card]


@dataclass(frozen=True)
class Detail:
    """A video's text, and the model's record with its evidence once the video has been read.

    With `learned`, the model was trained on this video, and the suggestions come from a fit that
    was not.
    """

    description: str
    tags: tuple[str, ...]
    record: Prediction | None
    learned: bool


@dataclass(frozen=True)
class GenreCount:
    name: str
    description: str
    videos: int


@dataclass(frozen=True)
class Overview:
    """The state of the review. `order` changes when the queue has been chosen again."""

    name: str
    videos: int
    read: int
    reading_error: str | None
    counts: dict[View, int]
    genres: list[GenreCount]
    last_action: int | None
    order: int
    model: int
    models: list[Version]
    retraining: Step | None
    retraining_error: str | None
    media_key: str


def overview(desk: Desk, media_key: str) -> Overview:
    # Read first: if retraining has ended, all that follows is from after it.
    step, models, labels = desk.models.step, desk.models, desk.labels
    labelled, skipped, failed = labels.labelled(), labels.skipped(), list(desk.reader.failed)
    uses: Counter[str] = Counter()
    for name, count in Counter(chain.from_iterable(labelled.values())).items():
        uses[labels.spelled([name])[0]] += count
    closed = len(labelled) + len(skipped) + sum(map(labels.is_open, failed))
    suspects = len(desk.suspects())
    return Overview(
        name=desk.source.name,
        videos=len(desk.catalogue),
        read=desk.reader.done,
        reading_error=desk.reader.error,
        counts={
            View.QUEUE: len(desk.catalogue) - closed + suspects,
            View.SUSPECT: suspects,
            View.LABELLED: len(labelled),
            View.SKIPPED: len(skipped),
            View.UNREADABLE: len(failed),
        },
        genres=[GenreCount(g.name, g.description, uses[g.name]) for g in labels.genres()],
        last_action=labels.last_action(),
        order=desk.ranking.version,
        model=models.number,
        models=list(models.versions.values()),
        retraining=step,
        retraining_error=models.error,
        media_key=media_key,
    )


def cards(desk: Desk, view: View, offset: int) -> Cards:
    """Return one page of a view."""
    suspects = desk.suspects()
    numbers = {
        View.QUEUE: lambda: desk.ranking.worthwhile() + suspects,
        View.SUREST: desk.ranking.surest,
        View.SUSPECT: lambda: suspects,
        View.LABELLED: lambda: list(reversed(desk.labels.labelled())),
        View.SKIPPED: lambda: desk.labels.skipped()[::-1],
        View.UNREADABLE: lambda: list(desk.reader.failed),
    }[view]()
    page = cards_of(desk, numbers[offset : offset + PAGE], set(suspects))
    if view == View.SUREST:  # A wrong one stands out among its like.
        page.sort(key=lambda card: card.proposed)
    return Cards(len(numbers), page)


def cards_of(desk: Desk, numbers: list[int], suspects: set[int]) -> list[Card]:
    trained = desk.models.current
    model, names = trained.model, trained.model.names
    read = {number: one for number in numbers if (one := desk.reader.get(number, model))}
    opinions: dict[int, tuple[list[Suggestion], list[str]]] = {}
    if read:
        judged = model.judge([one.features for one in read.values()])
        for row, number in enumerate(read):
            # Asked about its own training video, a model only repeats the label.
            chances = trained.held_out.get(desk.catalogue[number].key)
            if chances is None or np.isnan(chances).any():
                chances = judged.probabilities[row]
            best = [] if judged.blank[row] else np.argsort(-chances, kind="stable").tolist()
            opinions[number] = (
                [Suggestion(names[i], float(chances[i])) for i in best[:_SUGGESTIONS]],
                [names[i] for i in best if judged.given[row, i] or i == best[0]],
            )

    def card(number: int) -> Card:
        video = read[number].video if number in read else desk.catalogue[number].example.video
        suggestions, given = opinions.get(number, ([], []))
        labels = desk.labels.spelled(desk.labels.of(number))
        return Card(
            number,
            name=video.id.removeprefix(f"{desk.source}{os.sep}"),
            title=video.title[:_LONGEST_TEXT],
            labels=labels,
            proposed=labels or tuple(given),
            suggestions=suggestions,
            suspect=number in suspects,
            has_file=video.path is not None,
            error=read[number].error if number in read else desk.reader.failed.get(number),
        )

    return [card(number) for number in numbers]


def detail(desk: Desk, number: int) -> Detail:
    trained, entry = desk.models.current, desk.catalogue[number]
    model, video, learned = trained.model, entry.example.video, entry.key in trained.held_out
    one = desk.reader.get(number, model)
    if one is None:
        return Detail(video.description[:_LONGEST_TEXT], video.tags, None, learned)
    text = one.features.get(UploaderText())
    notes = text.notes if text else asdict(video)
    record = predict(model, one)
    return Detail(notes["description"][:_LONGEST_TEXT], tuple(notes["tags"]), record, learned)
