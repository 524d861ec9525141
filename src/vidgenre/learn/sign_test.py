"""The exact paired test of two models' right and wrong answers on the same videos."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

SIGNIFICANCE = 0.05


def chance_of_so_few_wins(leads: Sequence[int] | np.ndarray) -> float:
    """Return the one-sided p-value that a model is behind another only by chance.

    If the two are equally good, each group's lead was as likely to go the other way. With one video
    a group, this is the sign test, which is also McNemar's exact test.

    Args:
        leads: for each independent group, how many more of its videos the model has right than the
            other one has. It is negative where the model has fewer.
    """
    leads = np.asarray(leads, int)
    length = int(np.abs(leads).sum()) + 1
    # The wins are a sum of one coin toss a group, so their Fourier transforms multiply.
    turns = np.exp(-2j * np.pi * np.fft.rfftfreq(length))
    transform = np.ones_like(turns)
    for size, groups in zip(*np.unique(np.abs(leads), return_counts=True), strict=True):
        transform *= ((1 + turns**size) / 2) ** groups
    chances = np.fft.irfft(transform, length)
    return float(np.clip(chances[: leads[leads > 0].sum() + 1].sum(), 0, 1))
