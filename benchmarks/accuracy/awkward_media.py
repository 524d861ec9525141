"""The verdict on every file of a folder of awkward media, and what the files show."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from scipy.signal import correlate
from typer import Option

from benchmarks.measuring import (
    VIDGENRE,
)
from vidgenre import media
from vidgenre.errors import MediaError
from vidgenre.records import SAMPLE_RATE_HZ, FramePlan, Sample, SoundPlan

SIZE = 96
FRAMES = FramePlan(8, SIZE, square=True, slack=0.15)
SOUND = SoundPlan(6, 10.0)
# Mean difference in levels of 255. Compression alone stays under it; a wrong turn, range or
# tone curve, or bars left in, do not.
PICTURE_TOLERANCE = 6.0
LEAST_CORRELATION = 0.8
TIME_TOLERANCE_S = 0.25


def verdict(status: str, has_frames: bool, has_sound: bool) -> str:
    if status != "ok":
        return "unreadable" if status == "failed" else "partial"
    if has_frames:
        return "same" if has_sound else "no_audio"
    return "no_video" if has_sound else "nothing"


def verdicts_of_tag(folder: Path, model: str | None) -> dict[str, str]:
    """Only a trained model uses the sound itself; without one, the clip must have speech."""
    heard = "sound" if model else "speech"
    command = [*VIDGENRE, "tag", str(folder.resolve())]
    command += ["--model", model] if model else []
    run = subprocess.run([*command, "--format", "jsonl"], stdout=subprocess.PIPE, check=False)
    records = [json.loads(line) for line in run.stdout.splitlines()]
    return {
        Path(r["path"]).name: verdict(r["status"], "frames" in r["used"], heard in r["used"])
        for r in records
    }


def picture_difference(sample: Sample, reference: Sample) -> float:
    """Return the worst frame's difference from the reference's closest one at about its time."""
    times = np.array(reference.frame_times_s)
    frames = np.array(reference.frames, np.float32)
    differences = []
    for frame, time_s in zip(sample.frames, sample.frame_times_s or (), strict=True):
        near = frames[np.abs(times - time_s) <= TIME_TOLERANCE_S]
        differences.append(np.abs(near - frame).mean(axis=(1, 2, 3)).min(initial=255))
    return float(max(differences))


def sound_correlation(sample: Sample, reference: Sample) -> float:
    """Return the worst correlation of a second of sound with the reference at about its time."""
    second, margin = SAMPLE_RATE_HZ, round(TIME_TOLERANCE_S * SAMPLE_RATE_HZ)
    whole = np.pad(reference.windows[0], margin)
    correlations = []
    for window, start_s in zip(sample.windows, sample.window_starts_s, strict=True):
        for first in range(0, len(window) - second, second):
            piece, place = window[first : first + second], round(start_s * second) + first
            near = whole[place : place + second + 2 * margin]
            if len(near) > second and near.std() > 0.01:
                lag = correlate(near, piece, "valid").argmax()
                correlations.append(np.corrcoef(near[lag : lag + second], piece)[0, 1])
    # A join in the middle of a file spoils the one second that holds it.
    return float(sorted(np.nan_to_num(correlations))[min(1, len(correlations) - 1)])


def differences(path: Path, sample: Sample, facts: dict[str, Any], reference: Sample) -> list[str]:
    """List how a file's picture, sound and text differ from what they should be."""
    found = []
    if sample.frames:
        if (difference := picture_difference(sample, reference)) > PICTURE_TOLERANCE:
            found.append(f"picture differs by {difference:.1f}")
        length_s: float = facts.get("video_seconds") or reference.duration_s or 0
        whole = facts["expect"] != "partial" and length_s > 1
        last_s = (sample.frame_times_s or (0,))[-1]
        if whole and (len(sample.frames) != FRAMES.count or last_s < 0.8 * length_s):
            found.append(f"{len(sample.frames)} frames, up to {last_s:.1f} s")
        shapes = shape_of(path), shape_of(path.with_name("reference.mp4"))
        if abs(shapes[0] / shapes[1] - 1) > 0.03:
            found.append(f"shape {shapes[0]:.2f}, not {shapes[1]:.2f}")
    if sample.windows and (likeness := sound_correlation(sample, reference)) < LEAST_CORRELATION:
        found.append(f"sound correlates by {likeness:.2f}")
    if sample.metadata.title != facts.get("title", ""):
        found.append(f"title {sample.metadata.title!r}")
    if (text := " ".join(cue.text for cue in sample.subtitles)) != facts.get("subtitle", ""):
        found.append(f"subtitles {text!r}")
    return found


def shape_of(path: Path) -> float:
    height, width, _ = media.decode(path, FramePlan(4, 1000), None).frames[0].shape
    return width / height


def awkward_media(
    folder: Path,
    tag: Annotated[bool, Option(help="Take the verdicts from `vidgenre tag`.")] = False,
    model: Annotated[str | None, Option(help="For --tag: one that was trained on sound.")] = None,
) -> None:
    """The folder holds one clip saved in many forms, `reference.mp4` among them, and
    `expected.json`, which gives each file's verdict: same, no_audio, no_video, partial or
    unreadable.
    """
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    tagged = verdicts_of_tag(folder, model) if tag else None
    every_frame = FramePlan(1000, SIZE, square=True)
    reference = media.decode(folder / "reference.mp4", every_frame, SoundPlan(1, 600.0))
    right, costs = 0, {}
    for name, facts in expected.items():
        path, began = folder / name, time.process_time()
        try:
            sample = media.decode(path, FRAMES, SOUND, subtitles=True)
        except MediaError:
            found, faults = "unreadable", []
        else:
            costs[name] = time.process_time() - began
            status = "partial" if sample.damage else "ok"
            found = verdict(status, bool(sample.frames), bool(sample.windows))
            faults = differences(path, sample, facts, reference)
        if tagged is not None:
            found = tagged.get(name, "not listed")
        if found != facts["expect"]:
            faults.insert(0, f"{found}, not {facts['expect']}")
        right += not faults
        if faults:
            print(f"WRONG {name}: {'; '.join(faults)}")
    slowest = max(costs, key=lambda name: costs[name])
    ratio = costs[slowest] / costs["reference.mp4"]
    print(f"{right} of {len(expected)} right. Slowest: {slowest}, {ratio:.1f} times the reference.")
    sys.exit(right != len(expected))
