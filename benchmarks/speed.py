"""Time `vidgenre tag` against script.py, as whole processes and in turns.

    python benchmarks/speed.py DATA [--clips 100] [--rounds 3]

DATA holds msrvtt/manifest.csv (silent clips) and clips/speech/manifest.csv. Every first run has an
empty feature cache. The networks are on disk and the genres' descriptions embedded, as they are
from a user's second run on.
"""

from __future__ import annotations

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import VIDGENRE, Command, compare, fresh, measure, processor, tagging

from vidgenre import find_videos

SCRIPT = sys.executable, Path(__file__).with_name("script.py")


def race(clips: Command, cache: Path, rounds: int) -> None:
    def first_run() -> Command:
        shutil.rmtree(cache)
        return tagging(clips, cache)

    costs = compare(
        {
            "script": lambda: [*SCRIPT, *clips],
            "vidgenre": first_run,
            "vidgenre, cached": lambda: tagging(clips, cache),
        },
        rounds,
    )
    script, first, again = costs.values()
    print(
        f"  {script.wall_s / first.wall_s:.2f} times the script's videos a second "
        f"({len(clips) / first.wall_s:.2f} against {len(clips) / script.wall_s:.2f}), in "
        f"{first.peak_mb / script.peak_mb:.2f} of its memory; "
        f"a cached run takes {again.wall_s / first.wall_s:.3f} of the first"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--clips", type=int, default=100, help="of each set, at most")
    parser.add_argument("--rounds", type=int, default=3)
    given = parser.parse_args()
    sets = {
        name: [video.path for video in find_videos(given.data / name / "manifest.csv")][
            : given.clips
        ]
        for name in ("msrvtt", "clips/speech")
    }
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        measure(tagging(sets["clips/speech"][:1], fresh(Path(scratch))))
        for name, clips in sets.items():
            print(f"{name}, {len(clips)} clips")
            race(clips, fresh(Path(scratch)), given.rounds)
    print("start-up")
    commands = {
        "python": lambda: [sys.executable, "-c", ""],
        "vidgenre --help": lambda: [*VIDGENRE, "--help"],
    }
    bare, helping = compare(commands, 5).values()
    print(f"  --help takes {helping.wall_s / bare.wall_s:.1f} times Python's own start")


if __name__ == "__main__":
    main()
