"""How many videos a person must see, and whether the audit and the threshold keep their word."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.arguments import Draws, Manifests
from benchmarks.library.person import (
    TARGET,
    Person,
    label_until_right,
    share,
    starting,
)
from vidgenre import Example
from vidgenre.inputs import read_examples

LabellingRounds = Annotated[int, Option(help="Rounds of labelling and retraining.")]


def looks(manifests: Manifests, draws: Draws = 5, learning: bool = True) -> None:
    for examples in each_set(manifests):
        count_looks(examples, draws, learning)


def precision(
    manifests: Manifests,
    draws: Draws = 5,
    labels: int = 200,
    rounds: LabellingRounds = 4,
    late: Annotated[bool, Option(help="Ask for the precision only at the end.")] = False,
) -> None:
    for examples in each_set(manifests):
        check_precision(examples, draws, labels, rounds, late)


def audits(
    manifests: Manifests,
    draws: Draws = 5,
    rounds: LabellingRounds = 4,
    audits: Annotated[int, Option(help="On each set, at least.")] = 140,
) -> None:
    for examples in each_set(manifests):
        check_audits(examples, draws, rounds, audits)


def each_set(manifests: Sequence[Path]) -> Iterator[Sequence[Example]]:
    for manifest in manifests:
        examples = read_examples(manifest)
        print(f"{manifest}: {len(examples)} videos", flush=True)
        yield examples


def count_looks(examples: Sequence[Example], draws: int, learning: bool) -> None:
    found = []
    for _ in range(draws):
        with starting(examples, "--learning" if learning else "--no-learning") as person:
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


def check_precision(
    examples: Sequence[Example], draws: int, labels: int, rounds: int, late: bool
) -> None:
    found, aim = [], ("--precision", TARGET)
    for _ in range(draws):
        with starting(examples, *(() if late else aim)) as person:
            for _ in range(rounds):
                person.answer("suggest", labels // rounds)
                person.run("sync")
            person.run("sync", *aim)
            now, accepted = person.status(), person.accepted()
        found.append((len(accepted) / (now["videos"] - now["labelled"]), share(accepted)))
        told = "accepted {:.1%} of the rest, and of those right {:.1%}"
        print(f"  {now['random_labels']} random labels:", told.format(*found[-1]), flush=True)
    print("  on average:", told.format(*np.nanmean(found, 0)))


def check_audits(examples: Sequence[Example], draws: int, rounds: int, audits: int) -> None:
    """Audit again and again. In turn, the person skips nothing, at random, or the hard rows."""
    held, widths, random = [], [], np.random.default_rng(0)
    while len(held) < audits:
        with starting(examples) as person:
            for _ in range(rounds):
                for turn in range(audits // rounds // draws + 1):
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
