"""The page's lists of videos, and what it is told of each video."""

from __future__ import annotations

import heapq
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from operator import itemgetter
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from vidgenre.extraction import extract_all
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.library import Action, Hit, Record, retrained, videos
from vidgenre.library.answers import Filters, Order
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import genre_mapping
from vidgenre.library.segments import LibrarySegment, read_segments
from vidgenre.model import predict
from vidgenre.model.prediction import branch_scores
from vidgenre.remote import locate
from vidgenre.results import Decision, Prediction
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.store.playlists import is_playlist

PAGE = 36
MOST_AT_ONCE = 1000
"""How many videos one request may label."""
_MOST_HITS = 5 * PAGE
_SUGGESTIONS, _LONGEST_TEXT = 5, 2000

Number = Annotated[int, Field(ge=0, lt=2**53)]
Text = Annotated[str, Field(max_length=500)]


class View(StrEnum):
    """`queue` is the videos reserved for the person who asks, and `audit` the next to check.

    Those two take no filter.
    """

    QUEUE = "queue"
    AUDIT = "audit"
    SUREST = "surest"
    ALL = "all"
    SUSPECT = "suspect"
    LABELLED = "labelled"
    SKIPPED = "skipped"
    UNREADABLE = "unreadable"
    MISSING = "missing"


_OPEN: Filters = {"labelled": False, "skipped": False, "status": "ok"}
# Each view's order, and its parts in turn. A confident answer may still fit no genre, so
# the surest begin with the accepted.
LISTS: dict[View, tuple[Order, list[Filters]]] = {
    View.SUREST: ("surest", [{**_OPEN, "decision": "accept"}, {**_OPEN, "decision": "review"}]),
    View.ALL: ("name", [{}]),
    View.LABELLED: ("latest", [{"by": "person"}]),
    View.SKIPPED: ("latest", [{"skipped": True}]),
    View.UNREADABLE: ("name", [{"status": "failed"}]),
    View.MISSING: ("name", [{"status": "missing", "by": "person"}]),
}


class ListQuery(BaseModel):
    """A page of a list. `meaning`, `like` and `group` each take the place of `view`."""

    view: View = View.QUEUE
    offset: int = Field(0, ge=0, le=10**9)
    who: Text = Field("", description="The name of the person who asks.")
    video: Number | None = Field(None, description="The video in view; its card is always sent.")
    genre: Text | None = Field(None, description="Empty for the videos with no genre.")
    decision: Decision | None = None
    by: Literal["model", "llm", "person"] | None = None
    author: Text | None = Field(None, description="Who gave the label.")
    name: Text | None = Field(None, description="Words that are all in the name or title.")
    meaning: Text | None = Field(None, description="A sentence to search for, not `name`.")
    like: Number | None = Field(None, description="A video to find more of.")
    group: Number | None = Field(None, description="One of `GET /v1/review/groups`.")

    @property
    def per_page(self) -> int:
        """A group is shown whole, so that it can be selected whole."""
        return PAGE if self.group is None else MOST_AT_ONCE

    def filters(self) -> Filters:
        given = self.model_dump(include={"genre", "decision", "by"}, exclude_none=True)
        found: Any = given | {"who": self.author, "text": self.name}
        return found


@dataclass(frozen=True)
class Suggestion:
    genre: str
    probability: float


@dataclass(frozen=True)
class Match:
    """Why a search found a video. `copy` is set if it is a copy of the one to find more of."""

    source: str | None
    time_s: float | None
    passage: str | None
    copy: bool


