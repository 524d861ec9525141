"""The table of speed and memory: each row's ratio to its baseline, beside its target."""

from __future__ import annotations

import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

from typer import BadParameter, Option

from benchmarks.arguments import Data, Rounds, some_of
from benchmarks.data_sets import (
    SETS,
    SPOKEN_CLIPS,
    first_rows,
)
from benchmarks.measuring import (
    VIDGENRE,
    Command,
    compare,
    fresh,
    measure,
    processor,
    resident_mb,
    show_table,
    tagging,
)
from benchmarks.service.harness import serving
from benchmarks.timing.survey import survey
from vidgenre import find_videos

SCRIPT = sys.executable, Path(__file__).parents[1] / "script.py"
QUERY = "a man talks about cars"
MOST_SERVICE_GB = 1.6


class Row(NamedTuple):
    work: str
    baseline: str
    measured: str
    result: str
    target: str
    is_met: bool


class Inputs(NamedTuple):
    data: Path
    against: Path | None
    full_size: Path | None
    rounds: int
    clips: int
    texts: int


class Table:
    """Each public method measures the rows of its name."""

    def __init__(self, given: Inputs, scratch: Path) -> None:
        self._given, self._scratch = given, scratch
        self._spoken = self._videos(SPOKEN_CLIPS)
        self._warm: set[str] = set()

    def full_size(self) -> Iterator[Row]:
        videos = [video.path for video in find_videos(self._given.full_size or [])]
        yield from self._tag(f"{len(videos)} at full size", videos, "script", normal=10, quick=16)

    def silent(self) -> Iterator[Row]:
        clips = self._videos(SETS["msrvtt"])[-self._given.clips :]
        yield from self._tag(f"{len(clips)} silent clips", clips, "script", normal=8)

    def texts(self) -> Iterator[Row]:
        count, manifest = self._given.texts, self._given.data / SETS["youtube"]
        texts = first_rows(manifest, count, self._scratch / "texts.csv")
        yield from self._tag(f"{count} texts", [texts], "earlier", normal=1.8)

    def speech(self) -> Iterator[Row]:
        yield from self._tag("One clip with speech", self._spoken[:1], "earlier", normal=1.5)

    def search(self) -> Iterator[Row]:
        commands = {}
        for runner in ("earlier", "normal"):
            videos, state = self._library(runner)
            command = [*self._python(runner), *VIDGENRE, "search", videos, QUERY, "--state", state]
            measure(command)
            commands[runner] = partial(list, command)
        yield from self._race("search", commands, "earlier", {"normal": 1.8})

    def memory(self) -> Iterator[Row]:
        runners = ["earlier"] * bool(self._given.against) + ["normal"]
        libraries = {runner: self._library(runner) for runner in runners}
        rounds = [
            [self._service_gb(runner, *libraries[runner]) for runner in runners]
            for _ in range(self._given.rounds)
        ]
        *earlier, now = map(statistics.median, zip(*rounds, strict=True))
        baseline = f"earlier, {earlier[0]:.2f} GB" if earlier else ""
        sizes = f"{now:.2f} GB", f"{now:.2f} GB", f"{MOST_SERVICE_GB} GB"
        yield Row("The service's memory", baseline, *sizes, now <= MOST_SERVICE_GB)

    def _videos(self, manifest: str) -> list[Path]:
        return [Path(str(video.path)) for video in find_videos(self._given.data / manifest)]

    def _python(self, runner: str) -> Command:
        return ["env", f"PYTHONPATH={self._given.against}"] if runner == "earlier" else []

    def _tagging(self, runner: str, videos: Command) -> Command:
        if runner == "script":
            return [*SCRIPT, *videos]
        effort = [] if runner == "earlier" else ["--effort", runner]
        return [*self._python(runner), *tagging(videos, fresh(self._scratch)), *effort]

    def _tag(self, work: str, videos: Command, baseline: str, **targets: float) -> Iterator[Row]:
        runners = [baseline, *targets]
        for runner in [one for one in runners if one not in self._warm]:
            measure(self._tagging(runner, self._spoken[:1]))  # This fetches its networks.
            self._warm.add(runner)
        commands = {runner: partial(self._tagging, runner, videos) for runner in runners}
        yield from self._race(work, commands, baseline, targets)

    def _race(
        self,
        work: str,
        commands: dict[str, Callable[[], Command]],
        baseline: str,
        targets: dict[str, float],
    ) -> Iterator[Row]:
        print(work, flush=True)
        times_s = {name: one.wall_s for name, one in compare(commands, self._given.rounds).items()}
        for runner, target in targets.items():
            ratio = times_s[baseline] / times_s[runner]
            times = f"{baseline}, {times_s[baseline]:.1f} s", f"{times_s[runner]:.1f} s"
            yield Row(f"{work}, {runner}", *times, f"{ratio:.2f}×", f"{target:g}×", ratio >= target)

    def _library(self, runner: str) -> tuple[Path, Path]:
        """Return three clips with speech, and the library that a version has made of them."""
        videos, state = self._scratch / f"{runner} videos", self._scratch / f"{runner} library"
        if not videos.exists():
            videos.mkdir()
            for clip in self._spoken[-3:]:
                shutil.copy(clip, videos)
            folders = "--state", state, "--cache", fresh(self._scratch)
            measure([*self._python(runner), *VIDGENRE, "sync", videos, *folders])
        return videos, state

    def _service_gb(self, runner: str, videos: Path, state: Path) -> float:
        """Return the resident memory of all its processes, after a video and a search."""
        clip, variables = self._spoken[0], {}
        if runner == "earlier":
            variables["PYTHONPATH"] = str(self._given.against)
        with serving(fresh(self._scratch), videos, "--state", state, env=variables) as server:
            tagged = server.tag(clip.name, clip.read_bytes())
            found = server.ask("GET", f"/v1/review/videos?meaning={QUERY.replace(' ', '+')}")
            if (tagged.status, found.status) != (200, 200):
                sys.exit(f"The service failed: {tagged.body!r} {found.body!r}")
            return resident_mb(server.process.pid) / 1000


