"""The routes that change labels and genres. Each change is an action that its author can undo."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.inputs.text import tidy
from vidgenre.library import Action, LabelConflictError, Record, editing, videos
from vidgenre.library.answers import Selection
from vidgenre.library.labels import person
from vidgenre.library.naming import Finder
from vidgenre.records import Genre
from vidgenre.service.answers import BODY_PROBLEMS, Answer, Problem, problems, refusal
from vidgenre.service.review.cards import MOST_AT_ONCE, PAGE, Card, Cards, Number, cards_of
from vidgenre.service.review.served_library import ServedLibrary

Name = Annotated[str, Field(min_length=1, max_length=500)]
Who = Annotated[str, Query(max_length=100, description="The name of the person who asks.")]


class Part(BaseModel):
    start_s: float = Field(ge=0, le=10**9)
    end_s: float = Field(gt=0, le=10**9)


class Decision(BaseModel):
    video: Number
    part: Part | None = Field(None, description="Only this stretch, such as a segment.")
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

    @property
    def label(self) -> list[str] | None:
        """The genres to store; None takes the label away."""
        return self.genres or ([] if self.instead == "none" else None)


class Decisions(BaseModel):
    """The labels are stored, and undone, together; and so are the skips."""

    decisions: list[Decision] = Field(min_length=1, max_length=MOST_AT_ONCE)


class NewName(BaseModel):
    name: str = Field(min_length=1, max_length=100)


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
class Conflict(Problem):
    """`changed` has an entry for each decision: the card as it is now, or null if it is as seen."""

    changed: list[Card | None]


@dataclass(frozen=True)
class AddedGenre:
    """`added` is false if the library had the genre already. Nothing is changed then."""

    name: str
    description: str
    parent: str
    added: bool


@dataclass(frozen=True)
class EditedGenre(Stored):
    """`edit` is what was done: renaming to a name that is taken is a `merge`.

    `genre` is what the genre is called now; null if it was deleted.
    """

    edit: str
    genre: str | None


@dataclass(frozen=True)
class Undone(Cards):
    """The videos of an action that was undone. `note` tells of later labels, which stand."""

    note: str = ""


def add_label_routes(router: APIRouter, served: ServedLibrary) -> None:
    library = served.library

    refusals = BODY_PROBLEMS | problems(404, 409)
    refusals[409]["model"] = Conflict

    @router.post("/actions", response_model=Stored, responses=refusals)
    def decide(body: Decisions, who: Who = "") -> Answer:
        """Label or skip videos. The answer comes once the decisions are on the disk.

        A label that is only confirmed keeps its author.
        """
        numbers = _videos_meant(served, body.decisions)
        try:
            action = _store(served, dict(zip(numbers, body.decisions, strict=True)), who)
        except LabelConflictError as error:
            now = {c.number: c for c in cards_of(served, [one.number for one in error.records])}
            return Answer(Conflict(str(error), [now.get(number) for number in numbers]), 409)
        served.sync.rescore()  # A label tells of the other episodes of its series.
        return Answer(Stored(action.number))

    @router.put("/name", status_code=204, responses=BODY_PROBLEMS)
    def name_guest(body: NewName, who: Who = "") -> None:
        """Put the labels and other actions of the guest who asks under a name."""
        with library.database.writing() as connection:
            editing.name_guest(connection, who, person(body.name))
        served.queue.release(who)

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

    def listed(name: str) -> Genre | None:
        key = genre_key(tidy(name))
        return next((one for one in library.genres() if genre_key(one.name) == key), None)

    @router.post("/genres", response_model=AddedGenre, responses=BODY_PROBLEMS)
    def add_genre(body: NewGenre, who: Who = "") -> Answer:
        """Add a genre, or return the one that differs from it only in spelling."""
        if is_new := not listed(body.name):
            library.add_genre(body.name, body.description, who=who)
            served.model_changed()
        genre = listed(body.name) or Genre(body.name)
        return Answer(AddedGenre(genre.name, genre.description, genre.parent, is_new))

    @router.patch("/genres", response_model=EditedGenre, responses=BODY_PROBLEMS)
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
        now = listed(body.to if body.edit in ("rename", "merge") else body.genre)
        return Answer(EditedGenre(action.number, action.kind, now.name if now else None))


def _videos_meant(served: ServedLibrary, decisions: list[Decision]) -> list[int]:
    """Return the number of each decision's video, or of the part of it that it names."""
    if not any(one.part for one in decisions):
        return [one.video for one in decisions]
    served.records(list({one.video for one in decisions}))
    with served.library.database.writing() as connection:
        find_part = Finder(connection, to_label=True).find_part
        return [
            find_part(one.video, one.part.start_s, one.part.end_s) if one.part else one.video
            for one in decisions
        ]


def _store(served: ServedLibrary, decisions: dict[int, Decision], who: str) -> Action:
    records = {one.number: one for one in served.records(list(decisions))}
    skipped = [n for n, one in decisions.items() if not one.genres and one.instead == "skip"]
    others = {n: one for n, one in decisions.items() if n not in skipped}
    kept = [n for n, one in others.items() if _confirms_anothers(one, records[n], who)]
    given = {n: one for n, one in others.items() if n not in kept}
    labelled = served.library.label(
        {n: one.label for n, one in given.items()},
        who=who,
        seen={n: _version_seen(one, records[n], who) for n, one in given.items()},
        sampled=served.queue.drawn_at_random(who, given),
        new_genres=False,
        inform=False,
    )
    # A skip notes that a label was checked. Beside new labels it is left out, as it would be a
    # second action, and one undo must take back all that one key did.
    action = served.library.skip(skipped + ([] if labelled else kept), who=who) or labelled
    assert action
    return action


def _confirms_anothers(decision: Decision, record: Record, who: str) -> bool:
    if record.by != "person" or record.who == tidy(who) or decision.label is None:
        return False
    return set(map(genre_key, decision.label)) == set(map(genre_key, record.genres))


def _version_seen(decision: Decision, record: Record, who: str) -> int:
    if decision.seen is not None:
        return decision.seen
    return record.version if record.who in (None, tidy(who)) else 0
