"""Extraction on a cluster: send it the videos that the cache lacks, and yield all in order."""

from __future__ import annotations

import logging
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from vidgenre.extraction.item import Extracted, NotCachedError, extract_one
from vidgenre.extraction.options import Options
from vidgenre.extraction.plan import Plan
from vidgenre.extraction.worker import Job, WorkerResult
from vidgenre.media import Decoder
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Video
from vidgenre.remote import Address
from vidgenre.store.feature_cache import Cache

if TYPE_CHECKING:
    from vidgenre.extraction.cluster import Cluster

log = logging.getLogger(__name__)

# Enough for the other workers to go on while one is held up by a slow video.
_AHEAD_A_WORKER = 16

_Sent = tuple[Video, Future[WorkerResult]]


def on_cluster(
    videos: Sequence[Video], plan: Plan, cache: Cache, options: Options
) -> Generator[Extracted, None, None]:
    """Yield results in order. The cluster is not touched until a video is not in the cache."""
    job = Job(plan, options.device, options.time_limit_s)
    ahead: deque[Extracted | _Sent] = deque()
    workers = min(options.workers or 0, len(videos))
    with closing(_Run(job, cache, options.scheduler, workers)) as run:
        for video in videos:
            ahead.append(run.start(video))
            while ahead and (len(ahead) > run.most_ahead or _is_ready(ahead[0])):
                yield run.finish(ahead.popleft())
        while ahead:
            yield run.finish(ahead.popleft())


def _is_ready(started: Extracted | _Sent) -> bool:
    return isinstance(started, Extracted) or started[1].done()


class _Run:
    """One run's use of a cluster."""

    def __init__(self, job: Job, cache: Cache, address: str | None, workers: int) -> None:
        self._job, self._cache, self._address, self._workers = job, cache, address, workers
        self._cluster: Cluster | None = None
        self._decoder = Decoder(job.time_limit_s)
        # The job's device is the workers'; this machine may have none.
        self._runtime = Runtime("auto" if address else job.device, usable_cores())
        self._workers_format: str | None = None

    @property
    def most_ahead(self) -> int:
        return _AHEAD_A_WORKER * max(1, self._workers, self._cluster.size if self._cluster else 0)

    def close(self) -> None:
        self._decoder.close()
        if self._cluster:
            self._cluster.close()

    def start(self, video: Video) -> Extracted | _Sent:
        """Return a video's result if the cache has it, or else send it to a worker."""
        if isinstance(video.path, Address):  # Both machines must take it for the same file.
            video = replace(video, path=video.path.looked_up())
        try:
            return self._extract(video, compute=False)
        except NotCachedError:
            from vidgenre.extraction.cluster import Cluster

            if not self._cluster:
                self._cluster = Cluster(self._job, self._cache, self._address, self._workers)
            return video, self._cluster.submit(video)

    def finish(self, started: Extracted | _Sent) -> Extracted:
        """Wait for what `start` began."""
        if isinstance(started, Extracted):
            return started
        video, done = started
        assert self._cluster
        wait([done, self._cluster.ended], return_when=FIRST_COMPLETED)
        result = (done if done.done() else self._cluster.ended).result()
        if result.error:
            return Extracted(video, "failed", error=result.error)
        self._workers_format = result.number_format
        try:
            return self._extract(video, compute=False)
        except NotCachedError:
            log.warning("%s or its cache entry has changed; reading it here.", video.id)
            return self._extract(video, compute=True)

    def _extract(self, video: Video, *, compute: bool) -> Extracted:
        extractors, cache = self._job.extractors, self._cache
        runtime = replace(self._runtime, computed_in=None if compute else self._workers_format)
        return extract_one(video, extractors, cache, self._decoder, runtime, lambda: compute)
