"""What definitions and scope notes add to bare names, and what a long vocabulary costs to embed.

    python benchmarks/vocabularies.py DATA [notes] [vague] [speed]

No label is learned from. The notes on msrvtt's genres are model-written, and were written before
anything was measured. Videos whose genre has no term in a vocabulary are left out.
"""

from __future__ import annotations

import argparse
import csv
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

from vidgenre import Genre, Options, Spec, get_model
from vidgenre.inputs import read_examples, read_genres
from vidgenre.model.channels import description
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet
from vidgenre.networks import Runtime
from vidgenre.store.feature_cache import Cache

NOTES = Path(__file__).with_name("msrvtt-notes.model-written.tsv")
IPTC = "vocabularies/iptc-media-topics.rdf"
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


@cache
def collection(manifest: Path) -> tuple[list[str], TrainingSet]:
    start, videos = prepare_training(read_examples(manifest), Spec(), Options())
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
    for name in ("msrvtt/manifest.csv", "msrvtt/with-speech.csv"):
        figures = (accuracy(data / name, genres) for genres in (bare(plain), plain, whole))
        print("{}: bare names {}, notes {}, with exclusions {}".format(name, *figures), flush=True)

    topics = read_genres(data / IPTC, depth=1)
    content = read_genres(data / "vocabularies/tv-anytime-content.xml")
    fiction = [replace(one, parent="") for one in content if one.id in FILM_TERMS.values()]
    for name, scheme, genres, ids in (
        ("blip", "IPTC", topics, BLIP_TOPICS),
        ("youtube", "IPTC", topics, YOUTUBE_TOPICS),
        ("films", "TV-Anytime", fiction, FILM_TERMS),
    ):
        figures = (accuracy(data / name / "manifest.csv", g, ids) for g in (bare(genres), genres))
        print("{} by {}: bare names {}, definitions {}".format(name, scheme, *figures), flush=True)


def vague(data: Path) -> None:
    """Add two vague names to each set's own, which are never the right answer."""
    for name in ("msrvtt", "blip", "youtube", "films"):
        manifest = data / name / "manifest.csv"
        own = [Genre(one) for one in collection(manifest)[0]]
        both = [*own, Genre("TV film"), Genre("Sendung")]
        drawn = (tops(manifest, both) >= len(own)).mean()
        print(
            f"{name}: own names {accuracy(manifest, own)}, with vague ones "
            f"{accuracy(manifest, both)}, which draw {drawn:.3f}",
            flush=True,
        )


def speed(data: Path, terms: int = 50, rounds: int = 3) -> None:
    """Time a sample of IPTC's terms, worded as a short list is and as a long one is."""
    every = [replace(one, parent="") for one in read_genres(data / IPTC)]
    seconds = {"short": 0.0, "long": 0.0}
    # The networks are loaded beforehand: that is paid once, however long the list.
    networks, runtime = get_model().recipe.setup.networks, Runtime()
    captions = runtime.captions(networks.images)
    runtime.sentences(networks.sentences)
    for start in range(rounds):
        for wording, limit in (("short", len(every)), ("long", 0)):
            with (
                tempfile.TemporaryDirectory() as empty,
                mock.patch.object(Cache, "of_phrases", return_value=Cache(Path(empty))),
                mock.patch.object(Runtime, "captions", return_value=captions),
                mock.patch.object(description, "_LONG_LIST", limit),
            ):
                before = time.process_time()
                get_model(genres=every[start :: len(every) // terms][:terms], cache=empty)
                seconds[wording] += time.process_time() - before
    short, long = (1000 * total / terms / rounds for total in seconds.values())
    print(f"1,000 terms: {short:.0f} CPU s as a short list, {long:.0f} as a long one")
    print(f"{short / long:.2f} times as quick")


def main() -> None:
    parts = {part.__name__: part for part in (notes, vague, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given.data)


if __name__ == "__main__":
    main()
