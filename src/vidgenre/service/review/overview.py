"""What the page is told of the collection as a whole."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.library import Library, Retraining, labels, retrained
from vidgenre.library.answers import Selection
from vidgenre.service.review.cards import LISTS, View
from vidgenre.service.review.retraining import Step
from vidgenre.service.review.served_library import ServedLibrary


@dataclass(frozen=True)
class GenreCount:
    """`videos` have it as a person's label. The model gives it to `accepted` and `review` more.

    Each count includes the genre's descendants, as its filter does.
    """

    name: str
    id: str
    description: str
    videos: int
    accepted: int
    review: int


@dataclass(frozen=True)
class ModelEntry(Retraining):
    """One of the library's models, with the folder that `--model` accepts."""

    folder: str | None = None


@dataclass(frozen=True)
class Overview:
    """The state of the review.

    Attributes:
        updating: videos are being read, or their answers renewed.
        last_action: the last one of the person who asks, and `last_action_text` what it did.
        order: changes whenever any list may have.
        new_labels: the videos labelled or corrected since the last retraining.
        llm: the language model that the library remembers, if any.
        retrainings: how many have ended since the service started.
        facet, facets: this library's name, and those of all that are served; "" is the unnamed one.
    """

    name: str
    videos: int
    read: int
    updating: bool
    reading_error: str | None
    counts: dict[View, int]
    genres: list[GenreCount]
    last_action: int | None
    last_action_text: str | None
    order: int
    model: int
    models: list[ModelEntry]
    new_labels: int
    retraining: Step | None
    retrainings: int
    retraining_error: str | None
    media_key: str
    llm: str | None
    facet: str
    facets: list[str]


def overview(served: ServedLibrary, who: str, media_key: str) -> Overview:
    library, retrainer = served.library, served.retrainer
    # Read first: if the work has ended, all that follows is from after it.
    step, ended, updating = retrainer.step, retrainer.ended, served.sync.busy
    order, counts, models = library.revision(), view_counts(served), _models(served)
    last = next(iter(library.history(who=who, limit=1)), None)
    with library.database.reading() as connection:
        new_labels = len(labels.changed_since(connection, models[-1].action))
    return Overview(
        name=library.database.collection.name,
        videos=counts[View.ALL] + library.count(status="waiting"),
        read=counts[View.ALL],
        updating=updating,
        reading_error=served.sync.error,
        counts=counts,
        genres=_genres(library),
        last_action=last.number if last else None,
        last_action_text=last.text if last else None,
        order=order,
        model=served.scorer.retrained,
        models=models,
        new_labels=new_labels,
        retraining=step,
        retrainings=ended,
        retraining_error=retrainer.error,
        media_key=media_key,
        llm=library.models.settings().llm.get("model"),
        facet=library.facet,
        facets=sorted(served.facets),
    )


def view_counts(served: ServedLibrary) -> dict[View, int]:
    counts = {View.QUEUE: served.queue.count(), View.SUSPECT: len(served.suspects())}
    for view, (_, parts) in LISTS.items():
        if view != View.SUREST:
            counts[view] = sum(served.library.count(**part) for part in parts)
    return counts


def _models(served: ServedLibrary) -> list[ModelEntry]:
    models = served.library.models
    with models.database.reading() as connection:
        made = retrained.entries(connection).items()
    first = ModelEntry(0, served.scorer.given_labels, folder=models.settings().chosen.get("model"))
    return [
        first,
        *(ModelEntry(**vars(one), folder=str(models.folder / str(n))) for n, one in made),
    ]


def _genres(library: Library) -> list[GenreCount]:
    with library.database.reading() as connection:
        kinds = (True, None), (False, "accept"), (False, "review")
        lists = (Selection(connection, labelled=is_, decision=decision) for is_, decision in kinds)
        columns = [one.counts(with_descendants=True) for one in lists]
    return [
        GenreCount(g.name, g.id, g.description, *(one.get(g.name, 0) for one in columns))
        for g in library.genres()
    ]
