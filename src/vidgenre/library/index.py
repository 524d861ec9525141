"""The mean embeddings of a library's videos, held in memory for searching and grouping."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from vidgenre.learn.neighbours import reduced
from vidgenre.library import embeddings
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection, read_state
from vidgenre.library.videos import Contents
from vidgenre.model import Model
from vidgenre.model.channels.channel import unit


@dataclass(frozen=True, eq=False)
class Matrix:
    """One source's embeddings: a row for each video that has it, then those of timelines.

    Attributes:
        videos: each row's place in the index.
        serials: the key of each row's parts.
        means: float32 (rows, width), each of length 1.
        whole: how many of the rows are whole videos. They are in the order of their serials.
    """

    videos: np.ndarray
    serials: np.ndarray
    means: np.ndarray
    whole: int

    @cached_property
    def centre(self) -> np.ndarray:
        centre: np.ndarray = self.means[: self.whole].mean(0)
        return centre


@dataclass(frozen=True, eq=False)
class Index:
    """The listed videos' `numbers` in rising order, and a matrix for each source that any has."""

    numbers: np.ndarray
    matrices: dict[str, Matrix]

    @cached_property
    def vectors(self) -> np.ndarray:
        """A short vector for each video, of all its sources: of length 1, or 0 if it has none."""
        blocks = [np.zeros((len(self.numbers), 0), np.float32)]
        for matrix in self.matrices.values():
            own = reduced(matrix.means[: matrix.whole])
            blocks.append(np.zeros((len(self.numbers), own.shape[1]), np.float32))
            blocks[-1][matrix.videos[: matrix.whole]] = own
        return unit(np.hstack(blocks))

    def places(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of these videos the index has, and the places of those."""
        has = np.isin(numbers, self.numbers)
        return has, np.searchsorted(self.numbers, numbers[has])

    def vectors_of(self, numbers: Sequence[int]) -> np.ndarray:
        has, places = self.places(np.array(numbers, np.int64))
        vectors = np.zeros((len(numbers), self.vectors.shape[1]), np.float32)
        vectors[has] = self.vectors[places]
        return vectors


class IndexCache:
    """Holds the index until a sync changes it. A label does not."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._held: tuple[object, Index] | None = None

    def get(self, connection: Connection, model: Model) -> Index:
        spaces = {source: embeddings.space(model, source) for source in embeddings.embedders(model)}
        state = spaces, embeddings.last_serial(connection), read_state(connection, Contents).scans
        with self._turn:
            if not self._held or self._held[0] != state:
                self._held = None  # Two at once would double the memory.
                self._held = state, _load(connection, spaces)
            return self._held[1]


def _load(connection: Connection, spaces: Mapping[str, str]) -> Index:
    readable = (Selection(connection, status=one).numbers("random") for one in ("ok", "partial"))
    numbers, matrices = np.array(sorted(chain(*readable)), np.int64), {}
    for source, network in spaces.items():
        keys = embeddings.keys(connection, source, network)
        keys = keys[np.isin(keys[:, 1], numbers)]
        serials, videos, stretches = keys[np.argsort(keys[:, 2], kind="stable")].T.copy()
        if whole := int((stretches == 0).sum()):
            places = np.asarray(np.searchsorted(numbers, videos))
            matrices[source] = Matrix(places, serials, embeddings.means(connection, serials), whole)
    return Index(numbers, matrices)
