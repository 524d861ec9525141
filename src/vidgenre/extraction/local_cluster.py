"""A local cluster, kept in a process of its own.

There, Dask cannot run the user's script again in each worker, change the user's environment or
log to the terminal. The process ends when its standard input closes, so it outlives no run.
"""

from __future__ import annotations

import asyncio
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from vidgenre.errors import SetupError
from vidgenre.media import child_command

_LOOPBACK = "127.0.0.1"
_END_LIMIT_S = 5.0
_SETTINGS: dict[str, object] = {
    # Otherwise a worker that crashes several times in a row is closed for good.
    "distributed.deploy.lost-worker-timeout": "365d",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Dask's value makes the networks fetch every activation's memory from the kernel anew.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@asynccontextmanager
async def local_cluster(workers: int) -> AsyncIterator[tuple[str, Any]]:
    """Yield the address of a new cluster on loopback, and the key without which it is closed."""
    process = subprocess.Popen(
        child_command(__name__, workers),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Ctrl-C is ours to handle, and not each worker's.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )
    assert process.stdin and process.stdout
    answer: asyncio.Future[tuple[str, Any] | str] = asyncio.Future()
    listener = threading.Thread(target=_listen, args=(process, answer), daemon=True)
    listener.start()
    try:
        if isinstance(found := await answer, str):
            raise SetupError(
                f"The local cluster did not start ({found}). Leave out --workers, or install "
                'the extra again: pip install ".[cluster]"'
            )
        yield found
    finally:
        process.stdin.close()
        listener.join(_END_LIMIT_S)
        process.kill()
        process.wait()


def _listen(process: subprocess.Popen[bytes], answer: asyncio.Future[Any]) -> None:
    """Pass on the first answer, and return once every process that shares the pipe has ended."""
    assert process.stdout
    with process.stdout as pipe:
        try:
            found = pickle.load(pipe)
        except (EOFError, pickle.UnpicklingError):
            found = "its process ended"
        with suppress(RuntimeError):  # The run is over already.
            answer.get_loop().call_soon_threadsafe(
                lambda: None if answer.done() else answer.set_result(found)
            )
        while pipe.read(4096):
            pass


def serve(workers: int) -> None:
    """Run the cluster, and write its address and key, or why it failed, to standard output."""
    scratch = tempfile.mkdtemp(prefix="vidgenre-")
    # On Windows, a new process hangs if it inherits a pipe that a thread is waiting to read.
    from_parent = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=(from_parent, scratch)).start()
    try:
        asyncio.run(_run(workers, scratch))
    except Exception as error:
        _answer(repr(error))


async def _run(workers: int, scratch: str) -> None:
    import dask
    from distributed import LocalCluster

    dask.config.set({**_SETTINGS, "temporary-directory": scratch})
    cluster = await LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        processes=True,  # Without, Dask opens a socket to a public address.
        host=_LOOPBACK,
        security=True,  # Or any user of this machine could run code as ours.
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        memory_limit=0,  # Dask would take the networks for a leak, and pause the worker.
        asynchronous=True,
    )
    _answer((cluster.scheduler_address, cluster.security))
    cluster.scale(workers)
    await asyncio.Event().wait()


def _answer(found: object) -> None:
    sys.stdout.buffer.write(pickle.dumps(found))
    sys.stdout.buffer.flush()


def _end_with_parent(from_parent: int, scratch: str) -> None:
    """Kill the workers outright: they hold nothing, and Dask's own shutdown waits for tasks."""
    try:
        os.read(from_parent, 1)
        for child in multiprocessing.active_children():
            child.kill()
        shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os._exit(0)
