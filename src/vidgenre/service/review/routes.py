"""The routes behind the review page. They name videos by number, never by path."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from vidgenre.records import Genre
from vidgenre.service.answers import Answer, problems, refusal
from vidgenre.service.review import views
from vidgenre.service.review.desk import Desk
from vidgenre.service.review.frames import Frame
from vidgenre.service.review.manifest import as_manifest
from vidgenre.service.tagger import Tagger

Name = Annotated[str, Field(min_length=1, max_length=500)]

_BODY = problems(400, 411, 413, 422)
# Browsers know media by their content, and will not show this type as a page.
_MEDIA = "application/octet-stream"


class Decision(BaseModel):
    """A video's genres. With none, the video is skipped and keeps any label that it has."""

    video: int
    genres: list[Name] = Field(max_length=100)


class Action(BaseModel):
    """Decisions that are stored, and undone, together."""

    decisions: list[Decision] = Field(min_length=1, max_length=1000)


class NewGenre(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    description: str = Field("", max_length=1000)


class ModelChoice(BaseModel):
    number: int


@dataclass(frozen=True)
class Stored:
    """The number by which the action can be undone."""

    action: int


def review_routes(desk: Desk, tagger: Tagger, media_key: str) -> APIRouter:
    async def ready() -> None:
        _ = tagger.model

    router = APIRouter(prefix="/v1/review", dependencies=[Depends(ready)], responses=problems(503))

    @router.get("", response_model=views.Overview)
    def overview() -> Answer:
        """Tell the counts, the genres, the models, and how far reading and retraining are."""
        return Answer(views.overview(desk, media_key))

    _add_videos(router, desk)
    _add_labels(router, desk)
    _add_models(router, desk)
    return router


def _add_videos(router: APIRouter, desk: Desk) -> None:
    @router.get("/videos", response_model=views.Cards, responses=problems(422))
    def list_videos(
        view: views.View = views.View.QUEUE, offset: Annotated[int, Query(ge=0)] = 0
    ) -> Answer:
        """List a page of videos, with the model's suggestions."""
        return Answer(views.cards(desk, view, offset))

    @router.get("/videos/{number}", response_model=views.Detail, responses=problems(404, 422))
    def describe_video(number: int) -> Answer:
        """Tell a video's text, and the evidence for its suggestion."""
        return Answer(views.detail(desk, _known(desk, number)))

    @router.get("/videos/{number}/frames", response_model=list[Frame], responses=problems(404, 422))
    def show_frames(number: int, poster: bool = False) -> Answer:
        """Show the frames that the model samples, or one small poster."""
        path = desk.catalogue[_known(desk, number)].example.video.path
        if path is None or number in desk.reader.failed:
            return Answer([])
        plan = desk.models.current.model.recipe.setup.frames
        return Answer(desk.frames.poster(path) if poster else desk.frames.strip(path, plan))

    content: dict[str, Any] = {"content": {_MEDIA: {}}}

    @router.get(
        "/videos/{number}/media",
        response_class=Response,
        responses={
            200: content,
            206: content | {"description": "The range that was asked for."},
            400: {"description": "The range is malformed."},
            416: {"description": "The range lies outside the file."},
            **problems(404, 422),
        },
    )
    def play_video(number: int) -> Response:
        """Send the file itself, once it is known to be media."""
        one = desk.reader.get(_known(desk, number), desk.models.current.model)
        if one is None or one.video.path is None or not one.video.path.is_file():
            raise refusal(404, "This video has no file that can be played, or is not read yet.")
        return FileResponse(one.video.path, media_type=_MEDIA)


def _add_labels(router: APIRouter, desk: Desk) -> None:
    @router.post("/actions", response_model=Stored, responses=_BODY | problems(404))
    def decide(action: Action) -> Answer:
        """Label or skip videos. The answer comes once the decisions are on the disk."""
        decisions = {_known(desk, one.video): one.genres for one in action.decisions}
        number = desk.labels.decide(decisions)
        desk.ranking.wake()
        return Answer(Stored(number))

    @router.delete("/actions/{number}", response_model=views.Cards, responses=problems(404, 422))
    def undo(number: int) -> Answer:
        """Take an action back, and list its videos."""
        videos = desk.labels.undo(number)
        if not videos:
            raise refusal(404, "There is no such action; it may have been undone already.")
        desk.ranking.put_first(videos)
        return Answer(views.Cards(len(videos), views.cards_of(desk, videos, set(desk.suspects()))))

    @router.post("/genres", response_model=Genre, responses=_BODY)
    def add_genre(genre: NewGenre) -> Answer:
        """Add a genre to label with. The model learns of it at the next retraining."""
        return Answer(desk.labels.add_genre(genre.name, genre.description))

    @router.get(
        "/labels.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
    )
    def download_labels() -> Response:
        """Send every labelled video as a manifest."""
        saved_as = {"Content-Disposition": 'attachment; filename="vidgenre-labels.csv"'}
        manifest = as_manifest(desk.labels.examples().values())
        return Response(manifest, headers=saved_as, media_type="text/csv")


def _add_models(router: APIRouter, desk: Desk) -> None:
    @router.post("/models", status_code=202, response_class=Response, responses=problems(409))
    def retrain() -> None:
        """Begin to retrain. The overview tells of the progress and the result."""
        desk.retrain()

    @router.put("/model", status_code=204, responses=_BODY | problems(404, 409))
    def use_model(choice: ModelChoice) -> None:
        """Suggest and tag with another of the review's models."""
        desk.models.use(choice.number)


def _known(desk: Desk, number: int) -> int:
    if number not in desk.catalogue:
        raise refusal(404, "This collection has no such video. Reload the page.")
    return number
