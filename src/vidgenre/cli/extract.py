"""`vidgenre extract`."""

from __future__ import annotations

from collections import deque
from typing import Any

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import Tally, progress_bars


@shared.takes(shared.MODEL, shared.RECIPE, shared.COLUMNS, shared.MACHINE)
def extract(
    inputs: shared.Inputs,
    **keywords: Any,
) -> None:
    """Fill the feature cache, so that later commands need not read the videos."""
    tally = Tally()
    with progress_bars() as progress:
        records = vidgenre.extract(inputs, progress=progress, **keywords)
        deque(tally.count(records), maxlen=0)
    tally.finish()
