"""Measure remote videos against local ones, with real nginx and rclone on loopback.

    python benchmarks/remote.py bytes VIDEOS [--count 10]
    python benchmarks/remote.py time VIDEOS [--count 100] [--delay-ms 50] [--layouts mp4]

VIDEOS is a folder of MP4 files with sound, as make_full_size.py writes them. If it has fewer than
--count, they are repeated, each with a tag of its own so that none is found in the cache.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from measuring import VIDGENRE, compare, fresh, measure, processor, tagging
from remote_harness import LAYOUTS, Relay, serving, store


def copies(given: argparse.Namespace, scratch: Path) -> Path:
    """Store the videos in each layout, and return the folder to serve."""
    videos = sorted(given.videos.glob("*.mp4"))
    for number, video in enumerate(islice(cycle(videos), given.count)):
        if number >= len(videos):
            tagged = ["-c", "copy", "-metadata", f"copyright={'c' * number}", scratch / "again.mp4"]
            subprocess.run(["ffmpeg", "-y", "-v", "error", "-i", video, *tagged], check=True)
            video = scratch / "again.mp4"
        for layout in {"mp4", *given.layouts}:
            folder = scratch / "root" / "bucket" / layout / f"{number:04d}"
            store(video, layout, folder)
            for file in folder.iterdir():  # A file that is still new would be waited for.
                os.utime(file, (number, 10**9 + number))
    return scratch / "root"


def sources(given: argparse.Namespace, root: Path) -> Iterator[tuple[str, str, object, Relay]]:
    """Yield each server and layout, with its INPUT."""
    for program in given.servers:
        with serving(program, root, given.delay_ms / 1000 * (given.what == "time")) as relay:
            os.environ.update(relay.aws_settings())
            for layout in given.layouts:
                if program == "rclone":
                    yield program, layout, f"s3://bucket/{layout}", relay
                    continue
                start, manifest = f"{relay.url}/bucket/{layout}", fresh(root.parent) / "videos.csv"
                with manifest.open("w", newline="") as file:
                    rows = ([f"{start}/{n:04d}/{LAYOUTS[layout]}"] for n in range(given.count))
                    csv.writer(file).writerows([["video"], *rows])
                yield program, layout, manifest, relay


def answers(source: object, cache: Path) -> list[dict]:
    words = list(map(str, tagging([source], cache)))
    lines = subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    return [json.loads(line) for line in lines]


def agreement(local: list[dict], remote: list[dict]) -> str:
    pairs = list(zip(local, remote, strict=True))
    same = sum((a["status"], a["genres"]) == (b["status"], b["genres"]) for a, b in pairs)
    apart = max(abs(p - b["scores"][name]) for a, b in pairs for name, p in a["scores"].items())
    return f"{same} of {len(pairs)} answers, scores within {apart:.3f}"


def count_bytes(given: argparse.Namespace, root: Path) -> None:
    layouts = {"mp4", *given.layouts}
    local = {one: answers(root / "bucket" / one, fresh(root.parent)) for one in layouts}
    for program, layout, source, relay in sources(given, root):
        cache, files = fresh(root.parent), (root / "bucket" / layout).glob("*/*")
        relay.reset()
        remote = answers(source, cache)
        share = sum(relay.sent) / sum(file.stat().st_size for file in files)
        requests = relay.requests / given.count
        sync = [*VIDGENRE, "sync", source, "--state", fresh(root.parent), "--cache", cache]
        measure(sync)
        relay.reset()
        measure(sync)
        print(
            f"{program:<7}{layout:<5}{share:6.1%} of the bytes, {requests:.0f} requests a video; "
            f"as the same files on a disk: {agreement(local[layout], remote)}; "
            f"as MP4 on a disk: {agreement(local['mp4'], remote)}; "
            f"second sync: {relay.requests} requests, {len(relay.media_fetched())} for media",
            flush=True,
        )


def race(given: argparse.Namespace, root: Path) -> None:
    def command(source: object) -> object:
        return tagging([source], fresh(root.parent))

    for program, layout, source, _ in sources(given, root):
        print(f"{given.count} videos as {layout}, {given.delay_ms:g} ms a request")
        both = {"local": root / "bucket" / layout, program: source}
        costs = compare({name: partial(command, one) for name, one in both.items()}, given.rounds)
        print(f"  {costs[program].wall_s / costs['local'].wall_s:.2f} times as long", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=("bytes", "time"))
    parser.add_argument("videos", type=Path)
    parser.add_argument("--count", type=int, help="by default 10 for bytes, and 100 for time")
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, help="by default mp4 for time")
    parser.add_argument("--servers", nargs="+", choices=("nginx", "rclone"))
    parser.add_argument("--delay-ms", type=float, default=50)
    parser.add_argument("--rounds", type=int, default=1)
    given = parser.parse_args()
    is_timed = given.what == "time"
    given.count = given.count or (100 if is_timed else 10)
    given.layouts = given.layouts or (["mp4"] if is_timed else list(LAYOUTS))
    given.servers = given.servers or ["nginx", "rclone"]
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        (race if is_timed else count_bytes)(given, copies(given, Path(scratch)))


if __name__ == "__main__":
    main()
