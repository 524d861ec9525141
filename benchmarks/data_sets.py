"""The public data sets, and reading and writing their manifests."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

from vidgenre import Example, Model, Options, Spec
from vidgenre.inputs import read_examples
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet

SETS = {
    "blip": "blip/manifest.csv",
    "msrvtt": "msrvtt/manifest.csv",
    "msrvtt-speech": "msrvtt/with-speech.csv",
    "thumbnails": "thumbnails/manifest.csv",
    "thumbnails-pictures": "thumbnails/pictures.csv",
    "games": "games/manifest.csv",
    "youtube": "youtube/manifest.csv",
    "films": "films/manifest.csv",
    "rutube": "rutube/manifest.csv",
    "sounds": "sounds/manifest.csv",
}
"""Each labelled set's manifest, within the folder DATA."""
SPOKEN_CLIPS = "clips/speech/manifest.csv"
IPTC_TOPICS = "vocabularies/iptc-media-topics.rdf"


def examples_of(data: Path, name: str) -> list[Example]:
    return list(read_examples(data / SETS[name]))


def genres_of(examples: Iterable[Example]) -> list[str]:
    return sorted({name for one in examples for name in one.genres})


def prepared(manifest: Path) -> tuple[Model, TrainingSet]:
    """Return the default recipe's untrained model, and the videos' features and labels."""
    return prepare_training(read_examples(manifest), Spec(), Options())


def write_manifest(path: Path, rows: Sequence[Mapping[str, object]]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def first_rows(manifest: Path, count: int, path: Path) -> Path:
    """Write the start of a manifest to `path`, with every other row's genre left out."""
    with manifest.open(newline="", encoding="utf-8") as whole:
        rows = list(islice(csv.DictReader(whole), count))
    return write_manifest(
        path, [row | {"genre": ""} if at % 2 else row for at, row in enumerate(rows)]
    )
