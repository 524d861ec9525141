"""Handing videos to a Dask cluster's workers, one each at a time.

We place every task ourselves. Dask would queue several on a worker, and blame them all when one
of them kills it, as `python -m benchmarks alternatives dask-placement` shows.
"""

from __future__ import annotations

import asyncio
import logging
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from importlib import metadata
from itertools import count
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError
from distributed.protocol.pickle import dumps
from distributed.versions import VersionMismatchWarning

from vidgenre.errors import SetupError, VidgenreError
from vidgenre.extraction.item import failure
from vidgenre.extraction.local_cluster import local_cluster
from vidgenre.extraction.payload import Payload
from vidgenre.extraction.worker import (
    Job,
    WorkerResult,
    describe_worker,
    files_to_read,
    is_readable,
    work,
)
from vidgenre.networks import Runtime
from vidgenre.records import Video
from vidgenre.remote import Address, without_signatures
from vidgenre.store.feature_cache import Cache, from_bytes

log = logging.getLogger(__name__)

CONNECT_LIMIT_S = 10.0
WORKERS_LIMIT_S = 120.0
_MENTION_WAITING_S = 10.0
_POLL_EVERY_S = 0.25
_END_LIMIT_S = 10.0
_MOST_DEATHS = 3
_ALIKE = "Install the same version of vidgenre, with the extra `cluster`, on every machine."
_REACH = "Check its connection to the server, and its own AWS settings or ~/.netrc."
_SHARE = "Keep the videos in S3, on the web, or in a folder that has one path on every machine."


@dataclass(order=True)
class _Task:
    """Ordered as the results are, so that a video that is tried again goes first."""

    number: int
    video: Video = field(compare=False)
    done: Future[WorkerResult] = field(default_factory=Future, compare=False)
    deaths: int = field(default=0, compare=False)


