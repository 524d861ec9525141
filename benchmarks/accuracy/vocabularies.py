"""What definitions and scope notes add to bare names."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Argument

from benchmarks.arguments import Data, some_of
from benchmarks.data_sets import (
    IPTC_TOPICS,
    SETS,
    prepared,
)
from vidgenre import Genre, get_model
from vidgenre.inputs import read_genres
from vidgenre.model.training_set import TrainingSet

IAB_CONTENT = "vocabularies/iab-content-3.1.tsv"
TV_ANYTIME_CONTENT = "vocabularies/tv-anytime-content.xml"
NOTES = Path(__file__).with_name("msrvtt-notes.model-written.tsv")
# The end of the id of the term that matches each of a set's genres.
BLIP_TOPICS = {
    "music and entertainment": "01000000",
    "movies and television": "01000000",
    "health": "07000000",
    "food and drink": "10000000",
    "politics": "11000000",
    "religion": "12000000",
    "sports": "15000000",
}
YOUTUBE_TOPICS = {
    "Music": "01000000",
    "Film & Animation": "01000000",
    "Education": "05000000",
    "Gaming": "10000000",
    "Travel & Events": "10000000",
    "Howto & Style": "10000000",
    "News & Politics": "11000000",
    "Science & Technology": "13000000",
    "Sports": "15000000",
}
FILM_TERMS = {
    "Documentaries": "3.1",
    "Romantic Movies": "3.4.3",
    "Action & Adventure": "3.4.6",
    "Horror Movies": "3.4.6.6",
    "Thrillers": "3.4.6.10",
    "Sci-Fi & Fantasy": "3.4.7",
    "Music & Musicals": "3.4.10",
    "Dramas": "3.4.15",
    "Faith & Spirituality": "3.4.16",
    "Comedies": "3.5.7",
}
FILM_TOPS = {name: term[:3] for name, term in FILM_TERMS.items() if name != "Comedies"}
YOUTUBE_TV_ANYTIME = {
    "News & Politics": "3.1",
    "Science & Technology": "3.1",
    "Education": "3.1",
    "Sports": "3.2",
    "Film & Animation": "3.4",
    "Comedy": "3.5",
    "Music": "3.6",
    "Howto & Style": "3.8",
    "Autos & Vehicles": "3.8",
}
YOUTUBE_IAB = {
    "Music": "JLBCU7",
    "Film & Animation": "JLBCU7",
    "Autos & Vehicles": "1",
    "Education": "132",
    "Gaming": "680",
    "Pets & Animals": "422",
    "Sports": "483",
    "Travel & Events": "653",
    "Science & Technology": "596",
    "News & Politics": "386",
}


@cache
def collection(manifest: Path) -> tuple[list[str], TrainingSet]:
    start, videos = prepared(manifest)
    return start.names, videos


def tops(manifest: Path, genres: Sequence[Genre]) -> np.ndarray:
    return get_model(genres=genres).judge(collection(manifest)[1].features).probabilities.argmax(1)


def accuracy(manifest: Path, genres: Sequence[Genre], ids: Mapping[str, str] | None = None) -> str:
    names, videos = collection(manifest)
    matches = [
        [one.id.split("/")[-1] == ids.get(name) if ids else one.name == name for one in genres]
        for name in names
    ]
    right = videos.labels @ np.array(matches) > 0
    return f"{right[np.arange(len(right)), tops(manifest, genres)][right.any(1)].mean():.3f}"


def bare(genres: Sequence[Genre]) -> list[Genre]:
    return [replace(genre, description="") for genre in genres]


def notes(data: Path) -> None:
    rows = list(csv.DictReader(NOTES.read_text().splitlines(), delimiter="\t"))
    plain = [Genre(row["name"], row["note"], id=row["id"]) for row in rows]
    whole = [Genre(row["name"], f"{row['note']} {row['exclusions']}", id=row["id"]) for row in rows]
    for name in ("msrvtt", "msrvtt-speech"):
        figures = (accuracy(data / SETS[name], genres) for genres in (bare(plain), plain, whole))
        print("{}: bare names {}, notes {}, with exclusions {}".format(name, *figures), flush=True)

    topics = read_genres(data / IPTC_TOPICS, depth=1)
    content = read_genres(data / TV_ANYTIME_CONTENT)
    fiction = [replace(one, parent="") for one in content if one.id in FILM_TERMS.values()]
    for name, scheme, genres, ids in (
        ("blip", "IPTC", topics, BLIP_TOPICS),
        ("youtube", "IPTC", topics, YOUTUBE_TOPICS),
        ("films", "TV-Anytime", fiction, FILM_TERMS),
    ):
        figures = (accuracy(data / SETS[name], g, ids) for g in (bare(genres), genres))
        print("{} by {}: bare names {}, definitions {}".format(name, scheme, *figures), flush=True)


def vague(data: Path) -> None:
    """Add two vague names to each set's own, which are never the right answer."""
    for name in ("msrvtt", "blip", "youtube", "films"):
        manifest = data / SETS[name]
        own = [Genre(one) for one in collection(manifest)[0]]
        both = [*own, Genre("TV film"), Genre("Sendung")]
        drawn = (tops(manifest, both) >= len(own)).mean()
        print(
            f"{name}: own names {accuracy(manifest, own)}, with vague ones "
            f"{accuracy(manifest, both)}, which draw {drawn:.3f}",
            flush=True,
        )


def cut(data: Path) -> None:
    """The top level of three vocabularies, without and with the terms that were cut below it."""
    for name, file, ids in (
        ("blip", IPTC_TOPICS, BLIP_TOPICS),
        ("youtube", IPTC_TOPICS, YOUTUBE_TOPICS),
        ("thumbnails", IPTC_TOPICS, YOUTUBE_TOPICS),
        ("youtube", IAB_CONTENT, YOUTUBE_IAB),
        ("thumbnails", IAB_CONTENT, YOUTUBE_IAB),
        ("youtube", TV_ANYTIME_CONTENT, YOUTUBE_TV_ANYTIME),
        ("films", TV_ANYTIME_CONTENT, FILM_TOPS),
    ):
        genres = read_genres(data / file, depth=1)
        alone = [replace(genre, narrower=()) for genre in genres]
        figures = (accuracy(data / SETS[name], g, ids) for g in (alone, genres))
        print("{} by {}: alone {}, with {}".format(name, Path(file).stem, *figures), flush=True)


CASES = {"notes": notes, "cut": cut, "vague": vague}


def vocabularies(
    data: Data, cases: Annotated[list[str] | None, some_of(CASES, Argument)] = None
) -> None:
    """No label is learned from. The notes on msrvtt's genres are model-written, and were written
    before anything was measured. Videos whose genre has no term in a vocabulary are left out.
    """
    for name in cases or CASES:
        CASES[name](data)
