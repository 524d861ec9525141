"""The papers' features against OpenCV, NumPy and VLFeat, on a video's frames."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import av
import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits
from typer import Option

from benchmarks.alternatives.vlfeat import VLFeat
from benchmarks.arguments import Rounds
from benchmarks.measuring import (
    seconds,
)
from vidgenre.descriptors import (
    FRAME_CHANNELS,
    Codebook,
    DescriptorSampler,
    WordEncoder,
    describe_frame,
    fit_codebook,
    pca_dimensions,
)
from vidgenre.descriptors.describe import DENSE_RADII
from vidgenre.descriptors.pyramid import CAMERA_SIGMA
from vidgenre.descriptors.sift import GRID_STEP, grid_centres

WIDTH, HEIGHT = 640, 360
CODEBOOK_FRAMES = 40
CODEBOOK_SAMPLE = 30_000
DENSE = [channel for channel in FRAME_CHANNELS if channel.startswith("dense")]
TARGET_SPEEDUP = 4

Job = Callable[[np.ndarray], object]
Clock = Callable[[], float]


def read_frames(path: Path, count: int) -> list[np.ndarray]:
    """Return up to `count` equidistant RGB frames, stretched to 640 × 360."""
    with av.open(path) as container:
        total = sum(packet.size > 0 for packet in container.demux(video=0))
    wanted = {int((index + 0.5) * total / count) for index in range(count)}
    with av.open(path) as container:
        return [
            frame.to_ndarray(format="rgb24", width=WIDTH, height=HEIGHT)
            for index, frame in enumerate(container.decode(video=0))
            if index in wanted
        ]


def fit_codebooks(frames: Sequence[np.ndarray]) -> dict[str, Codebook]:
    samplers = {channel: DescriptorSampler(CODEBOOK_SAMPLE) for channel in FRAME_CHANNELS}
    for frame in frames:
        for channel, descriptors in describe_frame(frame).items():
            samplers[channel].add(descriptors)
    return {
        channel: fit_codebook(sampler.sample(), dimensions=pca_dimensions(channel), name=channel)
        for channel, sampler in samplers.items()
    }


def our_histograms(
    encoders: dict[str, WordEncoder], channels: Sequence[str], frame: np.ndarray
) -> dict[str, np.ndarray]:
    described = describe_frame(frame, channels)
    return {channel: encoders[channel].histogram(described[channel]) for channel in channels}


class Baseline:
    """The dense channels as one would first write them: OpenCV's SIFT, then NumPy in float32."""

    def __init__(self, codebooks: dict[str, Codebook]) -> None:
        self._codebooks = codebooks
        self._sift = cv2.SIFT.create(sigma=CAMERA_SIGMA)
        self._keypoints = [
            cv2.KeyPoint(x, y, radius / 3, 0)
            for radius in DENSE_RADII.values()
            for y in grid_centres(HEIGHT, radius)
            for x in grid_centres(WIDTH, radius)
        ]
        self._small = len(grid_centres(HEIGHT, 8)) * len(grid_centres(WIDTH, 8))

    def sift(self, plane: np.ndarray) -> list[np.ndarray]:
        """Describe both radii in one call, so that OpenCV prepares the plane once."""
        descriptors = self._sift.compute(plane, self._keypoints)[1]
        return np.split(descriptors / 512, [self._small])

    def histograms(self, frame: np.ndarray) -> dict[str, np.ndarray]:
        grey = self.sift(to_grey(frame))
        colours = [self.sift(plane) for plane in cv2.split(frame)]
        described = {}
        for index, patches in enumerate(DENSE_RADII):
            described[f"{patches}-sift"] = grey[index]
            described[f"{patches}-csift"] = np.hstack([colour[index] for colour in colours])
        return {name: assign(rows, self._codebooks[name]) for name, rows in described.items()}


def assign(patches: np.ndarray, codebook: Codebook) -> np.ndarray:
    words = codebook.words
    if codebook.projection is not None:
        patches = patches @ codebook.projection.T
    squared = np.vecdot(patches, patches)[:, None] - 2 * patches @ words.T + np.vecdot(words, words)
    kernel = np.exp(squared / (-2 * codebook.sigma**2))
    return (kernel / kernel.sum(axis=1, keepdims=True)).mean(axis=0)


def to_grey(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)


