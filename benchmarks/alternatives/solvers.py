"""Our SVM, k-means and logistic regression against scikit-learn's."""

from __future__ import annotations

import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated
from unittest.mock import patch

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from typer import Option

from benchmarks.arguments import Manifests, Rounds
from benchmarks.data_sets import prepared
from benchmarks.measuring import (
    in_turns,
    processor,
)
from vidgenre.descriptors import CODEBOOK_WORDS, DescriptorSampler, describe_frame, kmeans
from vidgenre.learn.metrics import mean_average_precision
from vidgenre.learn.svm import Linear, Matrix, fit_svms
from vidgenre.learn.targets import Targets
from vidgenre.media import decode
from vidgenre.model import fit
from vidgenre.papers.fusions.logistic import fit_logistic
from vidgenre.papers.fusions.staged_fusion import StagedFusion
from vidgenre.records import FramePlan

CHANNEL, PASSES = "dense8-sift", 6
VIDEOS, GENRES, CHANNELS = 247, 26, 8


def with_liblinear(x: Matrix, signs: np.ndarray, costs: np.ndarray, _: Linear | None) -> Linear:
    """Solve the same problems, a column at a time, to a like tolerance."""
    weights, bias = np.zeros((x.shape[1], signs.shape[1]), "f4"), np.zeros(signs.shape[1], "f4")
    for column in np.flatnonzero(costs.any(0)):
        rows = np.flatnonzero(costs[:, column])
        svm = LinearSVC(dual=True, tol=0.1).fit(x[rows], signs[rows, column], costs[rows, column])
        weights[:, column], bias[column] = svm.coef_[0], svm.intercept_[0]
    return Linear(weights, bias)


def svm(manifests: Manifests, rounds: Rounds = 2) -> None:
    print(processor())
    for manifest in manifests:
        start, collection = prepared(manifest)
        held = collection.folds == collection.folds[0]
        rest, test = collection.only(~held), collection.only(held)
        times_s: dict[str, list[float]] = {"ours": [], "scikit-learn": []}
        maps = {}
        for _ in range(rounds):
            for name, solver in zip(times_s, (fit_svms, with_liblinear), strict=True):
                with patch("vidgenre.learn.svm_search.fit_svms", solver):
                    started_s = time.process_time()
                    model = fit(start, rest.features, rest.targets())
                    times_s[name].append(time.process_time() - started_s)
                chances = model.judge(test.features).probabilities
                maps[name] = mean_average_precision(test.labels, chances)
        ours, theirs = map(min, times_s.values())
        each = (
            f"{name} {min(own):.2f} CPU s, MAP {maps[name]:.3f}" for name, own in times_s.items()
        )
        print(
            f"{manifest.parent.name}: {'; '.join(each)}; {theirs / ours:.1f} times as fast",
            flush=True,
        )


def papers_solvers(
    videos: list[Path],
    sample: Annotated[int, Option(help="Descriptors for k-means.")] = 40_000,
    rounds: Rounds = 3,
) -> None:
    """Both k-means start from the same words, on the videos' `dense8` descriptors, and make the
    same number of passes. The logistic regression is the first fusion's at the papers' size,
    drawn toward zero because scikit-learn's can be drawn nowhere else. Contenders take turns,
    and each figure is the median CPU time.
    """
    torch.set_num_threads(1)
    with threadpool_limits(1):
        time_kmeans(videos, sample, rounds)
        time_logistic(rounds)


def race(name: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> None:
    a, b = in_turns({"ours": ours, "theirs": theirs}, rounds, time.process_time).values()
    print(f"{name}: ours {a:.3f} s, scikit-learn {b:.3f} s, which is {b / a:.2f} times as long")


def time_kmeans(videos: list[Path], sample: int, rounds: int) -> None:
    sampler = DescriptorSampler(sample)
    for video in videos:
        for frame in decode(video, FramePlan(60, 320), None).frames:
            sampler.add(describe_frame(frame, [CHANNEL])[CHANNEL])
    points = np.unique(sampler.sample(), axis=0)
    points -= points.mean(0)
    start = points[np.random.default_rng(0).choice(len(points), CODEBOOK_WORDS, replace=False)]
    # scikit-learn ends with a further pass, which assigns the points.
    theirs = KMeans(CODEBOOK_WORDS, init=start, max_iter=PASSES - 1, tol=0)
    with patch.multiple(kmeans, MAX_ROUNDS=PASSES, MIN_GAIN=-1):
        race(
            f"k-means of {len(points)} descriptors",
            lambda: kmeans.kmeans(points, np.ones(len(points)), CODEBOOK_WORDS, 0, "cpu"),
            lambda: theirs.fit(points),
            rounds,
        )


def time_logistic(rounds: int) -> None:
    random, rows, grid = np.random.default_rng(0), np.arange(VIDEOS), StagedFusion().c
    targets = Targets.of(np.eye(GENRES, dtype=bool)[rows % GENRES], rows, rows, False)
    shared = targets.labels + random.normal(size=(VIDEOS, GENRES))
    x = np.hstack([shared + random.normal(size=shared.shape) for _ in range(CHANNELS)]) / 2**0.5
    race(
        "logistic regression",
        lambda: [fit_logistic(x, targets, c, np.zeros((x.shape[1], GENRES))) for c in grid],
        lambda: [LogisticRegression(C=c).fit(x, rows % GENRES) for c in grid],
        5 * rounds,
    )
