"""Time `vidgenre tag` at each effort against script.py, as whole processes and in turns.

    python benchmarks/speed.py DATA [--clips 100] [--rounds 3] [--against CHECKOUT]

DATA holds msrvtt (silent clips), clips/speech and youtube (text alone). Every timed run has an
empty feature cache. The networks are on disk, as they are from a user's second run on.
"""

from __future__ import annotations

import argparse
import csv
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from measuring import VIDGENRE, Command, compare, fresh, measure, processor, tagging

from vidgenre import find_videos

SCRIPT = sys.executable, Path(__file__).with_name("script.py")
SETS = {"silent": "msrvtt", "speech": "clips/speech", "text": "youtube"}
RUNNERS = ("script", "quick", "normal", "best")


def inputs(kind: str, given: argparse.Namespace, scratch: Path) -> tuple[Command, int]:
    """Return the arguments that name a set's first videos, and how many those are."""
    manifest = given.data / SETS[kind] / "manifest.csv"
    if kind != "text":
        clips = [video.path for video in find_videos(manifest)][: given.clips]
        return clips, len(clips)
    with manifest.open(newline="", encoding="utf-8") as whole:
        rows = list(islice(csv.reader(whole), given.texts + 1))
    with (scratch / "texts.csv").open("w", newline="", encoding="utf-8") as part:
        csv.writer(part).writerows(rows)
    return [scratch / "texts.csv"], len(rows) - 1


def command(runner: str, videos: Command, scratch: Path, against: Path | None) -> Command:
    if runner == "script":
        return [*SCRIPT, *videos]
    if runner == "other checkout":
        return ["env", f"PYTHONPATH={against}/src", *tagging(videos, fresh(scratch))]
    return [*tagging(videos, fresh(scratch)), "--effort", runner]


def race(kind: str, given: argparse.Namespace, scratch: Path) -> None:
    videos, count = inputs(kind, given, scratch)
    print(f"{SETS[kind]}, {count} videos")
    runners = [one for one in given.runners if one != "script" or kind != "text"]
    runners += ["other checkout"] if given.against else []
    commands: dict[str, Callable[[], Command]] = {
        runner: partial(command, runner, videos, scratch, given.against) for runner in runners
    }
    if given.warm_up:
        for runner in runners:
            measure(command(runner, videos[:1], scratch, given.against))
    costs = compare(commands, given.rounds)
    for baseline in [one for one in ("script", "other checkout") if one in costs]:
        ratios = (
            f"{runner} {costs[baseline].wall_s / cost.wall_s:.2f}"
            for runner, cost in costs.items()
            if runner != baseline
        )
        print(f"  videos a second, as a multiple of the {baseline}'s: {', '.join(ratios)}")


def start_up(given: argparse.Namespace, scratch: Path) -> None:
    clips, cache = inputs("silent", given, scratch)[0], fresh(scratch)
    measure(tagging(clips, cache))
    print("start-up")
    commands = {
        "python": lambda: [sys.executable, "-c", ""],
        "vidgenre --help": lambda: [*VIDGENRE, "--help"],
        f"{len(clips)} cached videos": lambda: tagging(clips, cache),
    }
    compare(commands, given.rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parts = [*SETS, "start-up"]
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runners", nargs="+", choices=RUNNERS, default=RUNNERS)
    parser.add_argument("--against", type=Path, help="another checkout, to time with its defaults")
    parser.add_argument("--clips", type=int, default=100, help="of each set, at most")
    parser.add_argument("--texts", type=int, default=500)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--warm-up",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="first run each once, untimed, which downloads its networks",
    )
    given = parser.parse_args()
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        for part in given.parts:
            if part in SETS:
                race(part, given, Path(scratch))
            else:
                start_up(given, Path(scratch))


if __name__ == "__main__":
    main()
