"""What runs on a cluster's worker. Features go into the shared cache, never over the network."""

from __future__ import annotations

import os
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

from vidgenre.extraction.item import extract_one
from vidgenre.extraction.plan import Plan
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Video
from vidgenre.store.feature_cache import Cache

# Beyond decoding, a video may have to wait for the networks to be downloaded and loaded.
NETWORKS_LIMIT_S = 900.0

_thread = threading.local()


@dataclass(frozen=True)
class Job:
    """What all the videos of a run have in common. It is sent once to each worker."""

    extractors: Plan
    cache: Cache
    device: str
    time_limit_s: float


@dataclass(frozen=True)
class WorkerResult:
    """A worker's whole answer: why the video failed, if it did, and where its features are.

    Attributes:
        unseen: the video's files that the worker may not read.
        number_format: the worker's, which is part of the cache keys.
    """

    error: str | None = None
    unseen: tuple[Path, ...] = ()
    number_format: str | None = None


def check_worker(job: Job, key: str) -> str:
    """Write an entry for the caller to look for, and name the cores that this worker runs on."""
    job.cache.put(key, Features())
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return f"{socket.gethostname()} {cores}"


def work(job: Job, video: Video, sharing: int) -> WorkerResult:
    """Fill the cache for one video, on cores that `sharing` workers have between them."""
    # Dask cannot time a task out. The worker's nanny replaces the process.
    limit_s = min(2 * job.time_limit_s + NETWORKS_LIMIT_S, threading.TIMEOUT_MAX)
    watchdog = threading.Timer(limit_s, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        runtime = Runtime(job.device, max(1, usable_cores() // sharing))
        found = extract_one(video, job.extractors, job.cache, _decoder(job.time_limit_s), runtime)
        files = filter(None, (video.path, video.transcript, *video.metadata))
        return WorkerResult(
            found.error if found.status == "failed" else None,
            tuple(
                path for path in files if isinstance(path, Path) and not os.access(path, os.R_OK)
            ),
            runtime.number_format,
        )
    finally:
        watchdog.cancel()


def _decoder(time_limit_s: float) -> Decoder:
    """Return this thread's decoder, which is kept from one video, and one run, to the next."""
    if getattr(_thread, "time_limit_s", None) != time_limit_s:
        _thread.decoder, _thread.time_limit_s = Decoder(time_limit_s), time_limit_s
    decoder: Decoder = _thread.decoder
    return decoder
