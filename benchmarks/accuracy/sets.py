"""`vidgenre evaluate` on public sets, at each effort, with and without labels."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Annotated

from typer import Option

import vidgenre
from benchmarks.arguments import Data, some_of
from benchmarks.data_sets import SETS

EFFORTS = ("quick", "normal", "best")
# The baseline script needs one genre a video, and fixed folds.
WITH_BASELINE = ("blip", "msrvtt", "msrvtt-speech", "youtube")


def describe(result: vidgenre.Evaluation) -> str:
    low, high = result.map_interval
    right = "-" if result.precision is None else f"{result.precision:.3f}"
    parts = ", ".join(f"{name} {value:.3f}" for name, value in result.channels.items())
    return (
        f"MAP {result.map:.3f} ({low:.3f} to {high:.3f})  accuracy {result.accuracy:.3f}  "
        f"calibration error {result.calibration_error:.3f}  "
        f"accepted {result.accepted:.1%} at precision {right}  chance {result.chance:.3f}\n"
        f"      {parts}"
    )


def sets(
    data: Data,
    sets: Annotated[list[str] | None, some_of(SETS)] = None,
    efforts: Annotated[list[str] | None, some_of(EFFORTS)] = None,
    zero_shot: Annotated[bool, Option(help="Leave out the training.")] = False,
    baseline: Annotated[bool, Option(help="Also score a user's own script.")] = False,
) -> None:
    for name in sets or SETS:
        manifest = data / SETS[name]
        print(name)
        if baseline and name in WITH_BASELINE:
            from benchmarks.accuracy.baseline import score_baseline

            with tempfile.TemporaryDirectory() as scratch:
                scripted = score_baseline(manifest, Path(scratch, "embeddings.npy"))
            print("  baseline script    MAP {:.3f}  accuracy {:.3f}".format(*scripted))
        for effort in efforts or EFFORTS:
            untrained = vidgenre.evaluate(manifest, effort=effort, zero_shot=True)
            print(f"  {effort + ', no labels':<19}{describe(untrained)}", flush=True)
            if not zero_shot:
                trained = vidgenre.evaluate(manifest, effort=effort, precision=0.9)
                print(f"  {effort + ', trained':<19}{describe(trained)}", flush=True)
