"""Time `vidgenre timeline` on an hour of video with subtitles, and on ten hours against one."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from benchmarks.arguments import Rounds
from benchmarks.measuring import VIDGENRE, Command, calling, compare, fresh, measure, processor
from benchmarks.timeline.joined_clips import write_subtitles
from vidgenre.inputs import read_transcript
from vidgenre.media import decode
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Cue

HOUR_S, FRAME_EVERY_S = 3600, 10


def write_long(video: Path, subtitles: Path | None, folder: Path, seconds: float) -> Path:
    """Repeat a video and its subtitles for so long."""
    path = folder / f"long{video.suffix}"
    loop = ["-stream_loop", "-1", "-i", str(video), "-t", str(seconds), "-c", "copy", str(path)]
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *loop], check=True)
    if subtitles:
        cues = read_transcript(subtitles)
        starts_s = (turn * cues[-1].end_s for turn in range(int(seconds / cues[-1].end_s) + 1))
        moved = (Cue(c.text, at_s + c.start_s, at_s + c.end_s) for at_s in starts_s for c in cues)
        write_subtitles(path.with_suffix(".vtt"), [cue for cue in moved if cue.end_s < seconds])
    return path


def embed_only(video: str, recipe: str) -> None:
    """Embed as many frames as an hour has at one in 10 seconds. A few are decoded, and repeated."""
    setup, runtime, cores = read_recipe(recipe).setup, Runtime("cpu", 1), usable_cores()
    frames = decode(Path(video), setup.frames, None).frames

    def embed(_: int) -> None:
        runtime.images(setup.networks.images).embed(frames, setup.frames_merged)

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(embed, range(HOUR_S // FRAME_EVERY_S // len(frames))))


def race_versions(
    source: Path, timeline: Callable[[Path], Command], short: Path, long: Path, rounds: int
) -> None:
    """Compare the time with another version's, which first fetches its networks on `short`."""

    def theirs(video: Path) -> Command:
        return ["env", f"PYTHONPATH={source}", *timeline(video)]

    measure(theirs(short))
    commands = {"this": partial(timeline, long), "other": partial(theirs, long)}
    ours, other = compare(commands, rounds).values()
    time, cpu = ours.wall_s / other.wall_s, ours.cpu_s / other.cpu_s
    print(f"  this takes {time:.2f} of the other's time, and {cpu:.2f} of its CPU time")


def speed(
    video: Path,
    subtitles: Annotated[Path | None, Argument()] = None,
    against: Annotated[Path | None, Option(help="Another version's `src`.")] = None,
    minutes: Annotated[float, Option(help="The length for --against.")] = 10,
    hours: Annotated[float | None, Option(help="Compare so many hours with one.")] = None,
    recipe: str = "default",
    rounds: Rounds = 1,
) -> None:
    """The long videos are VIDEO over and over, copied without encoding into the temporary folder,
    with SUBTITLES over and over beside them. Every run has an empty feature cache. The baseline
    decodes the hour with `ffmpeg -f null`, and then embeds a frame for every 10 seconds with
    vidgenre's own encoder on all the cores. With --hours, that many are compared with one instead.
    With --against, the baseline is the vidgenre in that folder, such as an older commit's `src`.
    Without SUBTITLES, the speech is transcribed.
    """
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)

        def long(seconds: float) -> Path:
            return write_long(video, subtitles, fresh(scratch), seconds)

        def timeline(video: Path) -> Command:
            return [*VIDGENRE, "timeline", video, "--recipe", recipe, "--cache", fresh(scratch)]

        short = long(10)
        measure(timeline(short))  # Downloads, and the genres' descriptions.
        if against:
            return race_versions(against, timeline, short, long(60 * minutes), rounds)
        hour = long(HOUR_S)
        commands = {"timeline, 1 hour": partial(timeline, hour)}
        if hours:
            longer = long(hours * HOUR_S)
            commands[f"timeline, {hours:g} hours"] = partial(timeline, longer)
            one, many = compare(commands, rounds).values()
            time, memory = many.wall_s / one.wall_s, many.peak_mb / one.peak_mb
            print(f"  the longer takes {time:.2f} times the time and {memory:.2f} times the memory")
        else:
            embedding = calling(embed_only, str(hour), recipe)
            decoding = ["ffmpeg", "-nostdin", "-i", hour, "-f", "null", "-"]
            commands["ffmpeg -f null"] = lambda: decoding
            commands["a frame every 10 s"] = lambda: embedding
            ours, *baseline = compare(commands, rounds).values()
            ratio = ours.wall_s / sum(cost.wall_s for cost in baseline)
            print(f"  the timeline takes {ratio:.2f} times as long as the two together")
