"""The routes that list and show a library's videos. They name them by number, never by path."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import FileResponse

from vidgenre.library.side_by_side import counterparts
from vidgenre.records import Genre
from vidgenre.remote import Location, locate
from vidgenre.service.answers import Answer, problems, refusal
from vidgenre.service.review import cards, playing
from vidgenre.service.review.cards import Number
from vidgenre.service.review.previews import Frame
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.store.playlists import is_playlist

_SHOWN_OF_A_GROUP = 8
_NUMBERS = r"^[0-9]{1,16}(,[0-9]{1,16}){0,99}$"


@dataclass(frozen=True)
class GroupCard:
    """Videos that are alike and fit no genre well. `genre` is a proposal."""

    number: int
    size: int
    words: list[str]
    concepts: list[str]
    genre: Genre
    videos: list[cards.Card]


@dataclass(frozen=True)
class InFacet:
    """A video's number in one of the collection's facets."""

    name: str
    video: int


def add_video_routes(router: APIRouter, served: ServedLibrary) -> None:
    def media_file(number: int) -> Location | None:
        """Return a video's path, once it is known to be media."""
        [record] = served.records([number])
        return locate(record.path) if record.path and record.status in ("ok", "partial") else None

    @router.get("/videos", response_model=cards.Cards, responses=problems(422))
    def list_videos(query: Annotated[cards.ListQuery, Query()]) -> Answer:
        """List a page of videos, with the model's suggestions."""
        return Answer(cards.list_cards(served, query))

    @router.get("/cards", response_model=list[cards.Card], responses=problems(422))
    def list_cards(videos: Annotated[str, Query(pattern=_NUMBERS)]) -> Answer:
        """List the videos with these numbers, which commas separate."""
        return Answer(cards.cards_of(served, list(map(int, videos.split(",")))))

    @router.get("/videos/{number}", response_model=cards.Detail, responses=problems(404, 422))
    def describe_video(number: Number) -> Answer:
        """Tell a video's text, its segments, who labelled it, and the evidence."""
        return Answer(cards.detail(served, *served.records([number])))

    @router.get(
        "/videos/{number}/facets", response_model=list[InFacet], responses=problems(404, 422)
    )
    def find_in_facets(number: Number) -> Answer:
        """Tell a video's number in each facet that has it."""
        served.records([number])
        here, facets = served.library.database, sorted(served.facets.items())
        found = {name: counterparts(here, one.library.database, [number]) for name, one in facets}
        return Answer([InFacet(name, one[number]) for name, one in found.items() if one])

    @router.get("/videos/{number}/frames", response_model=list[Frame], responses=problems(404, 422))
    def show_frames(number: Number, poster: bool = False) -> Answer:
        """Show the frames that the model samples, or one small poster."""
        if (path := media_file(number)) is None:
            return Answer([])
        part = served.records([number])[0].part
        if poster:
            return Answer(served.previews.poster(path, part))
        return Answer(served.previews.strip(path, part, served.scorer.model.recipe.setup.frames))

    content: dict[str, Any] = {"content": {playing.MEDIA: {}}}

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
    def play_video(
        number: Number,
        start_s: Annotated[float, Query(ge=0, le=10**7)] = 0.0,
        span: Annotated[str, Header(alias="Range")] = "",
    ) -> Response:
        """Send the file itself or, of an HLS video, some seconds from `start_s` as MP4."""
        path = media_file(number)
        if path is None or (isinstance(path, Path) and not path.is_file()):
            raise refusal(404, playing.NO_FILE)
        if is_playlist(path.name):
            return playing.send_clip(served.previews.clip(path, start_s))
        if isinstance(path, Path):
            return FileResponse(path, media_type=playing.MEDIA)
        return playing.send_remote(path, span)

    @router.get("/groups", response_model=list[GroupCard], responses=problems(422))
    def discover_groups() -> Answer:
        """Find what the genres miss, as `vidgenre discover` does."""
        return Answer(
            [
                GroupCard(
                    number,
                    group.size,
                    list(group.words),
                    list(group.concepts),
                    group.genre,
                    cards.cards_of(served, group.numbers[:_SHOWN_OF_A_GROUP]),
                )
                for number, group in served.groups.listed().items()
            ]
        )
