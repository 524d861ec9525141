"""The routes that change labels and genres. Each change is an action that its author can undo."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.inputs.text import tidy
from vidgenre.library import Record, videos
from vidgenre.library.answers import Selection
from vidgenre.records import Genre
from vidgenre.service.answers import BODY_PROBLEMS, Answer, problems, refusal
from vidgenre.service.review.cards import PAGE, Cards, Number, cards_of
from vidgenre.service.review.served_library import ServedLibrary

Name = Annotated[str, Field(min_length=1, max_length=500)]
Who = Annotated[str, Query(max_length=100, description="The name of the person who asks.")]


class Decision(BaseModel):
    video: Number
    genres: list[Name] = Field(max_length=100)
    instead: Literal["skip", "none", "remove"] = Field(
        "skip",
        description="What no genres means: pass the video over and keep any label that it has, "
        'label it "none of these", or remove its label.',
    )
    seen: Number | None = Field(
        None,
        description="The card's `version` as the person saw it. If the label has changed since, "
        "the answer is 409. Left out, only another person's label gets 409.",
    )


class Decisions(BaseModel):
    """The labels are stored, and undone, together; and so are the skips."""

    decisions: list[Decision] = Field(min_length=1, max_length=1000)


class NewGenre(BaseModel):
    name: str = Field(min_length=1, max_length=100)
    description: str = Field("", max_length=5000)


class GenreEdit(BaseModel):
    genre: Name
    edit: Literal["describe", "rename", "merge", "delete"]
    to: str = Field("", max_length=5000, description="The description, or the other name.")


@dataclass(frozen=True)
class Stored:
    """The number by which the action can be undone."""

    action: int


@dataclass(frozen=True)
class Undone(Cards):
    """The videos of an action that was undone. `note` tells of later labels, which stand."""

    note: str = ""


def add_label_routes(router: APIRouter, served: ServedLibrary) -> None:
    library = served.library

    @router.post("/actions", response_model=Stored, responses=BODY_PROBLEMS | problems(404, 409))
    def decide(body: Decisions, who: Who = "") -> Answer:
        """Label or skip videos. The answer comes once the decisions are on the disk."""
        decisions = {one.video: one for one in body.decisions}
        records = {one.number: one for one in served.records(list(decisions))}
        skipped = [n for n, one in decisions.items() if not one.genres and one.instead == "skip"]
        given = {number: one for number, one in decisions.items() if number not in skipped}
        labelled = library.label(
            {n: one.genres or ([] if one.instead == "none" else None) for n, one in given.items()},
            who=who,
            seen={n: _version_seen(one, records[n], who) for n, one in given.items()},
            sampled=served.queue.drawn_at_random(who, given),
            new_genres=False,
            inform=False,
        )
        action = library.skip(skipped, who=who) or labelled
        assert action
        served.sync.rescore()  # A label tells of the other episodes of its series.
        return Answer(Stored(action.number))

    @router.delete("/actions/{number}", response_model=Undone, responses=problems(404, 422))
    def undo(number: Number, who: Who = "") -> Answer:
        """Take one of the person's own actions back, and list its first videos."""
        try:
            action = library.undo(number, who=who, inform=False)
        except InputError as error:
            raise refusal(404, str(error)) from error
        numbers = action.videos if action else ()
        served.model_changed()
        note = action.note if action else ""
        return Answer(Undone(len(numbers), cards_of(served, numbers[:PAGE]), note=note))

    @router.get(
        "/labels.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
    )
    def download_labels() -> Response:
        """Send the labels as a manifest. `Left-Out` counts the labelled files that are gone."""
        with library.database.reading() as connection:
            labelled = Selection(connection, by="person").numbers()
            lately = len(labelled) - len(videos.current(connection, labelled))
        headers = {
            "Content-Disposition": 'attachment; filename="vidgenre-labels.csv"',
            "Left-Out": str(lately + library.count(status="missing", by="person")),
        }
        return Response(library.manifest(), headers=headers, media_type="text/csv")


def add_genre_routes(router: APIRouter, served: ServedLibrary) -> None:
    library = served.library

    @router.post("/genres", response_model=Genre, responses=BODY_PROBLEMS)
    def add_genre(genre: NewGenre, who: Who = "") -> Answer:
        """Add a genre, or return the one that differs from it only in spelling."""

        def listed() -> Genre | None:
            key = genre_key(tidy(genre.name))
            return next((one for one in library.genres() if genre_key(one.name) == key), None)

        if not listed():
            library.add_genre(genre.name, genre.description, who=who)
            served.model_changed()
        return Answer(listed())

    @router.patch("/genres", response_model=Stored, responses=BODY_PROBLEMS)
    def edit_genre(body: GenreEdit, who: Who = "") -> Answer:
        """Describe, rename, merge or delete a genre. Labels and answers follow."""
        if body.edit == "delete":
            action = library.delete_genre(body.genre, who=who)
        else:
            edits = {
                "describe": library.describe_genre,
                "rename": library.rename_genre,
                "merge": library.merge_genres,
            }
            action = edits[body.edit](body.genre, body.to, who=who)
        served.model_changed()
        return Answer(Stored(action.number))


def _version_seen(decision: Decision, record: Record, who: str) -> int:
    if decision.seen is not None:
        return decision.seen
    return record.version if record.who in (None, tidy(who)) else 0
