"""The papers' tables for both recipes by two protocols, beside their figures and the default's."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

from benchmarks.arguments import Manifest, some_of
from benchmarks.measuring import (
    show_table,
)
from benchmarks.papers.splits import Experiment, Table, random_splits, uploader_splits
from vidgenre import Options, Spec
from vidgenre.descriptors import FRAME_CHANNELS, SOUND_CHANNELS
from vidgenre.inputs import read_examples
from vidgenre.learn.metrics import Ranking, chance_map, mean_average_precision
from vidgenre.model.training import prepare_training
from vidgenre.model.training_set import TrainingSet

RECIPES = ("visapp2012", "mediaeval2011", "default")
DESCRIPTORS = (*FRAME_CHANNELS, *SOUND_CHANNELS)
DETECTED = tuple(f"detectors-{name}" for name in DESCRIPTORS)
COMBINED = {"visapp2012": ("low-level", "detectors"), "mediaeval2011": ("C-AV", "C-TV11")}
MOST_LOSS, RESAMPLES = 0.02, 1000
# Each paper's Tables 1 to 3, in the order of DESCRIPTORS and then combined.
PUBLISHED_FEATURES = {
    "visapp2012": (
        (0.170, 0.186, 0.138, 0.178, 0.149, 0.193, 0.175, 0.183, 0.254),
        (0.174, 0.178, 0.187, 0.201, 0.178, 0.194, 0.189, 0.167, 0.276),
    ),
    "mediaeval2011": (
        (0.133, 0.145, 0.078, 0.116, 0.100, 0.126, 0.158, 0.195, 0.226),
        (0.174, 0.178, 0.187, 0.201, 0.178, 0.194, 0.188, 0.167, 0.275),
    ),
}
_TEXT = {"transcript": 0.165, "metadata": 0.405}
_RUNS = {"RUN1": 0.165, "RUN3": 0.346, "RUN4": 0.322, "RUN5": 0.360}
PUBLISHED_RESULTS = {
    "visapp2012": {**_TEXT, "all content": 0.304, "all": 0.451},
    "mediaeval2011": {**_TEXT, "C-TEXT": 0.3, **_RUNS, "ALL without metadata": 0.3, "ALL": 0.448},
}
INPUTS_2012 = {
    "low-level": DESCRIPTORS,
    "detectors": DETECTED,
    "all content": ("low-level", "detectors", "transcript"),
    "all": ("low-level", "detectors", "transcript", "metadata"),
}


@dataclass(frozen=True)
class Results:
    """One protocol's test sets: each has its videos' rows in the collection, and their scores."""

    collection: TrainingSet
    tests: Sequence[tuple[np.ndarray, Table]]

    @classmethod
    def of(
        cls, collection: TrainingSet, splits: Sequence[np.ndarray], tables: list[Table], pool: bool
    ) -> Results:
        rows = [np.flatnonzero(test) for test in splits]
        if pool:
            rows = [np.concatenate(rows)]
            tables = [{name: np.concatenate([own[name] for own in tables]) for name in tables[0]}]
        return cls(collection, list(zip(rows, tables, strict=True)))

    def map(self, name: str) -> float:
        """Return NaN for a channel that did not run."""
        labels = self.collection.labels
        if name == "chance":
            return np.mean([chance_map(labels[rows]) for rows, _ in self.tests])
        if name not in self.tests[0][1]:
            return np.nan
        return np.mean([mean_average_precision(labels[rows], t[name]) for rows, t in self.tests])

    def gain_interval(self, before: str, after: str) -> np.ndarray:
        """Return the 95% interval of a difference in MAP, resampling uploaders."""
        groups, random = self.collection.groups, np.random.default_rng(0)
        pairs = [
            (rows, *(Ranking(labels, np.nan_to_num(t[n][:, g], nan=-1e9)) for n in (before, after)))
            for rows, t in self.tests
            for g, labels in enumerate(self.collection.labels[rows].T)
        ]
        gains, count = [], groups.max() + 1
        for _ in range(RESAMPLES):
            times = np.bincount(random.integers(count, size=count), minlength=count)[groups]
            each = [
                b.average_precision(times[r]) - a.average_precision(times[r]) for r, a, b in pairs
            ]
            gains.append(np.nanmean(each))
        return np.percentile(gains, [2.5, 97.5])


def by_protocol(
    experiment: Experiment, splits: int, concepts: int | None = None
) -> dict[str, Results]:
    collection, found = experiment.collection, {}
    protocols = {"known": random_splits(collection, splits), "new": uploader_splits(collection)}
    for protocol, tests in protocols.items():
        if experiment.start.recipe.name in COMBINED:
            tables = [experiment.fused(test, concepts) for test in tests]
        else:
            tables = [experiment.whole(test) for test in tests]
        found[protocol] = Results.of(collection, tests, tables, pool=protocol == "new")
    return found


def show_paper(recipe: str, found: dict[str, Results]) -> None:
    pairs = [*zip(DESCRIPTORS, DETECTED, strict=True), COMBINED[recipe]]
    columns = [f"{who}, {how}" for who in (*found, "paper") for how in ("direct", "detectors")]
    published = zip(*PUBLISHED_FEATURES[recipe], strict=True)
    show_table(
        (recipe, *columns),
        [
            (label, *(own.map(name) for own in found.values() for name in pair), *theirs)
            for label, pair, theirs in zip(
                (*DESCRIPTORS, "combined"), pairs, published, strict=True
            )
        ],
    )
    results = PUBLISHED_RESULTS[recipe] | {"chance": 0.046}
    rows = [(n, *(own.map(n) for own in found.values()), theirs) for n, theirs in results.items()]
    show_table((recipe, *found, "paper"), rows)
    direct, detected = COMBINED[recipe]
    for protocol, own in found.items():
        low, high = own.gain_interval(direct, detected)
        gain = own.map(detected) - own.map(direct)
        print(f"Detectors less low-level, {protocol}: {gain:+.3f} ({low:+.3f} to {high:+.3f})")


def fusion_loses_nothing(found: dict[str, Results]) -> bool:
    gains = {
        name: [
            own.map(name) - np.nanmax([own.map(one) for one in inputs]) for own in found.values()
        ]
        for name, inputs in INPUTS_2012.items()
    }
    show_table(("Gain over the best input", *found), [(name, *own) for name, own in gains.items()])
    return np.nanmin(list(gains.values())) >= -MOST_LOSS


def show_growth(experiment: Experiment, splits: int, counts: Sequence[int]) -> None:
    total = min(len(bank.concepts) for bank in experiment.start.recipe.fitted.banks.values())
    rows = []
    for count in (*(count for count in counts if count < total), None):
        found = by_protocol(experiment, splits, count)
        rows.append((count or f"all {total}", *(own.map("detectors") for own in found.values())))
    show_table(("Concepts", *found), rows)


def tables(
    manifest: Manifest,
    detectors: Annotated[Path, Option()],
    keep: Annotated[Path | None, Option(help="A folder to keep the channels' scores in.")] = None,
    recipes: Annotated[list[str] | None, some_of(RECIPES)] = None,
    use: Annotated[str | None, Option(help="As for `vidgenre evaluate`.")] = None,
    splits: Annotated[int, Option(help="How many random splits.")] = 5,
    concepts: Annotated[list[int] | None, Option(help="By default 5, 15, 50 and 150.")] = None,
) -> None:
    """ "Known" is the papers' protocol: 247 random training videos, so that most test videos are by
    uploaders that training saw. Its MAP is the mean over five splits. "New" is that of `vidgenre
    evaluate`: five folds that keep each uploader together, with the MAP of their pooled scores.

    Each channel is fitted once a split, and serves every fusion. With `--keep` a stopped run
    resumes; empty that folder after changing a channel's code. The exit status is 1 if a
    combination of the 2012 recipe is more than 0.02 below its best input.
    """
    met = True
    examples = read_examples(manifest)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for recipe in recipes or RECIPES:
            bank = detectors if recipe in COMBINED else None
            spec = Spec(recipe=recipe, use=use, detectors=bank)
            experiment = Experiment(*prepare_training(examples, spec, Options()), folder)
            found = by_protocol(experiment, splits)
            if recipe in COMBINED:
                show_paper(recipe, found)
            else:
                names = found["new"].tests[0][1]
                show_table(
                    (recipe, *found), [(n, *(o.map(n) for o in found.values())) for n in names]
                )
            if recipe == "visapp2012":
                met = fusion_loses_nothing(found)
                show_growth(experiment, splits, concepts or (5, 15, 50, 150))
    sys.exit(not met)
