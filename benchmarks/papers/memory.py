"""The peak memory of the papers' recipes, in extraction and in training."""

from __future__ import annotations

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from typer import Argument, Option

from benchmarks.measuring import (
    VIDGENRE,
    Command,
    calling,
    measure,
)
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


def memory(
    videos: Annotated[Path, Argument(help="Videos with sound: a folder or a manifest.")],
    only: Literal["extraction", "training"] | None = None,
    cache: Annotated[Path | None, Option(help="Keep the features here; it must lack them.")] = None,
    c: Annotated[list[float] | None, Option("--c", help="The grid of C.")] = None,
) -> None:
    """Extraction is `vidgenre extract VIDEOS --recipe visapp2012` from an empty cache, with its
    decoders. Training fits both recipes to generated features of the papers' size: 247 videos of
    100 frames and segments, 26 genres, eight channels and 345 detectors on each. Memory does not
    depend on the grid of C, so one value is tried unless `--c` lists more. The exit status is 1
    if a limit is passed.
    """
    met = []
    if only != "training":
        with tempfile.TemporaryDirectory() as empty:
            options = ("--recipe", "visapp2012", "--cache", cache or empty)
            command: Command = (*VIDGENRE, "extract", videos, *options)
            met.append(report("extraction", command, EXTRACTION_LIMIT_GB))
    if only != "extraction":
        for name in ("visapp2012", "mediaeval2011"):
            command = calling(train, name, tuple(c or [1.0]))
            met.append(report(f"training {name}", command, TRAINING_LIMIT_GB))
        copies_gb = len(SIZES) * (FOLDS - 1) * sum(SIZES) * PARTS * CODEBOOK_WORDS * 4 / 1e9
        print(f"One channel's frames, copied for each genre and fold, would be {copies_gb:.0f} GB.")
    sys.exit(not all(met))
