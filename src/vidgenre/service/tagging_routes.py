"""The routes that every service has: tagging, the genres, health, readiness and metrics."""

from __future__ import annotations

import asyncio
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal

from fastapi import APIRouter, Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from vidgenre.inputs.kinds import IMAGES, MEDIA
from vidgenre.model import Model
from vidgenre.records import Genre
from vidgenre.results import Prediction
from vidgenre.service.answers import BODY_PROBLEMS, LASTING_S, Answer, problems, refusal
from vidgenre.service.dropped import Drop, DroppedVideo, group
from vidgenre.service.forms import (
    JSON,
    MOST_FILE_BYTES,
    MULTIPART,
    URLENCODED,
    TextQuestion,
    read_question,
)
from vidgenre.service.monitoring import Monitor
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.service.scratch import scratch_file
from vidgenre.service.settings import Settings
from vidgenre.service.tagger import Tagged, Tagger

_TEXT = {
    "title": {"type": "string"},
    "description": {"type": "string"},
    "tags": {"type": "string", "description": "Separated by `|` or commas."},
    "transcript": {"type": "string", "description": "Plain text, SRT, WebVTT or ASS; or a file."},
    "keep": {"type": "boolean", "description": "Keep the features, for `POST /v1/feedback`."},
}
_FILES = {
    "video": {"type": "string", "format": "binary", "description": "A video, sound or image file."},
    "found_transcript": {
        "type": "string",
        "format": "binary",
        "description": "A transcript that only lay beside the video, and so may be a note.",
    },
    "metadata": {
        "type": "string",
        "format": "binary",
        "description": "A .json, .nfo or .xml file.",
    },
}
_FORM = {
    "required": True,
    "description": "At least one field must have content.",
    "content": {
        MULTIPART: {"schema": {"type": "object", "properties": _FILES | _TEXT}},
        URLENCODED: {"schema": {"type": "object", "properties": _TEXT}},
        JSON: {"schema": TextQuestion.model_json_schema()},
    },
}


@dataclass(frozen=True)
class Health:
    """`review` says whether the service has a collection to review."""

    status: Literal["alive", "ready"]
    review: bool


@dataclass(frozen=True)
class Limits:
    """What a client can check before it uploads."""

    max_upload_bytes: int
    max_sidecar_bytes: int
    media_suffixes: list[str]
    image_suffixes: list[str]


@dataclass(frozen=True)
class KeptPrediction(Prediction):
    """A video's record. With `keep`, it also has `answer`, its name for `POST /v1/feedback`."""

    answer: str | None = None


@dataclass(frozen=True)
class GenreList:
    """With `multi_label`, scores are independent and a video may get several genres."""

    genres: tuple[Genre, ...]
    trained: bool
    multi_label: bool


def tagging_routes(
    tagger: Tagger, settings: Settings, monitor: Monitor, served: ServedLibrary | None
) -> APIRouter:
    router, review = APIRouter(), served is not None

    @router.post(
        "/v1/tag",
        response_model=KeptPrediction,
        responses=problems(400, 408, 413, 415, 422, 503),
        openapi_extra={"requestBody": _FORM},
    )
    async def tag(request: Request) -> Answer:
        """Give a video, its text or both a genre. Unreadable media gets 422 and a failed record."""
        model, scorer = tagger.model, served.scorer if served else None
        model = scorer.model if scorer else model
        tagged, keep = await _tag_request(request, tagger, model, settings, served)
        monitor.count_answer(tagged.record)
        if tagged.record.status == "failed":
            return Answer(tagged.record, 422)
        if served is None or scorer is None:
            return Answer(tagged.record)
        kept = tagged.extracted if keep else None
        return Answer(await run_in_threadpool(served.answer, scorer, tagged.record, kept))

    @router.get("/v1/genres", response_model=GenreList, responses=problems(503))
    def genres() -> Answer:
        """List the genres of the model in use."""
        model = tagger.model
        model, listed = (served.scorer.model, served.genres()) if served else (model, model.genres)
        return Answer(GenreList(tuple(listed), model.trained, model.multi_label))

    @router.get("/v1/limits", response_model=Limits)
    async def limits() -> Answer:
        """Tell the largest video that is taken, and which files of a folder are media."""
        return Answer(
            Limits(settings.max_upload_bytes, MOST_FILE_BYTES, sorted(MEDIA), sorted(IMAGES))
        )

    @router.post("/v1/group", response_model=list[DroppedVideo], responses=BODY_PROBLEMS)
    def group_files(drop: Drop) -> Answer:
        """Tell which of some files are videos, and which are their sidecars, as `tag` would."""
        return Answer(group(drop.files))

    @router.get("/v1/health", response_model=Health)
    async def health() -> Answer:
        """Answer as long as the process lives, even while it starts or is full."""
        return Answer(Health("alive", review))

    @router.get("/v1/ready", response_model=Health, responses=problems(503))
    async def ready() -> Answer:
        """Answer 200 once the networks are loaded."""
        _ = tagger.model
        return Answer(Health("ready", review))

    @router.get(
        "/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}}
    )
    def metrics() -> Response:
        """Tell counts and times, in Prometheus's text format."""
        return Response(monitor.exposition(), media_type="text/plain; version=0.0.4")

    return router


async def _tag_request(
    request: Request, tagger: Tagger, model: Model, settings: Settings, served: ServedLibrary | None
) -> tuple[Tagged, bool]:
    """Return the answer, and whether the client asked to keep it."""
    with ExitStack() as held:

        def open_file(field: str, name: str) -> tuple[Path, BinaryIO]:
            if field == "video":
                held.enter_context(tagger.video_slots.take())
            return held.enter_context(scratch_file(name))

        try:
            question = await read_question(request, settings, open_file)
        except OSError as error:
            raise refusal(
                503, f"The upload cannot be stored: {error.strerror}.", LASTING_S
            ) from error
        if question.keep and served is None:
            raise refusal(422, "`keep` needs a library. Start the service with an INPUT.")
        if not question.video.path:
            held.enter_context(tagger.text_slots.take())
        more = await run_in_threadpool(served.extractors) if served and question.keep else ()
        job = tagger.submit(question.video, model, more)
        return await _unless_abandoned(request, job), question.keep


async def _unless_abandoned(request: Request, job: Future[Tagged]) -> Tagged:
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
