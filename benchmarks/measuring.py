"""Timing calls and whole processes in turns, and printing the figures."""

from __future__ import annotations

import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from vidgenre.networks import usable_cores

Command = Sequence[object]
VIDGENRE = (sys.executable, "-m", "vidgenre")
_SAMPLE_EVERY_S = 0.05


class Cost(NamedTuple):
    """Of a process and all its descendants. `peak_mb` is the largest sum of resident memory."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def processor() -> str:
    """Name the processor, and count the cores that a run may use."""
    name = platform.processor() or platform.machine()
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            name = found[1]
    return f"{name}, {usable_cores()} cores"


def tagging(inputs: Command, cache: Path) -> Command:
    """Return the command that tags with default settings."""
    return [*VIDGENRE, "tag", *inputs, "--format", "jsonl", "--cache", cache]


def calling(function: Callable[..., object], *arguments: object) -> Command:
    """Return the command that calls a function with plain values, in a process of its own."""
    name = function.__name__
    return [sys.executable, "-c", f"from {function.__module__} import {name}; {name}{arguments!r}"]


def fresh(folder: Path) -> Path:
    """Return a new empty folder inside `folder`."""
    return Path(tempfile.mkdtemp(dir=folder))


def measure(command: Command) -> Cost:
    """Run a command to its end. One that fails ends the benchmark with its messages."""
    words, sizes, ended = list(map(str, command)), [0], threading.Event()
    with tempfile.TemporaryFile() as messages:
        before, started_s = os.times(), time.perf_counter()
        process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=messages)
        sampler = threading.Thread(target=_sample, args=(process.pid, sizes, ended), daemon=True)
        sampler.start()
        status = process.wait()
        wall_s, after = time.perf_counter() - started_s, os.times()
        ended.set()
        sampler.join()
        if status:
            messages.seek(0)
            sys.exit(f"{' '.join(words[:5])} failed:\n{messages.read().decode()[-2000:]}")
    return Cost(wall_s, sum(after[2:4]) - sum(before[2:4]), max(sizes) / 1e6)


def _sample(pid: int, sizes: list[int], ended: threading.Event) -> None:
    family: list[psutil.Process] = []
    while not ended.wait(_SAMPLE_EVERY_S):
        with suppress(psutil.Error):
            # Listing the children is costly enough to disturb what is measured.
            if len(sizes) % 5 == 1 or not all(one.is_running() for one in family):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
            sizes.append(sum(one.memory_info().rss for one in family))


def compare(commands: Mapping[str, Callable[[], Command]], rounds: int) -> dict[str, Cost]:
    """Run the commands in turns, and print and return each one's medians."""
    costs: dict[str, list[Cost]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(measure(command()))
    medians = {}
    for name, runs in costs.items():
        median = medians[name] = Cost(*map(statistics.median, zip(*runs, strict=True)))
        print(
            f"  {name:<22}{median.wall_s:8.2f} s ({min(runs).wall_s:.2f} to {max(runs).wall_s:.2f})"
            f"{median.cpu_s:9.1f} CPU s{median.peak_mb:7.0f} MB",
            flush=True,
        )
    return medians


def resident_mb(pid: int) -> float:
    """Return the memory that a process and its descendants hold now."""
    process = psutil.Process(pid)
    return sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 1e6


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started_s = clock()
    work()
    return clock() - started_s


def in_turns(
    calls: Mapping[str, Callable[[], object]],
    rounds: int,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Make the calls in turns, and return each one's median seconds."""
    times_s = [[seconds(call, clock) for call in calls.values()] for _ in range(rounds)]
    return dict(zip(calls, map(statistics.median, zip(*times_s, strict=True)), strict=True))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for row in rows:
        cells = (f"{one:.3f}".replace("nan", "") if isinstance(one, float) else one for one in row)
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
