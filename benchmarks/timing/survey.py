"""Time each command, Python call and route on a small and a large collection, and rank the gaps.

The collections are texts whose features are cached, so no network runs but for a search or an
upload. What is left needs little more than a bare Python and one reading of the manifest, which
is the floor. Times are of the processor, so that other work on the machine disturbs them less.
`download`, `ask` and `detectors` need a server or pictures, and `timeline` has its own benchmark.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import psutil

import vidgenre
from benchmarks.data_sets import first_rows
from benchmarks.measuring import (
    VIDGENRE,
    Command,
    measure,
    seconds,
)
from benchmarks.service.harness import Reply, serving

Timings = Iterator[tuple[str, float]]
_WORST = 8
_ROUTES = (
    *("health", "genres", "review", "review/status", "review/videos", "review/videos/{}"),
    *("review/videos?name=the", "review/videos?meaning=football", "review/videos?like={}"),
    "review/groups",
)


def commands(texts: Path, state: Path) -> Timings:
    labelled, unlabelled, *_ = vidgenre.find_examples(texts)
    library = texts, "--state", state
    lines: dict[str, Command] = {
        "--help": (),
        "genres": (),
        "cache": (),
        "extract": (texts,),
        "tag": (texts,),
        "train": (texts, "-o", texts.with_suffix(".model")),
        "evaluate": (texts,),
        "suggest": (texts, "-o", texts.with_suffix(".next.csv")),
        "sync": library,
        "sync (again)": library,
        "status": library,
        "list": library,
        "search": (*library, "football"),
        "discover": library,
        "label": (*library, unlabelled.video.id, "--genre", labelled.genres[0]),
        "retrain": library,
        "export": (*library, "--to", "pbcore", "-o", texts.with_suffix(".xml"), "--write"),
    }
    for name, words in lines.items():
        command = name.removesuffix(" (again)").split()
        yield f"vidgenre {name}", measure([*VIDGENRE, *command, *words]).cpu_s


def calls(texts: Path, state: Path) -> Timings:
    with vidgenre.Library(texts, state) as library:
        first = library.search("football")[0].number
        jobs: dict[str, Callable[[], object]] = {
            "get_model": vidgenre.get_model,
            "tag": lambda: vidgenre.tag(texts),
            "Library.sync": library.sync,
            "Library.list": library.list,
            "Library.status": library.status,
            "Library.suggest": library.suggest,
            "Library.audit": library.audit,
            "Library.search": lambda: library.search("football"),
            "Library.similar": lambda: library.similar(first),
            "Library.manifest": library.manifest,
        }
        for name, job in jobs.items():
            yield f"{name}()", seconds(job, time.process_time)


def routes(texts: Path, state: Path) -> Timings:
    with vidgenre.Library(texts, state) as library:
        first = library.list()[0].number
    with serving(state.with_suffix(".service"), texts, "--state", state) as server:
        process = psutil.Process(server.process.pid)

        def timed(ask: Callable[..., Reply], *arguments: str, **text: str) -> float:
            before_s = sum(process.cpu_times()[:2])
            if (reply := ask(*arguments, **text)).status != 200:
                sys.exit(f"{arguments or text} failed: {reply.body!r}")
            return float(sum(process.cpu_times()[:2]) - before_s)

        yield "POST /v1/tag", timed(server.tag, title="The best goals of the season")
        for route in _ROUTES:
            yield (
                f"GET /v1/{route.format('N')}",
                timed(server.ask, "GET", f"/v1/{route.format(first)}"),
            )


def survey(manifest: Path, sizes: Sequence[int], scratch: Path) -> None:
    """Print each job's times, and then those that are furthest above the floor."""
    small, large = sizes
    inputs = [first_rows(manifest, size, scratch / f"{size}.csv") for size in sizes]
    for texts in inputs:
        list(vidgenre.extract(texts))
    python_s = measure([sys.executable, "-c", ""]).cpu_s
    reading_s = seconds(lambda: vidgenre.find_videos(inputs[1]), time.process_time) / large
    print(f"Python starts in {python_s:.2f} s, and a row is read in {reading_s * 1000:.2f} ms.")
    print(f"  {'CPU seconds for so many videos':<42}{small:8}{large:8}", flush=True)
    fixed_s, growth_s = {}, {}
    for jobs in (commands, calls, routes):
        # The two sizes take turns.
        runs = (jobs(texts, texts.with_suffix(".library")) for texts in inputs)
        for (name, small_s), (_, large_s) in zip(*runs, strict=True):
            print(f"  {name:<42}{small_s:8.2f}{large_s:8.2f}", flush=True)
            fixed_s[name] = small_s - (python_s if jobs is commands else 0)
            growth_s[name] = (large_s - small_s) / (large - small)
    print("Furthest above the floor on the small collection:")
    for name in sorted(fixed_s, key=fixed_s.__getitem__, reverse=True)[:_WORST]:
        print(f"  {name:<42}{fixed_s[name]:8.2f} s")
    print("Dearest for each further video:")
    for name in sorted(growth_s, key=growth_s.__getitem__, reverse=True)[:_WORST]:
        each_s = growth_s[name]
        print(f"  {name:<42}{each_s * 1000:8.2f} ms, {each_s / reading_s:.0f} times reading it")
