"""Flip a tenth of a manifest's labels, and count how many the list of suspects puts near its top.

python benchmarks/wrong_labels.py DATA/blip
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import vidgenre
from vidgenre.inputs import read_examples

FLIPPED, LOOKED_AT = 0.1, 0.15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    true = read_examples(arguments.set / "manifest.csv")
    genres = sorted({genre for example in true for genre in example.genres})
    for seed in range(arguments.draws):
        random, examples = np.random.default_rng(seed), list(true)
        rows = random.choice(len(true), round(FLIPPED * len(true)), replace=False)
        for row in rows:
            other = random.choice([genre for genre in genres if genre not in true[row].genres])
            examples[row] = replace(true[row], genres=(str(other),))
        top = vidgenre.evaluate(examples).suspects[: int(LOOKED_AT * len(true))]
        found = {suspect.id for suspect in top} & {true[row].video.id for row in rows}
        print(
            f"{seed}: {len(found)} of {len(rows)} flipped labels ({len(found) / len(rows):.0%})"
            f" are among the first {len(top)} suspects; by chance {LOOKED_AT:.0%}"
        )


if __name__ == "__main__":
    main()
