"""How many videos must a person see, and do the audit and the threshold keep their word?

    python benchmarks/finishing.py looks MANIFEST... [--draws 5]
    python benchmarks/finishing.py precision MANIFEST... [--labels 200] [--late]
    python benchmarks/finishing.py audits MANIFEST... [--audits 140]

The manifest's labels are kept from the library, and play the person, who uses only the commands
`sync`, `suggest`, `audit`, `label`, `list` and `status`. Genres are known by name alone. Each draw
is a new library, which has its own random order.
"""

from __future__ import annotations

import argparse
import csv
import io
import json
import tempfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
from library_quality import genres_of, write_unlabelled

from vidgenre import Example
from vidgenre.cli import app
from vidgenre.inputs import read_examples

TARGET = 0.9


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


def looks(examples: Sequence[Example], given: argparse.Namespace) -> None:
    found = []
    for _ in range(given.draws):
        with starting(examples, "--learning" if given.learning else "--no-learning") as person:
            seen, curve = label_until_right(person)
            found.append(seen)
            now, accepted = person.status(), person.accepted()
        print(
            f"  seen {found[-1]:.1%}; then tagged {1 - now['review'] / now['videos']:.1%}, and of "
            f"the model's {share(accepted):.1%} right. "
            + " ".join(f"{n}:{right:.3f}" for n, right in curve),
            flush=True,
        )
    print(f"  seen before {TARGET:.0%} is right: {np.mean(found):.1%} on average")


def precision(examples: Sequence[Example], given: argparse.Namespace) -> None:
    found, aim = [], ("--precision", TARGET)
    for _ in range(given.draws):
        with starting(examples, *(() if given.late else aim)) as person:
            for _ in range(given.rounds):
                person.answer("suggest", given.labels // given.rounds)
                person.run("sync")
            person.run("sync", *aim)
            now, accepted = person.status(), person.accepted()
        found.append((len(accepted) / (now["videos"] - now["labelled"]), share(accepted)))
        told = "accepted {:.1%} of the rest, and of those right {:.1%}"
        print(f"  {now['random_labels']} random labels:", told.format(*found[-1]), flush=True)
    print("  on average:", told.format(*np.nanmean(found, 0)))


def audits(examples: Sequence[Example], given: argparse.Namespace) -> None:
    """Audit again and again. In turn, the person skips nothing, at random, or the hard rows."""
    held, widths, random = [], [], np.random.default_rng(0)
    while len(held) < given.audits:
        with starting(examples) as person:
            for _ in range(given.rounds):
                for turn in range(given.audits // given.rounds // given.draws + 1):
                    wrong = {id for id, is_right in person.accepted().items() if not is_right}
                    skips = [
                        None,
                        lambda _: random.random() < 0.1,
                        lambda id, wrong=wrong: id in wrong or zlib.crc32(id.encode()) % 20 == 0,
                    ][turn % 3]
                    with rewound(person):
                        person.answer("audit", int(random.integers(15, 60)), skips)
                        # An audit must either hold the truth or say that it no longer speaks.
                        if (audit := person.status()["audit"]) and audit["unseen"]:
                            truth = share(person.accepted())
                            held.append(audit["low"] - 1e-9 <= truth <= audit["high"] + 1e-9)
                            widths.append(audit["high"] - audit["low"])
                person.answer("audit", 15, skips)
                person.answer("suggest", 30)
                person.run("sync")
                if audit := person.status()["audit"]:
                    held.append(audit["low"] <= share(person.accepted()) <= audit["high"])
    print(f"  held the truth in {sum(held)} of {len(held)}; mean width {np.mean(widths):.2f}")


@contextmanager
def rewound(person: Person) -> Iterator[None]:
    """Put the library's file back afterwards, so that the next audit is a new one."""
    path = person.state / "labels.sqlite"
    before = path.read_bytes()
    yield
    path.write_bytes(before)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("work", choices=["looks", "precision", "audits"])
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--learning", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--labels", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=4, help="of labelling and retraining")
    parser.add_argument("--late", action="store_true", help="ask for the precision only at the end")
    parser.add_argument("--audits", type=int, default=140, help="on each set, at least")
    given = parser.parse_args()
    for manifest in given.manifests:
        examples = read_examples(manifest)
        print(f"{manifest}: {len(examples)} videos", flush=True)
        {"looks": looks, "precision": precision, "audits": audits}[given.work](examples, given)


if __name__ == "__main__":
    main()
