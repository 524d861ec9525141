"""Measure the peak memory of the papers' recipes, in extraction and in training.

    python benchmarks/papers_memory.py INPUT [--only extraction|training] [--cache DIR] [--c ...]

Extraction is `vidgenre extract INPUT --recipe visapp2012` from an empty cache, with its decoders.
Training fits both recipes to generated features of the papers' size: 247 videos of 100 frames and
segments, 26 genres, eight channels and 345 detectors on each. Memory does not depend on the grid of
C, so one value is tried unless `--c` lists more. The exit status is 1 if a limit is passed.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import VIDGENRE, Command, measure

from vidgenre.descriptors import CODEBOOK_WORDS
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.learn.folds import FOLDS
from vidgenre.learn.svm_search import SvmSettings
from vidgenre.learn.targets import Targets
from vidgenre.model import describe, fit
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime
from vidgenre.papers.extractors.detection import Detection
from vidgenre.papers.extractors.local_words import LocalWords
from vidgenre.records import Genre

# The training videos of each genre, from Table 1 of the 2012 paper.
SIZES = (4, 1, 7, 11, 6, 2, 40, 3, 19, 4, 4, 7, 6, 6, 2, 5, 45, 16, 2, 7, 27, 1, 5, 4, 10, 3)
PARTS, CONCEPTS, FACTORS = 100, 345, 64
EXTRACTION_LIMIT_GB, TRAINING_LIMIT_GB = 2, 8


def generated(extractor: Extractor, factors: np.ndarray, axes: np.ndarray) -> Features:
    """Return nearly flat histograms, or responses, that follow factors (parts, factors)."""
    if isinstance(extractor, Detection):
        return Features({"responses": factors @ axes[:, :CONCEPTS]})
    if isinstance(extractor, LocalWords):
        return Features({"histograms": np.exp(factors @ axes).astype(np.float16)})
    return Features({"histograms": np.exp(factors.mean(0, keepdims=True) @ axes)})


def train(name: str, grid: tuple[float, ...]) -> None:
    whole = read_recipe(name)
    recipe = whole.only(whole.chosen("frames,sound"))
    recipe = replace(recipe, setup=replace(recipe.setup, svm=SvmSettings(grid)))
    random, genres = np.random.default_rng(0), np.repeat(np.arange(len(SIZES)), SIZES)
    axes = random.standard_normal((FACTORS, CODEBOOK_WORDS), np.float32) / 10
    axes /= np.arange(1, FACTORS + 1, dtype=np.float32)[:, None]
    looks, videos = random.normal(size=(len(SIZES), FACTORS)), []
    for genre in genres:
        own = looks[genre] + random.normal(size=FACTORS) + random.normal(size=(PARTS, FACTORS))
        videos.append({e: generated(e, own.astype("f4"), axes) for e in recipe.extractors.values()})
    labels, rows = np.eye(len(SIZES), dtype=bool)[genres], np.arange(len(genres))
    start = describe([Genre(f"genre {i}") for i in range(len(SIZES))], recipe, Runtime("cpu"))
    fit(start, videos, Targets.of(labels, rows, rows, multi_label=False))


def report(name: str, command: Command, limit_gb: float) -> bool:
    cost = measure(command)
    peak_gb = cost.peak_mb / 1000
    print(
        f"{name:<24}{peak_gb:5.2f} GB, {peak_gb / limit_gb:.2f} of the limit of {limit_gb} GB; "
        f"{cost.cpu_s:.0f} s of CPU time",
        flush=True,
    )
    return peak_gb < limit_gb


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("input", type=Path, help="videos with sound: a folder or a manifest")
    parser.add_argument("--only", choices=("extraction", "training"))
    parser.add_argument("--cache", type=Path, help="keep the features here; it must lack them")
    parser.add_argument("--c", type=float, nargs="+", default=[1.0], help="the grid of C")
    parser.add_argument("--fit", help=argparse.SUPPRESS)
    given, met = parser.parse_args(), []
    if given.fit:
        train(given.fit, tuple(given.c))
        return 0
    if given.only != "training":
        with tempfile.TemporaryDirectory() as empty:
            options = ("--recipe", "visapp2012", "--cache", given.cache or empty)
            command: Command = (*VIDGENRE, "extract", given.input, *options)
            met.append(report("extraction", command, EXTRACTION_LIMIT_GB))
    if given.only != "extraction":
        for name in ("visapp2012", "mediaeval2011"):
            command = (sys.executable, *sys.argv, "--fit", name)
            met.append(report(f"training {name}", command, TRAINING_LIMIT_GB))
        copies_gb = len(SIZES) * (FOLDS - 1) * sum(SIZES) * PARTS * CODEBOOK_WORDS * 4 / 1e9
        print(f"One channel's frames, copied for each genre and fold, would be {copies_gb:.0f} GB.")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
