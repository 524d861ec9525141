"""What unlabelled videos add to a few labels, or to none.

    python benchmarks/unlabelled.py DATA/msrvtt/manifest.csv DATA/youtube/manifest.csv

For each draw, some videos are labelled at random and all the others are given as unlabelled. Those
others are then judged, as when a user trains on a collection and tags it.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np

from vidgenre import Model, Options, Spec
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision, top_is_right
from vidgenre.model import fit
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet
from vidgenre.model.unlabelled import remembering


def one_draw(start: Model, collection: TrainingSet, count: int, seed: int) -> list[float]:
    """Return the accuracy and MAP with the labels alone, and then with the rest too."""
    order = np.random.default_rng(seed).permutation(len(collection.videos))
    drawn, rest = collection.only(order[:count]), collection.only(order[count:])
    figures = []
    for model in (start, remembering(start, rest.features)):
        fitted = fit(model, drawn.features, drawn.targets()) if count else model
        chances = fitted.judge(rest.features).probabilities
        figures.append(float(top_is_right(rest.labels, chances).mean()))
        figures.append(mean_average_precision(rest.labels, chances))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifests", nargs="+", type=Path)
    parser.add_argument("--labels", nargs="+", type=int, default=[0, 40, 160])
    parser.add_argument("--draws", type=int, default=5)
    given = parser.parse_args()
    for manifest in given.manifests:
        start, collection = prepare_training(read_examples(manifest), Spec(), Options())
        for count in given.labels:
            seeds = range(given.draws if count else 1)
            means = np.mean([one_draw(start, collection, count, seed) for seed in seeds], axis=0)
            print(
                f"{manifest.parent.name}, {count} labels: accuracy {means[0]:.3f} to "
                f"{means[2]:.3f}, MAP {means[1]:.3f} to {means[3]:.3f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
