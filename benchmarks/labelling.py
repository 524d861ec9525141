"""Does advice on what to label beat labelling at random?

    python benchmarks/labelling.py MANIFEST [--cache DIR] [--seeds 10] [--budgets 40,80,160]

Each seed holds out one grouped fold and hides a fifth of the rest, so that no two runs see the
same pool. Every strategy labels the pool in rounds, from no label at all; after each round the
product's own `fit` is scored on the held-out fold. Differences from random are paired by seed.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from vidgenre import Spec
from vidgenre.advice import survey, worth_labelling
from vidgenre.extraction import Options
from vidgenre.inputs import read_examples
from vidgenre.learn import metrics
from vidgenre.learn.folds import grouped_folds
from vidgenre.learn.selection import covering
from vidgenre.model import Model, fit
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet


@dataclass(frozen=True)
class Round:
    """What a strategy may see; it answers with `count` positions in `waiting`."""

    model: Model
    waiting: TrainingSet
    done: TrainingSet
    count: int
    random: np.random.Generator

    def survey(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the waiting videos' vectors, the labelled ones', and the former's chances."""
        vectors, chances = survey(self.model, self.waiting.features + self.done.features)
        own = len(self.waiting.videos)
        return vectors[:own], vectors[own:], chances[:own]


def margins(probabilities: np.ndarray) -> np.ndarray:
    """Return how far each video's top genre leads its second."""
    return np.ptp(np.sort(probabilities, axis=1)[:, -2:], axis=1)


def at_random(now: Round) -> list[int]:
    return now.random.permutation(len(now.waiting.videos))[: now.count].tolist()


def by_margin(now: Round) -> list[int]:
    return np.argsort(margins(now.survey()[2]))[: now.count].tolist()


def by_diversity(now: Round) -> list[int]:
    """What `suggest` does."""
    return worth_labelling(now.model, now.waiting.features, now.done.features, now.count)


def by_diversity_and_margin(now: Round) -> list[int]:
    vectors, known, chances = now.survey()
    return covering(vectors, known, 1 - margins(chances), now.count)


def by_margin_then_diversity(now: Round) -> list[int]:
    """Cover the least sure videos, three for each pick."""
    vectors, known, chances = now.survey()
    rows = np.argsort(margins(chances))[: 3 * now.count]
    return rows[covering(vectors[rows], known, np.ones(len(rows)), now.count)].tolist()


def by_predicted_genre(now: Round) -> list[int]:
    """Take turns among the predicted genres, at random within each."""
    top = now.survey()[2].argmax(1)
    order, turns = now.random.permutation(len(top)), np.zeros(len(top))
    for genre in np.unique(top):
        own = order[top[order] == genre]
        turns[own] = np.arange(len(own))
    return order[np.argsort(turns[order], kind="stable")][: now.count].tolist()


Strategy = Callable[[Round], list[int]]
STRATEGIES: dict[str, Strategy] = {
    "random": at_random,
    "margin": by_margin,
    "diversity": by_diversity,
    "diversity+margin": by_diversity_and_margin,
    "margin>diversity": by_margin_then_diversity,
    "genres": by_predicted_genre,
}


def curve(
    strategy: Strategy, start: Model, every: TrainingSet, budgets: list[int], seed: int
) -> np.ndarray:
    """Return held-out MAP and accuracy after each round, (budgets, 2)."""
    random, folds = np.random.default_rng(seed), grouped_folds(every.labels, every.groups)
    held = folds == np.unique(folds)[seed % len(np.unique(folds))]
    test, waiting = every.only(held), random.permutation(np.flatnonzero(~held))
    waiting = waiting[: len(waiting) * 4 // 5]
    model, done, figures = start, waiting[:0], []
    for budget in budgets:
        now = Round(model, every.only(waiting), every.only(done), budget - len(done), random)
        picked = strategy(now)
        done, waiting = np.append(done, waiting[picked]), np.delete(waiting, picked)
        taught = every.only(done)
        model = fit(start, taught.features, taught.targets())
        chances = model.judge(test.features).probabilities
        accuracy = metrics.top_is_right(test.labels, chances).mean()
        figures.append((metrics.mean_average_precision(test.labels, chances), accuracy))
    return np.array(figures)


def paired(differences: np.ndarray) -> str:
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return f"{differences.mean():+.3f} ± {error:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--budgets", default="40,80,160")
    parser.add_argument("--strategies", default=",".join(list(STRATEGIES)[1:]))
    given = parser.parse_args()
    budgets = [int(budget) for budget in given.budgets.split(",")]
    start, every = prepare_training(
        read_examples(given.manifest), Spec(), Options(cache=given.cache)
    )

    def curves(name: str) -> np.ndarray:
        seeds = range(max(given.seeds, 2))
        return np.array([curve(STRATEGIES[name], start, every, budgets, seed) for seed in seeds])

    def show(name: str, cells: list[str]) -> None:
        print(f"{name:18}" + "".join(f"{cell:>17}" for cell in cells), flush=True)

    def columns(runs: np.ndarray) -> list[np.ndarray]:
        return [*runs[:, :, 0].T, *runs.mean(1).T]

    show("", [*(f"MAP at {budget}" for budget in budgets), "mean MAP", "mean accuracy"])
    baseline = curves("random")
    show("random", [f"{column.mean():.3f}" for column in columns(baseline)])
    for name in given.strategies.split(","):
        show(name, [paired(column) for column in columns(curves(name) - baseline)])


if __name__ == "__main__":
    main()