@dataclass(frozen=True)
class Card:
    """A video in a list. Confirming it gives it `proposed`: its labels, else the model's genres.

    `by` is `person` with no labels for "none of these". `version` is for a decision's `seen`.
    `genre_ids` are those of its labels, or of the genres that the model gave.
    `cut_from` is the whole video, if this is a part that only a label has named.
    """

    number: int
    name: str
    title: str
    labels: tuple[str, ...]
    proposed: tuple[str, ...]
    genre_ids: tuple[str, ...]
    suggestions: list[Suggestion]
    decision: Decision
    by: Literal["model", "llm", "person"]
    who: str | None
    when: str | None
    version: int
    suspect: bool
    has_file: bool
    is_hls: bool
    error: str | None
    start_s: float | None
    end_s: float | None
    cut_from: int | None
    match: Match | None = None


@dataclass(frozen=True)
class Cards:
    """`in_view` is the card that the query's `video` asked for, even if it is not listed."""

    total: int
    videos: list[Card]
    in_view: Card | None = None
    per_page: int = PAGE


@dataclass(frozen=True)
class Segment:
    """A stretch of a video, with a card's fields. It has a `number` once a person labels it."""

    start_s: float
    end_s: float
    genres: tuple[str, ...]
    genre_ids: tuple[str, ...]
    number: int | None
    labels: tuple[str, ...]
    proposed: tuple[str, ...]
    suggestions: list[Suggestion]
    decision: Decision
    by: Literal["model", "person"]
    who: str | None
    when: str | None
    version: int


@dataclass(frozen=True)
class Detail:
    """A video's text, and the model's record with its evidence once the video has been read.

    With `learned`, the model was trained on this video, and the suggestions come from a fit that
    was not. `segments` are those of `sync --timeline`, with people's corrections.
    """

    description: str
    tags: tuple[str, ...]
    record: Prediction | None
    learned: bool
    segments: list[Segment]
    history: list[Action]


def list_cards(served: ServedLibrary, query: ListQuery) -> Cards:
    if query.view != View.QUEUE:
        served.queue.release(query.who)
    hits = {hit.number: hit for hit in _hits(served, query)}
    total, numbers = _page(served, query, list(hits))
    extra = [] if query.video is None or query.video in numbers else [query.video]
    found = {card.number: card for card in cards_of(served, numbers + extra)}
    for number in found.keys() & hits.keys():
        hit = hits[number]
        match = Match(hit.source, hit.time_s, hit.passage, hit.copy)
        found[number] = replace(found[number], match=match)
    page = [found[number] for number in numbers if number in found]
    if query.view == View.SUREST:  # A wrong one stands out among its like.
        page.sort(key=lambda card: card.proposed)
    in_view = None if query.video is None else found.get(query.video)
    return Cards(total, page, in_view, query.per_page)


def _hits(served: ServedLibrary, query: ListQuery) -> Sequence[Hit]:
    if query.like is not None:
        return served.library.similar(query.like, top=_MOST_HITS, **query.filters())
    if query.meaning:
        filters: dict[str, Any] = {k: v for k, v in query.filters().items() if k != "text"}
        hits = served.library.search(query.meaning, top=_MOST_HITS, **filters)
        # A score is the log of how much likelier the video is to match than to seem so by chance.
        return [hit for hit in hits if hit.score > 0] or hits[:1]
    return []


def _page(served: ServedLibrary, query: ListQuery, hits: list[int]) -> tuple[int, list[int]]:
    """Return a list's length, and the videos of the page that was asked for."""
    every: Sequence[int]
    if query.like is not None or query.meaning:
        every = hits
    elif query.group is not None:
        every = served.groups.videos(query.group)
    elif query.view == View.QUEUE:
        every = served.queue.batch(query.who, query.video)
    elif query.view == View.AUDIT:
        every = _to_audit(served)
    elif query.view == View.SUSPECT:
        every = served.suspects()
    else:
        return _stored_page(served, query)
    return len(every), list(every[query.offset : query.offset + query.per_page])


def _to_audit(served: ServedLibrary) -> list[int]:
    """Draw one video at a time, so that nobody can pick the easy ones."""
    if served.retrainer.step or not served.library.count(labelled=False, decision="accept"):
        return []
    served.retrainer.note_auditing()
    return [one.number for one in served.library.audit(1, one_by_one=True)]