# Each row, and the option that it cannot do without.
ROWS = {
    "full-size": "full_size",
    "silent": "data",
    "texts": "against",
    "search": "against",
    "speech": "against",
    "memory": "data",
}


def table(
    data: Data,
    rows: Annotated[list[str] | None, some_of([*ROWS, "everything"])] = None,
    against: Annotated[
        Path | None, Option(resolve_path=True, help="The `src` of commit 85e83f4.")
    ] = None,
    full_size: Annotated[Path | None, Option(help="A folder of ten full-size videos.")] = None,
    rounds: Rounds = 3,
    clips: Annotated[int, Option(help="The last so many silent clips.")] = 100,
    texts: int = 300,
    sizes: Annotated[tuple[int, int], Option(help="Of `everything`'s collections.")] = (100, 1000),
) -> None:
    """DATA holds msrvtt (silent clips), clips/speech and youtube (text alone).

    A row is left out if its input is not given. Runs are whole processes that take turns, each with
    an empty feature cache. The networks are on disk, as they are from a user's second run on.
    `--rows everything` times each command, Python call and route on two sizes of collection.
    """
    if against and not (against / "vidgenre").is_dir():
        raise BadParameter(f"{against} has no package vidgenre. Name a checkout's src.")
    print(processor())
    given = Inputs(data, against, full_size, rounds, clips, texts)
    found: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        measuring = Table(given, Path(scratch))
        for name in rows or ROWS:
            if name == "everything":
                survey(data / SETS["youtube"], sizes, fresh(Path(scratch)))
            elif getattr(given, ROWS[name]):
                found += getattr(measuring, name.replace("-", "_"))()
            else:
                print(f"{name} is left out: it needs --{ROWS[name].replace('_', '-')}.")
    if found:
        headings = "Work", "Baseline", "Now", "Result", "Target", "Met"
        show_table(headings, [(*cells, "yes" if is_met else "NO") for *cells, is_met in found])
