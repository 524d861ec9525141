"""Handing videos to a Dask cluster's workers, one each at a time.

We place every task ourselves. Dask would queue several on a worker, and blame them all when one
of them kills it.
"""

from __future__ import annotations

import asyncio
import logging
import os
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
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
from vidgenre.extraction.worker import Job, WorkerResult, check_worker, work
from vidgenre.records import Video

log = logging.getLogger(__name__)

CONNECT_LIMIT_S = 10.0
WORKERS_LIMIT_S = 120.0
_MENTION_WAITING_S = 10.0
_POLL_EVERY_S = 0.25
_END_LIMIT_S = 10.0
_MOST_DEATHS = 3
_ALIKE = "Install the same version of vidgenre, with the extra `cluster`, on every machine."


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

    def __init__(self, job: Job, address: str | None, workers: int) -> None:
        self.ended: Future[Any] = Future()
        self._job, self._pickled_job = job, dumps(job)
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

        def run(function: Callable[..., object], *arguments: object) -> Any:
            key = f"vidgenre-{uuid.uuid4().hex}"
            return client.submit(function, *arguments, key=key, workers=[worker])

        try:
            job = await self._admit(worker, run)
            while True:
                task = await self._waiting.get()
                sharing = self._workers or list(self._cores.values()).count(self._cores[worker])
                try:
                    result = await run(work, job, task.video, sharing)
                except BaseException:
                    self._try_again(task)
                    raise
                _check_files(result)
                task.done.set_result(result)
        except (KilledWorker, FutureCancelledError):
            return
        except VidgenreError as error:
            raise type(error)(f"On the worker {worker}: {error}") from error
        except Exception as error:
            await self._list_workers(client)
            raise SetupError(f"The worker {worker} cannot work ({error!r}). {_ALIKE}") from error

    async def _admit(self, worker: str, run: Callable[..., Any]) -> Any:
        """Return the job as that worker holds it, once it proves to be set up as we are."""
        # None of our code runs there before this, since it may be missing or different.
        theirs, ours = await run(metadata.version, "vidgenre"), metadata.version("vidgenre")
        if theirs != ours:
            raise SetupError(f"it has vidgenre {theirs}, and this machine {ours}. {_ALIKE}")
        job, key, cache = run(pickle.loads, self._pickled_job), uuid.uuid4().hex, self._job.cache
        try:
            cores = await run(check_worker, job, key)
            cache.refresh(key)
            if key not in cache:
                raise SetupError(
                    f"its {cache.root} is not this machine's. Give --cache a folder that every "
                    "machine shares under the same path."
                )
        finally:
            cache.remove(key)
        self._cores[worker] = cores
        return job

    def _try_again(self, task: _Task) -> None:
        task.deaths += 1
        if task.deaths < _MOST_DEATHS:
            self._waiting.put_nowait(task)
        else:
            problem = f"{task.deaths} workers died or hung on it. Check it, and their memory."
            task.done.set_result(WorkerResult(failure(task.video, problem).error))


def _check_files(result: WorkerResult) -> None:
    for path in result.unseen:
        if os.access(path, os.R_OK):
            raise SetupError(
                f"it cannot read {path}. Keep the videos in a folder that every machine shares "
                "under the same path."
            )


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
