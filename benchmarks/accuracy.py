"""`vidgenre evaluate` on public sets, at each effort, with and without labels.

    python benchmarks/accuracy.py DATA [--efforts normal] [--sets blip films] [--baseline]

DATA holds the sets that docs/benchmarks.md lists. Set VIDGENRE_CACHE to choose the cache.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import vidgenre

SETS = {
    "blip": "blip/manifest.csv",
    "msrvtt": "msrvtt/manifest.csv",
    "msrvtt-speech": "msrvtt/with-speech.csv",
    "thumbnails": "thumbnails/manifest.csv",
    "thumbnails-pictures": "thumbnails/pictures.csv",
    "games": "games/manifest.csv",
    "youtube": "youtube/manifest.csv",
    "films": "films/manifest.csv",
    "rutube": "rutube/manifest.csv",
    "sounds": "sounds/manifest.csv",
}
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--efforts", nargs="+", choices=EFFORTS, default=EFFORTS)
    parser.add_argument("--zero-shot", action="store_true", help="leave out the training")
    parser.add_argument("--baseline", action="store_true", help="also score baseline.py")
    given = parser.parse_args()
    for name in given.sets:
        manifest = given.data / SETS[name]
        print(name)
        if given.baseline and name in WITH_BASELINE:
            from baseline import baseline

            with tempfile.TemporaryDirectory() as scratch:
                scripted = baseline(manifest, Path(scratch, "embeddings.npy"))
            print("  baseline script    MAP {:.3f}  accuracy {:.3f}".format(*scripted))
        for effort in given.efforts:
            untrained = vidgenre.evaluate(manifest, effort=effort, zero_shot=True)
            print(f"  {effort + ', no labels':<19}{describe(untrained)}", flush=True)
            if not given.zero_shot:
                trained = vidgenre.evaluate(manifest, effort=effort, precision=0.9)
                print(f"  {effort + ', trained':<19}{describe(trained)}", flush=True)


if __name__ == "__main__":
    main()
