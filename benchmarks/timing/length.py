"""`vidgenre tag` on a two-hour and a two-minute video of the same kind, in turns."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import av
from typer import Option

from benchmarks.arguments import Rounds
from benchmarks.measuring import (
    Command,
    compare,
    fresh,
    measure,
    processor,
    tagging,
)

SHORT_MINUTES = 2


def write_loop(clip: Path, path: Path, seconds: float) -> Path:
    """Repeat a clip's first picture and sound tracks for so long."""
    with av.open(str(clip)) as source, av.open(str(path), "w") as target:
        streams: list[Any] = [*source.streams.video[:1], *source.streams.audio[:1]]
        copies = {stream.index: target.add_stream_from_template(stream) for stream in streams}
        packets: list[Any] = [packet for packet in source.demux(streams) if packet.dts is not None]
        # One period for both tracks keeps them in step.
        period_s = max((p.pts + (p.duration or 1)) * p.time_base for p in packets)
        period_s -= min(p.dts * p.time_base for p in packets)
        for turn in range(int(seconds / period_s) + 1):
            shifts = {s.index: int(turn * period_s / s.time_base) for s in streams}
            for packet in packets:
                copy, shift = av.Packet(bytes(packet)), shifts[packet.stream_index]
                copy.pts, copy.dts = packet.pts + shift, packet.dts + shift
                copy.time_base, copy.duration = packet.time_base, packet.duration
                copy.is_keyframe, copy.stream = packet.is_keyframe, copies[packet.stream_index]
                if copy.dts * copy.time_base < seconds:
                    target.mux(copy)
    return path


def length(
    clip: Path,
    minutes: Annotated[float, Option(help="Of the long video.")] = 120,
    rounds: Rounds = 3,
) -> None:
    """Both are CLIP over and over, copied without encoding, so give one with speech. The long one
    is written to the temporary folder. Every run has an empty feature cache.
    """
    print(processor())
    with tempfile.TemporaryDirectory() as name:
        scratch, commands = Path(name), {}

        def first_run(video: Path) -> Command:
            return tagging([video], fresh(scratch))

        for own in (SHORT_MINUTES, minutes):
            path = write_loop(clip, fresh(scratch) / clip.name, 60 * own)
            label = f"{own:g} minutes, {path.stat().st_size / 1e6:.0f} MB"
            commands[label] = partial(first_run, path)
        measure(first_run(clip))  # Downloads, and the genres' descriptions.
        short, long = compare(commands, rounds).values()
    print(
        f"  the long video takes {long.wall_s / short.wall_s:.2f} times the time and "
        f"{long.peak_mb / short.peak_mb:.2f} times the memory"
    )
