"""The route that says where a collection stands."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from fastapi import APIRouter

from vidgenre.library import Status
from vidgenre.service.answers import Answer
from vidgenre.service.review.served_library import ServedLibrary


@dataclass(frozen=True)
class Standing:
    """The record of `vidgenre status`, and its `lines` on what is tagged and how right that is."""

    status: Status
    lines: list[str]


def add_status_route(router: APIRouter, served: ServedLibrary) -> None:
    @lru_cache(1)
    def standing(_revision: int) -> Standing:
        now = served.library.status()
        return Standing(now, [*filter(None, (now.tagged_text, now.precision_text, now.audit_text))])

    @router.get("/status", response_model=Standing)
    def show_status() -> Answer:
        """Tell how much is tagged, what the audit showed, and the best next step."""
        return Answer(standing(served.library.revision()))
