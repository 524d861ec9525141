"""A library's search, its discovery of missing genres, and what like videos add.

The manifests' labels are kept from the library, and only score it. Genres are known by name alone.
"""

from __future__ import annotations

import csv
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from typer import Argument, Option

from benchmarks.arguments import Manifest, Manifests
from benchmarks.data_sets import genres_of
from benchmarks.library.person import (
    write_unlabelled,
)
from vidgenre import Example, Library, Prediction, Video, tag
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision


@contextmanager
def library_of(examples: Sequence[Example]) -> Iterator[Library]:
    with tempfile.TemporaryDirectory() as folder:
        write_unlabelled(examples, manifest := Path(folder, "videos.csv"))
        with Library(manifest, Path(folder, "library")) as library:
            yield library


def search(
    table: Annotated[Path, Argument(help="CSV with the columns id and query.")],
    manifests: Manifests,
) -> None:
    with table.open(encoding="utf-8-sig") as file:
        queries = {row["id"]: row["query"] for row in csv.DictReader(file)}
    for manifest in manifests:
        with library_of(read_examples(manifest)) as library:
            library.sync()
            found = {id: [hit.id for hit in library.search(text)] for id, text in queries.items()}
        shares = {k: np.mean([id in ids[:k] for id, ids in found.items()]) for k in (1, 5, 10)}
        print(manifest, ", ".join(f"first {k}: {share:.1%}" for k, share in shares.items()))


def discover(
    manifest: Manifest,
    genres: Annotated[list[str] | None, Option(help="Leave out these in turn, not all.")] = None,
) -> None:
    examples = read_examples(manifest)
    truth, names = {one.video.id: one.genres for one in examples}, genres_of(examples)
    with library_of(examples) as library:
        for missing in genres or names:
            library.sync(genres=[name for name in names if name != missing])
            groups = library.discover(3)
            shares = [np.mean([missing in truth[id] for id in group.ids]) for group in groups]
            found = any(g.size >= 10 and s >= 0.6 for g, s in zip(groups, shares, strict=True))
            print(f"{missing}: {'found' if found else 'missed'}")
            for group, share in zip(groups, shares, strict=True):
                told = ", ".join(group.words[:4])
                print(f"  {group.size:>4} videos, {share:4.0%} of it: {group.genre.name} ({told})")


class Figures(NamedTuple):
    map: float
    accuracy: float
    accepted: float
    precision: float

    def __str__(self) -> str:
        return "MAP {:.3f}, right {:.1%}, accepted {:.1%}, of those right {:.1%}".format(*self)


def figures(
    records: Sequence[Prediction], examples: Sequence[Example], without: Collection[str] = ()
) -> Figures:
    """Score the answers, leaving out the videos with these ids."""
    truth, names = {one.video.id: one.genres for one in examples}, genres_of(examples)
    records = [one for one in records if one.id not in without and one.scores]
    labels = np.array([[genre in truth[one.id] for genre in names] for one in records])
    scores = np.array([[one.scores[genre] for genre in names] for one in records])
    sure = [{*one.genres} <= {*truth[one.id]} for one in records if one.decision == "accept"]
    return Figures(
        mean_average_precision(labels, scores),
        labels[np.arange(len(labels)), scores.argmax(1)].mean(),
        len(sure) / len(records),
        sum(sure) / len(sure) if sure else np.nan,
    )


def series(
    manifests: Manifests, labels: Annotated[int, Option(help="Of one genre, at most.")] = 50
) -> None:
    """Compare a library with `tag`: with no labels, with a fifth, and with the series shuffled.

    Then put all the videos under one uploader, and label those of one genre at a time.
    """
    gains, falls = [], []
    for manifest in manifests:
        examples = read_examples(manifest)
        print(f"{manifest}: {len(examples)} videos")
        with library_of(examples) as library:
            alone = tag(library.source, genres=genres_of(examples))
        gains.append(against_tag("as they are", examples, alone))
        # With shuffled series, each one mixes genres as the whole collection does.
        others = [examples[row].video for row in np.random.default_rng(1).permutation(len(alone))]
        against_tag("shuffled", in_series(examples, others), alone)
        one_uploader = [Video("any", uploader="one uploader")] * len(examples)
        falls += falls_by_genre(in_series(examples, one_uploader), labels)
    print(f"No labels, accuracy over tag: mean {np.mean(gains):+.3f}, least {min(gains):+.3f}")
    print(f"With one genre's labels, the others' accuracy falls by at most {max(falls):.3f}")


def in_series(examples: Sequence[Example], others: Sequence[Video]) -> list[Example]:
    """Give each video the uploader and the group of another."""
    return [
        replace(one, video=replace(one.video, uploader=other.uploader, group=other.group))
        for one, other in zip(examples, others, strict=True)
    ]


def against_tag(name: str, examples: Sequence[Example], alone: Sequence[Prediction]) -> float:
    """Print the figures with no labels and with a fifth. Return the gain in accuracy with none."""
    random = np.random.default_rng(0)
    fifth = {one.video.id: one.genres for one in examples if random.random() < 0.2}
    with library_of(examples) as library:
        library.sync(genres=genres_of(examples))
        before = library.list()
        library.label(fifth)
        after = library.list()
    print(f"  series {name}")
    for title, records, without in (
        ("tag", alone, {}),
        ("library", before, {}),
        ("four fifths, by tag", alone, fifth),
        ("  with the fifth labelled", after, fifth),
    ):
        print(f"    {title:<28}{figures(records, examples, without)}", flush=True)
    return figures(before, examples).accuracy - figures(alone, examples).accuracy


def falls_by_genre(examples: Sequence[Example], count: int) -> list[float]:
    """Label each of the commonest genres in turn; return how far the others' accuracy falls."""
    sizes, falls = Counter(name for one in examples for name in one.genres), []
    with library_of(examples) as library:
        library.sync(genres=genres_of(examples))
        unlabelled = library.list()
        for genre, _ in sizes.most_common(5):
            own = [one for one in examples if genre in one.genres][:count]
            labels = {one.video.id: one.genres for one in own}
            library.label(labels)
            before, after = (figures(r, examples, labels) for r in (unlabelled, library.list()))
            library.undo()
            print(f"  one uploader, {len(labels)} labels of {genre}")
            print(f"    {'the others, before':<28}{before}\n    {'after':<28}{after}", flush=True)
            falls.append(before.accuracy - after.accuracy)
    return falls
