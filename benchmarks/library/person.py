"""A library that is kept from a manifest's labels, and a person who knows them.

The person uses only the commands `sync`, `suggest`, `audit`, `label`, `list` and `status`. Genres
are known by name alone. Each new library has its own random order.
"""

from __future__ import annotations

import csv
import io
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data_sets import genres_of, write_manifest
from vidgenre import Example, Video
from vidgenre.cli import app

TARGET = 0.9


def write_unlabelled(examples: Sequence[Example], manifest: Path) -> None:
    write_manifest(manifest, [unlabelled_row(one.video) for one in examples])


def unlabelled_row(video: Video) -> dict[str, object]:
    plain = ("id", "title", "description", "transcript", "uploader", "group", "start_s", "end_s")
    return {name: getattr(video, name) for name in plain} | {
        "video": video.path,
        "tags": "".join(f"{one}|" for one in video.tags),
        "metadata": video.metadata[0] if len(video.metadata) == 1 else None,
    }


class Person:
    """Knows every video's genres, and has a new library of them."""

    def __init__(self, examples: Sequence[Example], folder: Path) -> None:
        self.truth = {one.video.id: set(one.genres) for one in examples}
        self._folder, self._manifest = folder, folder / "videos.csv"
        self.state = folder / "library"
        write_unlabelled(examples, self._manifest)
        self.genres = folder / "genres.txt"
        self.genres.write_text("\n".join(genres_of(examples)), "utf-8")

    def run(self, command: str, *arguments: object) -> str:
        """Run a command in this process, which spares the start-up, and return its output."""
        words = command, self._manifest, *arguments, "--state", self.state
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
            app(list(map(str, words)), standalone_mode=False)
        return output.getvalue()

    def answer(self, command: str, count: int, skips: Callable[[str], bool] | None = None) -> None:
        """Fill in the table of `suggest` or `audit`, and give it back."""
        options = ["--library"] if command == "suggest" else []
        rows = list(csv.DictReader(io.StringIO(self.run(command, *options, "--count", count))))
        column, guess = ("genre", "guess") if command == "suggest" else ("genres", "suggested")
        for row in rows:
            # An id that a spreadsheet would run as a formula has an apostrophe before it.
            truth = self.truth[id := row["id"].removeprefix("'")]
            if not (skips and skips(id)):
                row[column] = "ok" if set(row[guess].split("|")) == truth else "|".join(truth)
        with (table := self._folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        self.run("label", table)

    def right(self, *filters: str) -> dict[str, bool]:
        """Tell for each listed video whether its genres are right."""
        lines = self.run("list", "--format", "jsonl", *filters).splitlines()
        return {
            one["id"]: set() < set(one["genres"]) <= self.truth[one["id"]]
            for one in map(json.loads, lines)
        }

    def accepted(self) -> dict[str, bool]:
        by_people = self.right("--by", "person")
        return {
            id: r for id, r in self.right("--decision", "accept").items() if id not in by_people
        }

    def status(self) -> Any:
        return json.loads(self.run("status", "--format", "json"))


@contextmanager
def starting(examples: Sequence[Example], *options: object) -> Iterator[Person]:
    with tempfile.TemporaryDirectory() as folder:
        person = Person(examples, Path(folder))
        person.run("sync", "--genres", person.genres, *options)
        yield person


def share(right: dict[str, bool]) -> float:
    return sum(right.values()) / len(right) if right else np.nan


def label_until_right(person: Person) -> tuple[float, list[tuple[int, float]]]:
    """Label in rounds until 90% of the collection is right.

    Returns:
        The share that was seen, with the last round interpolated, and the share right by looks.
    """
    curve, videos = [(0, share(person.right()))], len(person.truth)
    while curve[-1][1] < TARGET:
        # A round is a third of what was seen before, from 2% to 6% of the collection.
        count = round(np.clip(curve[-1][0] / 3, videos * 0.02, videos * 0.06))
        person.answer("suggest", count)
        person.run("sync")
        curve.append((curve[-1][0] + count, share(person.right())))
    seen, right = zip(*curve[-2:], strict=True)
    return float(np.interp(TARGET, right, seen)) / videos, curve
