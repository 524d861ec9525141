"""`vidgenre extract`."""

from __future__ import annotations

from collections import deque

import vidgenre
from vidgenre.cli import options as shared
from vidgenre.cli.console import Tally, progress_bars


def extract(
    inputs: shared.Inputs,
    model: shared.Model = None,
    recipe: shared.Recipe = None,
    use: shared.Use = None,
    detectors: shared.Detectors = None,
    cache: shared.Cache = None,
    device: shared.Device = "auto",
    workers: shared.Workers = None,
    scheduler: shared.Scheduler = None,
    time_limit: shared.TimeLimit = shared.TIME_LIMIT_S,
) -> None:
    """Fill the feature cache, so that later commands need not read the videos."""
    tally = Tally()
    with progress_bars() as progress:
        machine = shared.machine(cache, device, workers, scheduler, time_limit, progress)
        records = vidgenre.extract(
            inputs, model=model, recipe=recipe, use=use, detectors=detectors, **machine
        )
        deque(tally.count(records), maxlen=0)
    tally.finish()
