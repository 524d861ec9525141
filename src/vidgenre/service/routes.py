"""The routes that every service has: tagging, the genres, health and readiness."""

from __future__ import annotations

import asyncio
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from fastapi import APIRouter, Request
from starlette.requests import ClientDisconnect

from vidgenre.records import Genre
from vidgenre.results import Prediction
from vidgenre.service.answers import Answer, problems, refusal
from vidgenre.service.forms import MULTIPART, URLENCODED, read_form
from vidgenre.service.scratch import scratch_file
from vidgenre.service.settings import Settings
from vidgenre.service.tagger import Tagger

_TEXT = {
    "title": {"type": "string"},
    "description": {"type": "string"},
    "tags": {"type": "string", "description": "Separated by `|` or commas."},
}
_VIDEO = {"type": "string", "format": "binary", "description": "A video, sound or image file."}
_FORM = {
    "required": True,
    "description": "At least one field must have content.",
    "content": {
        MULTIPART: {"schema": {"type": "object", "properties": {"video": _VIDEO, **_TEXT}}},
        URLENCODED: {"schema": {"type": "object", "properties": _TEXT}},
    },
}


@dataclass(frozen=True)
class Health:
    """`review` says whether the service has a collection to review."""

    status: Literal["alive", "ready"]
    review: bool


@dataclass(frozen=True)
class GenreList:
    """With `multi_label`, scores are independent and a video may get several genres."""

    genres: tuple[Genre, ...]
    trained: bool
    multi_label: bool


def tagging_routes(tagger: Tagger, settings: Settings, review: bool) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.post(
        "/tag",
        response_model=Prediction,
        responses=problems(400, 408, 413, 415, 422, 503),
        openapi_extra={"requestBody": _FORM},
    )
    async def tag(request: Request) -> Answer:
        """Give a video, its text or both a genre. Unreadable media gets 422 and a failed record."""
        record = await _tag_request(request, tagger, settings)
        return Answer(record, 422 if record.status == "failed" else 200)

    @router.get("/genres", response_model=GenreList, responses=problems(503))
    async def genres() -> Answer:
        """List the genres of the model in use."""
        model = tagger.model
        return Answer(GenreList(model.genres, model.trained, model.multi_label))

    @router.get("/health", response_model=Health)
    async def health() -> Answer:
        """Answer as long as the process lives, even while it starts or is full."""
        return Answer(Health("alive", review))

    @router.get("/ready", response_model=Health, responses=problems(503))
    async def ready() -> Answer:
        """Answer 200 once the networks are loaded."""
        _ = tagger.model
        return Answer(Health("ready", review))

    return router


async def _tag_request(request: Request, tagger: Tagger, settings: Settings) -> Prediction:
    model = tagger.model
    with ExitStack() as held:

        def open_file(name: str) -> tuple[Path, BinaryIO]:
            held.enter_context(tagger.place_for_video())
            return held.enter_context(scratch_file(name))

        try:
            video = await read_form(request, settings, open_file)
        except OSError as error:
            raise refusal(503, f"The upload cannot be stored: {error.strerror}.") from error
        if not video.path:
            held.enter_context(tagger.place_for_text())
        return await _unless_abandoned(request, tagger.submit(video, model))


async def _unless_abandoned(request: Request, job: Future[Prediction]) -> Prediction:
    """Wait for a job, but drop it if its client leaves before it has begun."""
    # The body has been read, so the next message can only say that the client is gone.
    gone: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
    done = asyncio.wrap_future(job)
    try:
        await asyncio.wait([gone, done], return_when=asyncio.FIRST_COMPLETED)
    finally:
        gone.cancel()
    if job.cancel():
        raise ClientDisconnect
    return await done
