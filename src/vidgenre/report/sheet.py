"""The contact sheet: a card a video, with its genres and the evidence for them."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path

from vidgenre.extraction import Options
from vidgenre.library import Record
from vidgenre.model import Model
from vidgenre.model.prediction import branch_scores
from vidgenre.remote import locate
from vidgenre.report.page import write_page
from vidgenre.report.thumbnails import FrameRequest, Pictures, fetch_pictures
from vidgenre.results import Prediction

# (Up to so many videos, frames a card, their longer side in pixels): the file stays portable.
_DETAIL = ((100, 3, 480), (500, 3, 320), (2000, 1, 320))
_LEAST_DETAIL = (1, 224)
_RIVALS = 2


@dataclass(frozen=True, slots=True)
class Card:
    """A video on the sheet.

    Attributes:
        genres: those given, each with its probability and its descendants'; none if there was
            nothing to judge by.
        branches: those, and their ancestors.
        rivals: the likeliest of the other genres, with their probabilities.
        words: the speech or metadata that told most, if it says more than the title.
        person: who gave the genres, if the model did not; empty for somebody unnamed.
    """

    record: Prediction
    pictures: Pictures
    genres: dict[str, float]
    branches: list[str]
    rivals: list[tuple[str, float]]
    words: str
    person: str | None

    @property
    def sureness(self) -> float:
        """What the cards are sorted by: the decision first, and then the weakest given genre."""
        if self.person is not None:
            return 3
        return (self.record.decision == "accept") + min(self.genres.values(), default=0)


def write_tag_report(
    path: Path, predictions: Sequence[Prediction], model: Model, options: Options
) -> None:
    """Write a contact sheet of the predictions that `model` made, whole or not at all."""
    judged = [one for one in predictions if one.status != "failed"]
    with_media = sum(bool(one.path) for one in judged)
    frames, size = next((d[1:] for d in _DETAIL if with_media <= d[0]), _LEAST_DETAIL)
    plan = replace(model.recipe.setup.frames, size=size, square=False)
    pictures = fetch_pictures([_frame_request(one, frames) for one in judged], plan, options)
    cards = [_card(model, *pair) for pair in zip(judged, pictures, strict=True)]
    counts = Counter(genre for card in cards for genre in card.branches).most_common()
    write_page(
        path,
        "sheet",
        scripted=True,
        model=model,
        cards=cards,
        counts=counts,
        ranks={genre: rank for rank, (genre, _) in enumerate(counts)},
        decisions=Counter(c.record.decision if c.person is None else "person" for c in cards),
        failed=[one for one in predictions if one.status == "failed"],
    )


def _frame_request(one: Prediction, frames: int) -> FrameRequest:
    moments = one.evidence.moments if one.evidence else ()
    indices = [moment.index for moment in moments if moment.source == "frames"]
    return FrameRequest(locate(one.path) if one.path else None, one.part, indices[:frames])


def _card(model: Model, one: Prediction, pictures: Pictures) -> Card:
    person = one.who or "" if isinstance(one, Record) and one.by == "person" else None
    given = one.genres if one.used or person is not None else ()
    parents = {genre.name: genre.parent for genre in model.genres}
    totals = branch_scores(one.scores, model.genres, model.multi_label) if given[1:] else {}
    genres = {name: totals.get(name, one.confidence) for name in given}
    branches = list(given)
    for name in branches:  # The list grows as each one's parent joins it.
        branches += [parent for parent in [parents.get(name)] if parent and parent not in branches]
    others = (pair for pair in one.scores.items() if one.used and pair[0] not in branches)
    quotes = one.evidence.quotes if one.evidence else ()
    words = next((quote.text for quote in quotes if quote.text != one.title), "")
    rivals = heapq.nlargest(_RIVALS, others, itemgetter(1))
    return Card(one, pictures, genres, branches, rivals, words, person)
