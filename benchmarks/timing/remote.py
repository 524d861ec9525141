"""Remote videos against local ones, with real nginx and rclone on loopback."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import Argument

from benchmarks.arguments import Rounds, some_of
from benchmarks.measuring import (
    VIDGENRE,
    Command,
    compare,
    fresh,
    measure,
    processor,
    tagging,
)
from benchmarks.timing.remote_harness import LAYOUTS, Relay, serving, store

SERVERS = ("nginx", "rclone")
Videos = Annotated[Path, Argument(help="A folder of MP4 files with sound; they repeat if too few.")]
Layouts = Annotated[list[str] | None, some_of(LAYOUTS)]
Servers = Annotated[list[str] | None, some_of(SERVERS)]


class Setting(NamedTuple):
    videos: Path
    copies: int
    layouts: Sequence[str]
    servers: Sequence[str]
    delay_ms: float = 0


def remote_bytes(
    videos: Videos, count: int = 10, layouts: Layouts = None, servers: Servers = None
) -> None:
    print(processor())
    given = Setting(videos, count, layouts or list(LAYOUTS), servers or SERVERS)
    with tempfile.TemporaryDirectory() as scratch:
        count_bytes(given, copies(given, Path(scratch)))


def remote_time(
    videos: Videos,
    count: int = 100,
    layouts: Layouts = None,
    servers: Servers = None,
    delay_ms: float = 50,
    rounds: Rounds = 1,
) -> None:
    """The layout is mp4, unless others are named."""
    print(processor())
    given = Setting(videos, count, layouts or ["mp4"], servers or SERVERS, delay_ms)
    with tempfile.TemporaryDirectory() as scratch:
        race(given, copies(given, Path(scratch)), rounds)


def copies(given: Setting, scratch: Path) -> Path:
    """Store the videos in each layout, and return the folder to serve."""
    videos = sorted(given.videos.glob("*.mp4"))
    for number, video in enumerate(islice(cycle(videos), given.copies)):
        if number >= len(videos):  # A tag of its own keeps a repeat from being found in the cache.
            tagged = ["-c", "copy", "-metadata", f"copyright={'c' * number}", scratch / "again.mp4"]
            subprocess.run(["ffmpeg", "-y", "-v", "error", "-i", video, *tagged], check=True)
            video = scratch / "again.mp4"
        for layout in {"mp4", *given.layouts}:
            folder = scratch / "root" / "bucket" / layout / f"{number:04d}"
            store(video, layout, folder)
            for file in folder.iterdir():  # A file that is still new would be waited for.
                os.utime(file, (number, 10**9 + number))
    return scratch / "root"


def sources(given: Setting, root: Path) -> Iterator[tuple[str, str, object, Relay]]:
    """Yield each server and layout, with its INPUT."""
    for program in given.servers:
        with serving(program, root, given.delay_ms / 1000) as relay:
            os.environ.update(relay.aws_settings())
            for layout in given.layouts:
                if program == "rclone":
                    yield program, layout, f"s3://bucket/{layout}", relay
                    continue
                start, manifest = f"{relay.url}/bucket/{layout}", fresh(root.parent) / "videos.csv"
                with manifest.open("w", newline="") as file:
                    rows = ([f"{start}/{n:04d}/{LAYOUTS[layout]}"] for n in range(given.copies))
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


def count_bytes(given: Setting, root: Path) -> None:
    layouts = {"mp4", *given.layouts}
    local = {one: answers(root / "bucket" / one, fresh(root.parent)) for one in layouts}
    for program, layout, source, relay in sources(given, root):
        cache, files = fresh(root.parent), (root / "bucket" / layout).glob("*/*")
        relay.reset()
        remote = answers(source, cache)
        share = sum(relay.sent) / sum(file.stat().st_size for file in files)
        requests = relay.requests / given.copies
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


def race(given: Setting, root: Path, rounds: int) -> None:
    def command(source: object) -> Command:
        return tagging([source], fresh(root.parent))

    for program, layout, source, _ in sources(given, root):
        print(f"{given.copies} videos as {layout}, {given.delay_ms:g} ms a request")
        both = {"local": root / "bucket" / layout, program: source}
        costs = compare({name: partial(command, one) for name, one in both.items()}, rounds)
        print(f"  {costs[program].wall_s / costs['local'].wall_s:.2f} times as long", flush=True)
