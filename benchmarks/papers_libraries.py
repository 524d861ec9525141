"""Time the papers' k-means and logistic regression against scikit-learn's, on one thread.

    python benchmarks/papers_libraries.py VIDEO... [--sample N] [--rounds N]

Both k-means start from the same words, on the videos' `dense8` descriptors, and make the same
number of passes. The logistic regression is the first fusion's at the papers' size, drawn toward
zero because scikit-learn's can be drawn nowhere else. Contenders take turns, and each figure is
the median CPU time.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from vidgenre.descriptors import CODEBOOK_WORDS, DescriptorSampler, describe_frame, kmeans
from vidgenre.learn.targets import Targets
from vidgenre.media import decode
from vidgenre.papers.fusions.logistic import fit_logistic
from vidgenre.papers.fusions.staged_fusion import StagedFusion
from vidgenre.records import FramePlan

CHANNEL, PASSES = "dense8-sift", 6
VIDEOS, GENRES, CHANNELS = 247, 26, 8


def compare(
    name: str, ours: Callable[[], object], theirs: Callable[[], object], rounds: int
) -> None:
    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        for own, contender in zip(times, (ours, theirs), strict=True):
            started = time.process_time()
            contender()
            own.append(time.process_time() - started)
    a, b = map(statistics.median, times)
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
        compare(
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
    compare(
        "logistic regression",
        lambda: [fit_logistic(x, targets, c, np.zeros((x.shape[1], GENRES))) for c in grid],
        lambda: [LogisticRegression(C=c).fit(x, rows % GENRES) for c in grid],
        5 * rounds,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("videos", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=40_000, help="descriptors for k-means")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    torch.set_num_threads(1)
    with threadpool_limits(1):
        time_kmeans(given.videos, given.sample, given.rounds)
        time_logistic(given.rounds)


if __name__ == "__main__":
    main()
