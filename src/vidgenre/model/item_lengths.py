"""How long each genre's items last, as labelled parts show it. A timeline expects such lengths."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from vidgenre.model.training_set import TrainingSet

_LEAST_ITEMS = 3
_TOUCHING_S = 3.0


def item_lengths_s(collection: TrainingSet) -> tuple[float, ...]:
    """Return each genre's median length, or 0 where too few items show it; nothing if none do.

    An item is a run of parts with the same genres. It counts only if it borders on another item,
    since a part that stands alone may be a mere excerpt.
    """
    parts = sorted(
        (str(video.path or video.transcript), *video.part, tuple(np.flatnonzero(labels).tolist()))
        for one, labels in zip(collection.videos, collection.labels, strict=True)
        if (video := one.video).end_s is not None
    )
    chains: list[list[tuple[str, float, float, tuple[int, ...]]]] = []
    for part in parts:
        last = chains[-1][-1] if chains else None
        if not last or last[0] != part[0] or abs(part[1] - last[2]) > _TOUCHING_S:
            chains.append([])
        chains[-1].append(part)
    lengths_s: list[list[float]] = [[] for _ in range(collection.labels.shape[1])]
    for chain in chains:
        items = [(columns, list(run)) for columns, run in groupby(chain, lambda part: part[3])]
        for columns, run in items if len(items) > 1 else ():
            for column in columns:
                lengths_s[column].append(run[-1][2] - run[0][1])
    found = tuple(float(np.median(own)) if len(own) >= _LEAST_ITEMS else 0.0 for own in lengths_s)
    return found if any(found) else ()
