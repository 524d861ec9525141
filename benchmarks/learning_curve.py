"""MAP against the number of examples a genre, pooled over each manifest's own folds.

    python benchmarks/learning_curve.py DATA/blip DATA/msrvtt --plot curve.png

For each fold, the examples are drawn from the other folds; a genre with too few gives all it has.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from vidgenre import Model, Options, Spec
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.model import fit
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet

COUNTS = (0, 1, 2, 4, 8, 16)


def one_draw(start: Model, collection: TrainingSet, count: int, seed: int) -> float:
    random, scores = np.random.default_rng(seed), np.zeros(collection.labels.shape)
    for fold in np.unique(collection.folds):
        held, model = collection.folds == fold, start
        if count:
            pools = (np.flatnonzero(column & ~held) for column in collection.labels.T)
            drawn = collection.only(np.concatenate([random.permutation(p)[:count] for p in pools]))
            model = fit(start, drawn.features, drawn.targets())
        scores[held] = model.judge(collection.only(held).features).probabilities
    return mean_average_precision(collection.labels, scores)


def plot(curves: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(4 * len(curves), 3), layout="constrained")
    for place, (name, maps) in enumerate(curves.items(), 1):
        axes, steps = figure.add_subplot(1, len(curves), place), range(len(COUNTS))
        axes.fill_between(steps, maps.min(1), maps.max(1), alpha=0.2, label="range of draws")
        axes.plot(steps, maps.mean(1), marker="o", label="mean")
        axes.axhline(maps[0, 0], color="grey", linestyle=":", label="no labels")
        axes.set(title=name, xlabel="examples a genre", ylabel="MAP")
        axes.set_xticks(steps, map(str, COUNTS))
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[-1].legend(frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    curves = {}
    for folder in arguments.sets:
        start, collection = prepare_training(
            read_examples(folder / "manifest.csv"), Spec(), Options()
        )
        rows = []
        for count in COUNTS:
            rows.append([one_draw(start, collection, count, s) for s in range(arguments.draws)])
            print(
                f"{folder.name} {count:2} a genre: MAP {np.mean(rows[-1]):.3f} "
                f"({min(rows[-1]):.3f} to {max(rows[-1]):.3f})",
                flush=True,
            )
        curves[folder.name] = np.array(rows)
    if arguments.plot:
        plot(curves, arguments.plot)


if __name__ == "__main__":
    main()
