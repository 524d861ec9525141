"""What one video that kills its worker costs the others, if Dask places the tasks.

With vidgenre's own placement, none fails or is begun again, as tests/extraction/test_cluster.py
checks.
"""

from __future__ import annotations

import logging
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import dask
from distributed import Client, LocalCluster, as_completed

VIDEOS, DEADLY = 16, 4


def work(diary: Path, number: int) -> None:
    with diary.open("a") as file:
        print(number, file=file)
    time.sleep(0.2)
    if number == DEADLY:
        os._exit(1)


def losses(workers: int, diary: Path) -> str:
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
    with cluster, Client(cluster) as client:
        # No future is kept once it is done, or Dask would compute lost results again.
        tasks = as_completed(client.map(partial(work, diary), range(VIDEOS)))
        failed = sum(task.status == "error" for task in tasks) - 1
    begun = [number for number in map(int, diary.read_text().split()) if number != DEADLY]
    return f"{failed} sound videos fail, and {len(begun) - len(set(begun))} are begun again"


def dask_placement() -> None:
    dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"})
    for workers in (1, 2):
        with tempfile.TemporaryDirectory() as folder:
            print(f"{workers} workers: {losses(workers, Path(folder, 'diary'))}", flush=True)
