"""The routes that say where a collection stands, and that draw its audit."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from fastapi import APIRouter

from vidgenre.library import Status
from vidgenre.service.answers import Answer, problems
from vidgenre.service.review.cards import Card, cards_of
from vidgenre.service.review.served_library import ServedLibrary


@dataclass(frozen=True)
class Standing:
    """The record of `vidgenre status`, and its `lines` on what is tagged and how right that is."""

    status: Status
    lines: list[str]


@dataclass(frozen=True)
class Check:
    """The next video of the audit, and the answer to check. Both are empty when none is left."""

    video: Card | None
    answer: tuple[str, ...]


def add_finishing_routes(router: APIRouter, served: ServedLibrary) -> None:
    @lru_cache(1)
    def standing(_revision: int) -> Standing:
        now = served.library.status()
        return Standing(now, [*filter(None, (now.tagged_text, now.precision_text, now.audit_text))])

    @router.get("/status", response_model=Standing)
    def show_status() -> Answer:
        """Tell how much is tagged, what the audit showed, and the best next step."""
        return Answer(standing(served.library.revision()))

    @router.post("/audit", response_model=Check, responses=problems(422))
    def draw() -> Answer:
        """Draw the next answer to check. It comes again until it is labelled or skipped."""
        served.retrainer.note_auditing()
        for one in served.library.audit(1, one_by_one=True):
            return Answer(Check(cards_of(served, [one.number])[0], one.suggested))
        return Answer(Check(None, ()))
