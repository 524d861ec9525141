"""What runs on a cluster's worker. It keeps nothing: new cache entries go back to the caller."""

from __future__ import annotations

import os
import socket
import threading
from dataclasses import dataclass, field

from vidgenre.errors import MediaError
from vidgenre.extraction.item import extract_one
from vidgenre.extraction.payload import MemoryCache, Payload
from vidgenre.extraction.plan import Plan
from vidgenre.media import Decoder
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Video
from vidgenre.remote import Address, Location

# Beyond decoding, a video may have to wait for the networks to be downloaded and loaded.
NETWORKS_LIMIT_S = 900.0

_thread = threading.local()


@dataclass(frozen=True)
class Job:
    """What all the videos of a run have in common. It is sent once to each worker."""

    extractors: Plan
    device: str
    time_limit_s: float


@dataclass(frozen=True, repr=False)
class WorkerResult:
    """A worker's whole answer: why the video failed, if it did, and the entries that it computed.

    Attributes:
        number_format: the worker's, which is part of the cache keys.
        unseen: the places in `files_to_read` of the files that the worker cannot read.
    """

    error: str | None = None
    entries: dict[str, bytes] = field(default_factory=dict)
    number_format: str | None = None
    unseen: tuple[int, ...] = ()


def describe_worker(job: Job) -> tuple[str, str]:
    """Name the cores that this worker runs on, and its likely number format."""
    cores = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
    return f"{socket.gethostname()} {cores}", Runtime(job.device).number_format


def work(job: Job, payload: Payload, sharing: int) -> WorkerResult:
    """Compute what one video lacks, on cores that `sharing` workers have between them."""
    from distributed import get_worker

    # Dask cannot time a task out. The worker's nanny replaces the process.
    limit_s = min(2 * job.time_limit_s + NETWORKS_LIMIT_S, threading.TIMEOUT_MAX)
    watchdog = threading.Timer(limit_s, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    try:
        runtime = Runtime(job.device, max(1, usable_cores() // sharing))
        cache = MemoryCache(entries=dict(payload.entries))
        with payload.unpacked(get_worker().local_directory) as video:
            found = extract_one(video, job.extractors, cache, _decoder(job.time_limit_s), runtime)
        suspects = [] if found.status == "ok" else files_to_read(payload.video)
        return WorkerResult(
            found.error if found.status == "failed" else None,
            {key: entry for key, entry in cache.entries.items() if key not in payload.entries},
            runtime.number_format,
            tuple(place for place, file in enumerate(suspects) if not is_readable(file)),
        )
    finally:
        watchdog.cancel()


def files_to_read(video: Video) -> list[Location]:
    """Return the files that a worker must reach by itself, since no payload holds them."""
    remote = [file for file in (video.transcript, *video.metadata) if isinstance(file, Address)]
    return [video.path, *remote] if video.path else [*remote]


def is_readable(file: Location) -> bool:
    """Tell whether this machine can read a file now, whatever its server has said before."""
    try:
        if isinstance(file, Address):
            return file.with_state(None).is_file()
        return os.access(file, os.R_OK)
    except MediaError:
        return False


def _decoder(time_limit_s: float) -> Decoder:
    """Return this thread's decoder, which is kept from one video, and one run, to the next."""
    if getattr(_thread, "time_limit_s", None) != time_limit_s:
        _thread.decoder, _thread.time_limit_s = Decoder(time_limit_s), time_limit_s
    decoder: Decoder = _thread.decoder
    return decoder