def vlfeat_sift(vlfeat: VLFeat, flat_window: bool, frame: np.ndarray) -> list[np.ndarray]:
    grey = to_grey(frame).astype(np.float32)
    return [
        vlfeat.dense_sift(grey, GRID_STEP, radius // 2, flat_window)
        for radius in DENSE_RADII.values()
    ]


def race(
    jobs: dict[str, Job], frames: Sequence[np.ndarray], rounds: int, clock: Clock
) -> dict[str, float]:
    """Return each job's milliseconds a frame."""
    for job in jobs.values():
        job(frames[0])
    times_s = {name: np.zeros(rounds) for name in jobs}
    for turn in range(rounds):
        for frame in frames:
            for name, job in jobs.items():
                times_s[name][turn] += seconds(partial(job, frame), clock)
    return {name: 1000 * float(np.median(spent)) / len(frames) for name, spent in times_s.items()}


def report(title: str, times: dict[str, float], target: float) -> bool:
    """Print the times, and tell whether ours is `target` times as fast as all the others."""
    print(title)
    for name, milliseconds in times.items():
        print(f"  {name:28}{milliseconds:8.1f} ms {milliseconds / times['ours']:6.2f} × ours")
    met = all(spent >= target * times["ours"] for name, spent in times.items() if name != "ours")
    print(f"  target of {target:g} ×: {'met' if met else 'MISSED'}")
    return met


def sift_jobs(baseline: Baseline) -> dict[str, Job]:
    jobs: dict[str, Job] = {
        "ours": partial(describe_frame, channels=("dense8-sift", "dense16-sift")),
        "OpenCV": lambda frame: baseline.sift(to_grey(frame)),
    }
    try:
        vlfeat = VLFeat()
    except OSError:
        print("VLFeat is left out: install libvlfeat-dev.", file=sys.stderr)
        return jobs
    jobs["VLFeat"] = partial(vlfeat_sift, vlfeat, False)
    jobs["VLFeat, flat window"] = partial(vlfeat_sift, vlfeat, True)
    return jobs


def channel_jobs(encoders: dict[str, WordEncoder]) -> dict[str, Job]:
    subsets = {channel: [channel] for channel in FRAME_CHANNELS}
    subsets |= {"four dense": DENSE, "all six": list(FRAME_CHANNELS)}
    return {name: partial(our_histograms, encoders, subset) for name, subset in subsets.items()}


def descriptors(
    video: Path,
    count: Annotated[int, Option("--frames")] = 5,
    rounds: Rounds = 5,
    threads: int = 1,
    widths: Annotated[list[int] | None, Option(help="Also time each channel at these.")] = None,
) -> None:
    """Contenders take turns on each 640 × 360 frame, and each figure is the median of the rounds.
    On one thread the clock is CPU time, and on more it is wall time. The exit status is 1 if a
    target is missed. Unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE first: they can slow the
    baseline.
    """
    threadpool_limits(threads)
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    clock = time.process_time if threads == 1 else time.perf_counter
    run = partial(race, rounds=rounds, clock=clock)

    codebooks = fit_codebooks(read_frames(video, CODEBOOK_FRAMES))
    print("Words:", ", ".join(f"{name} {len(book.words)}" for name, book in codebooks.items()))
    encoders = {channel: WordEncoder(codebook) for channel, codebook in codebooks.items()}
    frames = read_frames(video, count)
    baseline, ours = Baseline(codebooks), partial(our_histograms, encoders, DENSE)

    dense_times = run({"ours": ours, "OpenCV and NumPy": baseline.histograms}, frames)
    met = report("The four dense channels' histograms", dense_times, TARGET_SPEEDUP)
    middle = frames[len(frames) // 2]
    expected, found = baseline.histograms(middle), ours(middle)
    distance = max(np.abs(found[channel] - expected[channel]).sum() for channel in DENSE)
    print(f"  largest L1 distance between the two, on one frame: {distance:.2%}")
    met &= report("Dense SIFT on grey, both radii", run(sift_jobs(baseline), frames), 1)

    for width in widths or ():
        size = (width, width * HEIGHT // WIDTH)
        resized = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
        print(f"From frame to histogram at {size[0]} × {size[1]}")
        for name, milliseconds in run(channel_jobs(encoders), resized).items():
            print(f"  {name:28}{milliseconds:8.1f} ms")
    sys.exit(not met)
