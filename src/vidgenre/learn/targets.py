"""The labels that a step learns from, with the folds that keep it honest."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from vidgenre.learn.folds import grouped_folds

State = dict[str, np.ndarray]
"""What a step has learned, as named arrays; this is what a saved model holds."""


@dataclass(frozen=True, eq=False)
class Targets:
    """Labels for some videos.

    Attributes:
        labels: bool (videos, genres).
        groups: int (videos,); a group never spans folds.
        folds: int (videos,).
        multi_label: whether genres are independent, and not one a video.
    """

    labels: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    multi_label: bool

    @classmethod
    def of(
        cls, labels: np.ndarray, groups: np.ndarray, copies: np.ndarray, multi_label: bool
    ) -> Targets:
        """Make the folds. `copies` numbers the sets of videos with the same content.

        Where most videos are of genres that a single group supplies, as in one broadcaster's
        archive, grouped folds would hide each genre from its own test. Only copies then stay
        together.
        """
        lone = np.array([len(set(groups[column].tolist())) == 1 for column in labels.T])
        if labels[:, lone].any(1).mean() > 0.5 or len(set(groups.tolist())) < 3:
            groups = copies
        return cls(labels, groups, grouped_folds(labels, groups), multi_label)

    def only(self, rows: np.ndarray) -> Targets:
        return replace(
            self, labels=self.labels[rows], groups=self.groups[rows], folds=self.folds[rows]
        )

    def held_out(self) -> list[np.ndarray]:
        """Return a mask of each fold's videos."""
        return [self.folds == fold for fold in np.unique(self.folds)]

    def weights(self) -> np.ndarray:
        """Return how much each video counts: n videos of one group and genre count as √n.

        An uploader's hundredth episode says less about its genre than a new uploader's first.
        """
        cells = self.groups * self.labels.shape[1] + self.labels.argmax(1)
        _, cell, sizes = np.unique(cells, return_inverse=True, return_counts=True)
        weights: np.ndarray = sizes[cell] ** -0.5
        return weights
