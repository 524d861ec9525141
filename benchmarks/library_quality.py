"""Measure a library's search, its discovery of missing genres, and what series add.

    python benchmarks/library_quality.py search QUERIES.csv MANIFEST...
    python benchmarks/library_quality.py discover MANIFEST [--genres NAME...]
    python benchmarks/library_quality.py series MANIFEST...

The manifests' labels are kept from the library, and only score it. Genres are known by name alone.
"""

from __future__ import annotations

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidgenre import Example, Library
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.library.manifest_writing import as_manifest


@contextmanager
def library_of(examples: Sequence[Example]) -> Iterator[Library]:
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "videos.csv")
        write_unlabelled(manifest, examples)
        with Library(manifest, Path(folder, "library")) as library:
            yield library


def write_unlabelled(path: Path, examples: Sequence[Example]) -> None:
    path.write_bytes(as_manifest({one.video.id: Example(one.video) for one in examples}))


def genres_of(examples: Sequence[Example]) -> list[str]:
    return sorted({name for one in examples for name in one.genres})


def search(given: argparse.Namespace) -> None:
    with given.queries.open(encoding="utf-8-sig") as file:
        queries = {row["id"]: row["query"] for row in csv.DictReader(file)}
    for manifest in given.manifests:
        with library_of(read_examples(manifest)) as library:
            library.sync()
            found = {id: [hit.id for hit in library.search(text)] for id, text in queries.items()}
        shares = {k: np.mean([id in ids[:k] for id, ids in found.items()]) for k in (1, 5, 10)}
        print(manifest, ", ".join(f"first {k}: {share:.1%}" for k, share in shares.items()))


def discover(given: argparse.Namespace) -> None:
    examples = read_examples(given.manifest)
    truth, names = {one.video.id: one.genres for one in examples}, genres_of(examples)
    with library_of(examples) as library:
        for missing in given.genres or names:
            library.sync(genres=[name for name in names if name != missing])
            groups = library.discover(3)
            shares = [np.mean([missing in truth[id] for id in group.ids]) for group in groups]
            found = any(g.size >= 10 and s >= 0.6 for g, s in zip(groups, shares, strict=True))
            print(f"{missing}: {'found' if found else 'missed'}")
            for group, share in zip(groups, shares, strict=True):
                told = ", ".join(group.words[:4])
                print(f"  {group.size:>4} videos, {share:4.0%} of it: {group.genre.name} ({told})")


def series(given: argparse.Namespace) -> None:
    for manifest in given.manifests:
        examples = read_examples(manifest)
        sizes = Counter(one.video.uploader for one in examples)
        print(f"{manifest}: {len(examples)} videos of {len(sizes)} uploaders")
        random = np.random.default_rng(0)
        asked = random.random(len(examples)) < 0.2
        with library_of(examples) as library:
            library.sync(genres=genres_of(examples), series="none")
            print_figures("no series", library, examples)
            print_figures("  on the four fifths below", library, examples, ~asked)
            # With shuffled uploaders, each one mixes genres as the whole collection does.
            for name, order in {
                "as they are": None,
                "shuffled": random.permutation(len(asked)),
            }.items():
                if order is not None:
                    uploaders = [examples[row].video.uploader for row in order]
                    pairs = zip(examples, uploaders, strict=True)
                    mixed = [Example(replace(one.video, uploader=who)) for one, who in pairs]
                    write_unlabelled(library.source, mixed)
                library.sync(series="uploaders")
                print_figures(f"uploaders {name}", library, examples)
                library.label(
                    {examples[r].video.id: examples[r].genres for r in asked.nonzero()[0]}
                )
                print_figures("  with a fifth labelled", library, examples, ~asked)
                library.undo()


def print_figures(
    name: str, library: Library, examples: Sequence[Example], rows: np.ndarray | slice = slice(None)
) -> None:
    records, names = library.list(), genres_of(examples)
    labels = np.array([[genre in one.genres for genre in names] for one in examples])[rows]
    scores = np.array([[one.scores[genre] for genre in names] for one in records])[rows]
    accepted = np.array([one.decision == "accept" for one in records])[rows]
    right = labels[np.arange(len(labels)), scores.argmax(1)]
    print(
        f"  {name:<28}MAP {mean_average_precision(labels, scores):.3f}, right {right.mean():.1%}, "
        f"accepted {accepted.mean():.1%}, of those right {right[accepted].mean():.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(required=True)
    for work in (search, discover, series):
        command = commands.add_parser(work.__name__)
        command.set_defaults(work=work)
        if work is search:
            command.add_argument("queries", type=Path, help="CSV with the columns id and query")
        if work is discover:
            command.add_argument("manifest", type=Path)
            command.add_argument("--genres", nargs="+", help="leave out these in turn, not all")
        else:
            command.add_argument("manifests", type=Path, nargs="+")
    given = parser.parse_args()
    given.work(given)


if __name__ == "__main__":
    main()
