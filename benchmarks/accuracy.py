"""`vidgenre evaluate` beside the baseline script, on each manifest's own folds.

    python benchmarks/accuracy.py DATA/blip DATA/msrvtt DATA/youtube

Each folder holds a manifest.csv with a `fold` column. Set VIDGENRE_CACHE to choose the cache.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from baseline import baseline


def evaluate(manifest: Path, *options: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "vidgenre", "evaluate", str(manifest), "--format", "json"]
    return json.loads(subprocess.check_output([*command, *options]))


def describe(result: dict[str, Any]) -> str:
    low, high = result["map_interval"]
    right = "-" if result["precision"] is None else f"{result['precision']:.3f}"
    return (
        f"MAP {result['map']:.3f} ({low:.3f} to {high:.3f})  accuracy {result['accuracy']:.3f}  "
        f"calibration error {result['calibration_error']:.3f}  "
        f"accepted {result['accepted']:.1%} at precision {right}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder to keep the baseline's embeddings in")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.sets:
            manifest = folder / "manifest.csv"
            scripted = baseline(manifest, Path(arguments.keep or scratch, f"{folder.name}.npy"))
            trained = evaluate(manifest, "--precision", "0.9")
            print(f"{folder.name}: {trained['videos']} videos, chance {trained['chance']:.3f}")
            print("  baseline script  MAP {:.3f}  accuracy {:.3f}".format(*scripted))
            print(f"  zero-shot        {describe(evaluate(manifest, '--zero-shot'))}")
            print(f"  trained          {describe(trained)}")
            for part in ("sources", "channels"):
                print(
                    "   ", ", ".join(f"{k} {v:.3f}" for k, v in trained[part].items()), flush=True
                )


if __name__ == "__main__":
    main()
