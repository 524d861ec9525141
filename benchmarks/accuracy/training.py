"""What training makes of few labels, of unlabelled videos and of wrong labels."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import vidgenre
from benchmarks.arguments import Draws, Manifest, Manifests
from benchmarks.data_sets import genres_of, prepared
from vidgenre import Model
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import mean_average_precision, top_is_right
from vidgenre.model import fit
from vidgenre.model.training_set import TrainingSet
from vidgenre.model.unlabelled import remembering

COUNTS = (0, 1, 2, 4, 8, 16)
FLIPPED, LOOKED_AT = 0.1, 0.15


def learning_curve(manifests: Manifests, draws: Draws = 5, plot: Path | None = None) -> None:
    """For each fold, the examples are drawn from the other folds; a genre with too few gives all it
    has.
    """
    curves = {}
    for manifest in manifests:
        start, collection = prepared(manifest)
        rows = []
        for count in COUNTS:
            rows.append([pooled_map(start, collection, count, s) for s in range(draws)])
            print(
                f"{manifest.parent.name} {count:2} a genre: MAP {np.mean(rows[-1]):.3f} "
                f"({min(rows[-1]):.3f} to {max(rows[-1]):.3f})",
                flush=True,
            )
        curves[manifest.parent.name] = np.array(rows)
    if plot:
        plot_curves(curves, plot)


def pooled_map(start: Model, collection: TrainingSet, count: int, seed: int) -> float:
    random, scores = np.random.default_rng(seed), np.zeros(collection.labels.shape)
    for fold in np.unique(collection.folds):
        held, model = collection.folds == fold, start
        if count:
            pools = (np.flatnonzero(column & ~held) for column in collection.labels.T)
            drawn = collection.only(np.concatenate([random.permutation(p)[:count] for p in pools]))
            model = fit(start, drawn.features, drawn.targets())
        scores[held] = model.judge(collection.only(held).features).probabilities
    return mean_average_precision(collection.labels, scores)


def plot_curves(curves: dict[str, np.ndarray], path: Path) -> None:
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


def unlabelled(manifests: Manifests, labels: list[int] | None = None, draws: Draws = 5) -> None:
    """For each draw, some videos are labelled at random and all the others are given as unlabelled.
    Those others are then judged, as when a user trains on a collection and tags it.
    """
    for manifest in manifests:
        start, collection = prepared(manifest)
        for count in labels or (0, 40, 160):
            seeds = range(draws if count else 1)
            means = np.mean(
                [without_and_with(start, collection, count, seed) for seed in seeds], axis=0
            )
            print(
                f"{manifest.parent.name}, {count} labels: accuracy {means[0]:.3f} to "
                f"{means[2]:.3f}, MAP {means[1]:.3f} to {means[3]:.3f}",
                flush=True,
            )


def without_and_with(start: Model, collection: TrainingSet, count: int, seed: int) -> list[float]:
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


def wrong_labels(manifest: Manifest, draws: Draws = 3) -> None:
    """A tenth of the labels are flipped, and looked for among the first suspects."""
    true = read_examples(manifest)
    genres = genres_of(true)
    for seed in range(draws):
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
