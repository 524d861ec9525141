"""Exact 95% intervals for a share that was counted on a random sample."""

from __future__ import annotations

from bisect import bisect_left

import numpy as np

_TAIL = 0.025


def exact_interval(right: float, checked: float) -> tuple[float, float]:
    """Return Clopper and Pearson's interval for the share that is right in an endless supply."""
    from scipy.special import betaincinv

    wrong = checked - right
    low = betaincinv(right, wrong + 1, _TAIL) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 1 - _TAIL) if wrong > 0 else 1
    return float(low), float(high)


def most_in_population(found: int, drawn: int, population: int) -> int:
    """Return how many of a kind a population may hold, if `found` of `drawn` were of that kind.

    This is the upper end of the exact interval for drawing without replacement. With any more,
    a sample would show so few less than once in 40 times.
    """
    possible = range(found, population - (drawn - found) + 1)
    too_many = bisect_left(
        possible, True, key=lambda total: _at_most(found, drawn, total, population) < _TAIL
    )
    return possible[too_many - 1]


def _at_most(found: int, drawn: int, total: int, population: int) -> float:
    """Return the hypergeometric chance of drawing `found` or fewer of `total`."""
    from scipy.special import gammaln

    def log_ways(among: int, taken: np.ndarray | int) -> np.ndarray:
        ways: np.ndarray = gammaln(among + 1) - gammaln(taken + 1) - gammaln(among - taken + 1)
        return ways

    counts = np.arange(max(0, drawn - (population - total)), found + 1)
    ways = log_ways(total, counts) + log_ways(population - total, drawn - counts)
    return float(np.exp(ways - log_ways(population, drawn)).sum())
