"""The genres as a forest. A flat list is one in which no genre has a parent."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


class Hierarchy:
    """Arithmetic along the branches. Every array that it takes is (videos, genres).

    Attributes:
        parents: each genre's parent as a column, or −1 at the top.
        levels: the columns at each depth, the top first.
    """

    def __init__(self, parents: Sequence[int]) -> None:
        self.parents = np.array(parents, int)
        self.levels = [np.flatnonzero(self.parents < 0)]
        while len(below := np.flatnonzero(np.isin(self.parents, self.levels[-1]))):
            self.levels.append(below)

    def totals(self, values: np.ndarray, combine: np.ufunc = np.add) -> np.ndarray:
        """Return each genre's value combined with those of all its descendants."""
        totals = values.T.copy()
        for level in self.levels[:0:-1]:
            combine.at(totals, self.parents[level], totals[level])
        return totals.T

    def with_ancestors(self, marked: np.ndarray) -> np.ndarray:
        """Mark the ancestors too: a label on a child is one on its parent."""
        return self.totals(marked, np.logical_or)

    def with_descendants(self, marked: np.ndarray) -> np.ndarray:
        marked = marked.copy()
        for level in self.levels[1:]:
            marked[:, level] |= marked[:, self.parents[level]]
        return marked

    def deepest(self, marked: np.ndarray) -> np.ndarray:
        """Keep the marks that no mark on a descendant implies."""
        closed, implied = self.with_ancestors(marked).T, np.zeros_like(marked).T
        for level in self.levels[1:]:
            np.logical_or.at(implied, self.parents[level], closed[level])
        kept: np.ndarray = marked & ~implied.T
        return kept

    def descend(self, totals: np.ndarray, least: float) -> np.ndarray:
        """Return a column a video: the best branch, followed down while a child has `least`."""
        chosen = self.levels[0][totals[:, self.levels[0]].argmax(1)]
        for level in self.levels[1:]:
            children = np.where(self.parents[level] == chosen[:, None], totals[:, level], -1)
            chosen = np.where(children.max(1) >= least, level[children.argmax(1)], chosen)
        return chosen