class Cluster:
    """The scheduler at `address`, or else a new local one with `workers`, driven by a thread.

    Attributes:
        ended: holds the error that stopped the whole run, if one does.
    """

    def __init__(self, job: Job, cache: Cache, address: str | None, workers: int) -> None:
        self.ended: Future[Any] = Future()
        self._job, self._pickled_job, self._cache = job, dumps(job), cache
        self._address, self._workers = address, workers
        self._name = f"the scheduler at {address}" if address else "the local cluster"
        self._numbers = count()
        self._waiting: asyncio.PriorityQueue[_Task] = asyncio.PriorityQueue()
        self._cores: dict[str, str] = {}  # Of each worker that has passed its checks.
        self._loop = asyncio.new_event_loop()
        self._main = self._loop.create_task(self._run())
        self._thread = threading.Thread(target=self._drive, name="vidgenre-cluster", daemon=True)
        self._thread.start()

    @property
    def size(self) -> int:
        """The number of workers that take videos."""
        return len(self._cores)

    def submit(self, video: Video) -> Future[WorkerResult]:
        """Queue a video. The result comes once it has failed, or is in the cache."""
        task = _Task(next(self._numbers), video)
        self._call(self._waiting.put_nowait, task)
        return task.done

    def close(self) -> None:
        self._call(self._main.cancel)
        self._thread.join(_END_LIMIT_S)

    def _call(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # The loop is closed, and `ended` says why.
            self._loop.call_soon_threadsafe(function, *arguments)

    def _drive(self) -> None:
        self._loop.set_exception_handler(lambda _, context: log.debug("Dask: %s", context))
        with _quiet(), asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            try:
                runner.get_loop().run_until_complete(self._main)
            except BaseException as error:
                self.ended.set_exception(error)

    async def _run(self) -> None:
        serving: dict[str, asyncio.Task[None]] = {}
        async with self._connected() as client:
            try:
                await self._supervise(client, serving)
            finally:
                for task in serving.values():
                    task.cancel()

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        async with AsyncExitStack() as stack:
            address, key = self._address, None
            if not address:
                address, key = await stack.enter_async_context(local_cluster(self._workers))
            try:
                client = await Client(
                    address,
                    security=key,
                    timeout=CONNECT_LIMIT_S,
                    asynchronous=True,
                    set_as_default=False,
                    direct_to_workers=False,
                )
            except Exception as error:
                raise SetupError(
                    f"Cannot reach {self._name} ({error}). Check the address, and that "
                    "`dask scheduler` is running there."
                ) from error
            try:
                yield client
            finally:
                with suppress(Exception):
                    await asyncio.wait_for(client.close(), _END_LIMIT_S / 4)

    async def _supervise(self, client: Client, serving: dict[str, asyncio.Task[None]]) -> None:
        """Keep a task serving each worker, as workers come and go."""
        idle_since, mentioned = time.monotonic(), False
        while True:
            present = await self._list_workers(client)
            for worker, task in list(serving.items()):
                if task.done() or worker not in present:
                    del serving[worker]
                    self._cores.pop(worker, None)
                    if not task.cancel() and not task.cancelled():
                        task.result()
            for worker in present - serving.keys():
                serving[worker] = asyncio.create_task(self._serve(client, worker))

            if self._cores or self._waiting.empty():
                idle_since = time.monotonic()
            elif time.monotonic() - idle_since > WORKERS_LIMIT_S:
                raise SetupError(
                    f"No worker of {self._name} was ready for {WORKERS_LIMIT_S:g} s. Start some "
                    "with `dask worker`, and run the same command again; finished videos are kept."
                )
            elif time.monotonic() - idle_since > _MENTION_WAITING_S and not mentioned:
                log.info("Waiting for workers to join %s.", self._name)
                mentioned = True
            await asyncio.sleep(_POLL_EVERY_S)

    async def _list_workers(self, client: Client) -> set[str]:
        try:
            async with asyncio.timeout(WORKERS_LIMIT_S):
                return set(await client.nthreads())
        except Exception as error:
            raise SetupError(
                f"Lost the connection to {self._name}. Run the same command again once it is "
                "back; finished videos are kept."
            ) from error

    async def _serve(self, client: Client, worker: str) -> None:
        """Check one worker, and feed it until it dies."""

        def submit(function: Callable[..., object], *arguments: object) -> Any:
            key = f"vidgenre-{uuid.uuid4().hex}"
            return client.submit(function, *arguments, key=key, workers=[worker])

        async def run(function: Callable[..., object], *arguments: object) -> Any:
            try:
                return await submit(function, *arguments)
            except (KilledWorker, FutureCancelledError):
                raise
            except VidgenreError as error:
                raise type(error)(f"On the worker {worker}: {error}") from error
            except Exception as error:
                await self._list_workers(client)
                problem = f"The worker {worker} cannot work ({error!r}). {_ALIKE}"
                raise SetupError(without_signatures(problem)) from None

        with suppress(KilledWorker, FutureCancelledError):
            # None of our code runs there before this, since it may be missing or different.
            theirs, ours = await run(metadata.version, "vidgenre"), metadata.version("vidgenre")
            if theirs != ours:
                raise SetupError(
                    f"The worker {worker} has vidgenre {theirs}, and this machine {ours}. {_ALIKE}"
                )
            job = submit(pickle.loads, self._pickled_job)
            self._cores[worker], number_format = await run(describe_worker, job)
            while True:
                task = await self._waiting.get()
                sharing = self._workers or list(self._cores.values()).count(self._cores[worker])
                try:
                    payload = await asyncio.to_thread(self._pack, task.video, number_format)
                    result = await run(work, job, payload, sharing)
                    await asyncio.to_thread(self._receive, worker, task.video, result)
                except BaseException:
                    self._try_again(task)
                    raise
                number_format = result.number_format
                task.done.set_result(replace(result, entries={}))

    def _pack(self, video: Video, number_format: str) -> Payload:
        runtime = Runtime(computed_in=number_format)
        return Payload.pack(video, self._job.extractors, self._cache, runtime)

    def _receive(self, worker: str, video: Video, result: WorkerResult) -> None:
        """Store a worker's entries. Stop the run if the worker is at fault, and not the video."""
        for key, entry in result.entries.items():
            self._cache.put(key, from_bytes(entry))
        for file in (files_to_read(video)[place] for place in result.unseen):
            if is_readable(file):
                remedy = _REACH if isinstance(file, Address) else _SHARE
                raise SetupError(
                    f"The worker {worker} cannot read {file}, though this machine can. {remedy} "
                    f"Finished videos are kept. The worker says: {result.error or 'it is missing.'}"
                )

    def _try_again(self, task: _Task) -> None:
        task.deaths += 1
        if task.deaths < _MOST_DEATHS:
            self._waiting.put_nowait(task)
        else:
            problem = f"{task.deaths} workers died or hung on it. Check it, and their memory."
            task.done.set_result(WorkerResult(failure(task.video, problem).error))


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence Dask's reports of lost connections and the like, which we report in our own words."""
    warnings.filterwarnings("ignore", category=VersionMismatchWarning)
    warnings.filterwarnings("ignore", "Sending large graph", module="distributed")
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado")]
    loggers.append(logging.getLogger("tornado.application"))
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
