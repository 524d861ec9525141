"""Every route that a collection adds: the review page's, and feedback from a site."""

from __future__ import annotations

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel, Field

from vidgenre.errors import InputError
from vidgenre.library import uploads
from vidgenre.service.answers import BODY_PROBLEMS, Answer, problems, refusal
from vidgenre.service.review.cards import Number
from vidgenre.service.review.label_routes import (
    Name,
    Stored,
    Who,
    add_genre_routes,
    add_label_routes,
)
from vidgenre.service.review.overview import Overview, overview
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.service.review.status_route import add_status_route
from vidgenre.service.review.video_routes import add_video_routes
from vidgenre.service.tagger import Tagger


class ModelChoice(BaseModel):
    number: Number


class Feedback(BaseModel):
    answer: Name = Field(description="From an answer of `POST /v1/tag` with `keep`.")
    genres: list[Name] = Field(max_length=100, description='Empty for "none of these".')
    who: str = Field("uploader", min_length=1, max_length=100)


def collection_routes(served: ServedLibrary, tagger: Tagger, media_key: str) -> APIRouter:
    async def ready() -> None:
        _ = tagger.model

    router = APIRouter(prefix="/v1", dependencies=[Depends(ready)], responses=problems(503))
    review = APIRouter(prefix="/review")

    @router.post("/feedback", response_model=Stored, responses=BODY_PROBLEMS)
    def give_feedback(body: Feedback) -> Answer:
        """Keep the genres finally chosen for an upload as a label. Send it again to correct it."""
        with served.library.database.writing() as connection:
            action = uploads.give_feedback(connection, body.answer, body.genres, body.who)
        return Answer(Stored(action.number))

    @review.get("", response_model=Overview, responses=problems(422))
    def describe_review(who: Who = "") -> Answer:
        """Tell the counts, the genres, the models, and how far reading and retraining are."""
        return Answer(overview(served, who, media_key))

    @review.post("/models", status_code=202, response_class=Response, responses=problems(409))
    def retrain() -> None:
        """Begin to retrain. The overview tells of the progress and the result."""
        served.retrainer.start()

    @review.post("/questions", status_code=202, response_class=Response, responses=problems(409))
    def ask() -> None:
        """Begin to ask the language model that the library remembers, within the day's budget."""
        served.retrainer.start_asking()

    @review.put("/model", status_code=204, responses=BODY_PROBLEMS | problems(404, 409))
    def use_model(choice: ModelChoice) -> None:
        """Suggest and tag with another of the library's models."""
        served.retrainer.check_idle()
        try:
            served.library.use_model(choice.number)
        except InputError as error:
            raise refusal(404, str(error)) from error
        served.retrainer.error = None
        served.model_changed()

    for add_routes in (add_video_routes, add_label_routes, add_genre_routes, add_status_route):
        add_routes(review, served)
    router.include_router(review)
    return router
