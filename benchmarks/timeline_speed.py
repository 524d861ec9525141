"""Time `vidgenre timeline` on an hour of video with subtitles, and on ten hours against one.

    python benchmarks/timeline_speed.py VIDEO SUBTITLES [--rounds 1] [--hours N] [--recipe FILE]
    python benchmarks/timeline_speed.py VIDEO --against SRC [--minutes 10]

The long videos are VIDEO over and over, copied without encoding into the temporary folder, with
SUBTITLES over and over beside them. Every run has an empty feature cache. The baseline decodes the
hour with `ffmpeg -f null`, and then embeds a frame for every 10 seconds with vidgenre's own encoder
on all the cores. With --hours, that many are compared with one instead. With --against, the
baseline is the vidgenre in the folder SRC, such as an older commit's `src`. Without SUBTITLES, the
speech is transcribed.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from measuring import VIDGENRE, Command, compare, fresh, measure, processor
from timeline_programmes import write_subtitles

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


def embed_only(video: Path, recipe: str) -> None:
    """Embed as many frames as an hour has at one in 10 seconds. A few are decoded, and repeated."""
    setup, runtime, cores = read_recipe(recipe).setup, Runtime("cpu", 1), usable_cores()
    frames = decode(video, setup.frames, None).frames

    def embed(_: int) -> None:
        runtime.images(setup.networks.images).embed(frames, setup.frames_merged)

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(embed, range(HOUR_S // FRAME_EVERY_S // len(frames))))


def against(
    source: Path, timeline: Callable[[Path], Command], short: Path, long: Path, rounds: int
) -> None:
    """Compare CPU times with another version's. A very short video shows what starting costs."""

    def theirs(video: Path) -> Command:
        return ["env", f"PYTHONPATH={source}", *timeline(video)]

    measure(theirs(short))
    commands = {
        f"{version}, {name}": partial(command, video)
        for name, video in (("start", short), ("whole", long))
        for version, command in (("this", timeline), ("other", theirs))
    }
    our_start, their_start, ours, other = (c.cpu_s for c in compare(commands, rounds).values())
    print(f"  this takes {ours / other:.2f} of the other's CPU time")
    print(f"  a further minute takes {(ours - our_start) / (other - their_start):.2f} of it")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("video", type=Path)
    parser.add_argument("subtitles", type=Path, nargs="?")
    parser.add_argument("--against", type=Path, metavar="SRC", help="another version's source")
    parser.add_argument("--minutes", type=float, default=10, help="the length for --against")
    parser.add_argument("--hours", type=float, help="compare so many hours with one")
    parser.add_argument("--recipe", default="default")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--embed-only", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.embed_only:
        return embed_only(given.video, given.recipe)
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        scratch, recipe = Path(name), ["--recipe", given.recipe]

        def long(seconds: float) -> Path:
            return write_long(given.video, given.subtitles, fresh(scratch), seconds)

        def timeline(video: Path) -> Command:
            return [*VIDGENRE, "timeline", video, *recipe, "--cache", fresh(scratch)]

        short = long(10)
        measure(timeline(short))  # Downloads, and the genres' descriptions.
        if given.against:
            return against(given.against, timeline, short, long(60 * given.minutes), given.rounds)
        hour = long(HOUR_S)
        commands = {"timeline, 1 hour": partial(timeline, hour)}
        if given.hours:
            longer = long(given.hours * HOUR_S)
            commands[f"timeline, {given.hours:g} hours"] = partial(timeline, longer)
            one, many = compare(commands, given.rounds).values()
            time, memory = many.wall_s / one.wall_s, many.peak_mb / one.peak_mb
            print(f"  the longer takes {time:.2f} times the time and {memory:.2f} times the memory")
        else:
            embedding = [sys.executable, __file__, hour, *recipe, "--embed-only"]
            commands["ffmpeg -f null"] = lambda: [
                "ffmpeg",
                "-nostdin",
                "-i",
                hour,
                "-f",
                "null",
                "-",
            ]
            commands["a frame every 10 s"] = lambda: embedding
            ours, *baseline = compare(commands, given.rounds).values()
            ratio = ours.wall_s / sum(cost.wall_s for cost in baseline)
            print(f"  the timeline takes {ratio:.2f} times as long as the two together")


if __name__ == "__main__":
    main()