def _stored_page(served: ServedLibrary, query: ListQuery) -> tuple[int, list[int]]:
    (order, parts), asked = LISTS[query.view], query.filters()
    total, records = 0, list[Record]()
    for part in parts:
        if any(asked.get(name) not in (None, value) for name, value in part.items()):
            continue
        filters: Filters = {**asked, **part}
        offset, limit = max(0, query.offset - total), PAGE - len(records)
        records += served.library.list(order=order, offset=offset, limit=limit, **filters)
        total += served.library.count(**filters)
    return total, [one.number for one in records]


def cards_of(served: ServedLibrary, numbers: Sequence[int]) -> list[Card]:
    records, suspects, scorer = served.library.records(numbers), served.suspects(), served.scorer
    with served.library.database.reading() as connection:
        # Asked about its own training video, a model only repeats the label.
        held_out = retrained.held_out(connection, scorer, numbers)
        today = genre_mapping(connection, scorer)
        genres = Vocabulary(connection).genres(scorer.genres)
        known = videos.presence(connection, numbers)

    def card(one: Record) -> Card:
        fair = held_out.get(one.number)
        scores = one.scores if fair is None or math.isnan(fair[0]) else today.scores(fair.tolist())
        # A parent is suggested for its whole branch, so it shows that branch's probability.
        if one.suggested and any(genre.parent for genre in genres):
            totals = branch_scores(scores, genres, scorer.model.multi_label)
            scores = scores | {name: totals[name] for name in one.suggested if name in totals}
        missing = one.status == "missing"
        return Card(
            one.number,
            name=one.name,
            title=one.title[:_LONGEST_TEXT],
            **_to_choose_from(one, scores if one.used else {}),
            start_s=one.start_s,
            end_s=one.end_s,
            cut_from=known[one.number]["cut_from"],
            suspect=one.number in suspects,
            has_file=one.path is not None and not missing,
            is_hls=one.path is not None and is_playlist(locate(one.path).name),
            error="The file is gone. Its label is kept for its return." if missing else one.error,
        )

    return list(map(card, records))


def _to_choose_from(one: Record | LibrarySegment, scores: Mapping[str, float]) -> dict[str, Any]:
    """Return the fields that a card and a segment share: all that it takes to choose a genre."""
    best, labelled = heapq.nlargest(_SUGGESTIONS, scores.items(), itemgetter(1)), one.by == "person"
    return {
        "labels": one.genres if labelled else (),
        "proposed": one.genres if labelled else one.genres or tuple(g for g, _ in best[:1]),
        "genre_ids": one.genre_ids,
        "suggestions": [Suggestion(*pair) for pair in best],
        "decision": one.decision,
        "by": one.by,
        "who": one.who,
        "when": one.when,
        "version": one.version,
    }


def detail(served: ServedLibrary, record: Record) -> Detail:
    library, number, scorer = served.library, record.number, served.scorer
    with library.database.reading() as connection:
        [video], today = videos.as_videos(connection, [number]), genre_mapping(connection, scorer)
        learned = bool(retrained.held_out(connection, scorer, [number]))
        segments = read_segments(connection, number)
    notes, answer = asdict(video), None
    if record.status in ("ok", "partial"):
        [one] = extract_all([video], scorer.model.extractors, served.options)
        answer = today.answer(predict(scorer.model, one))
        notes |= text.notes if (text := one.features.get(UploaderText())) else {}
    return Detail(
        notes["description"][:_LONGEST_TEXT],
        tuple(notes["tags"]),
        answer,
        learned=learned,
        segments=[
            Segment(s.start_s, s.end_s, s.genres, number=s.number, **_to_choose_from(s, s.scores))
            for s in segments
        ],
        history=[replace(one, videos=()) for one in library.history(number, limit=10)],
    )
