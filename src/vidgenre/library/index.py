"""The mean embeddings of a library's videos, held in memory for searching and grouping."""

from __future__ import annotations

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vidgenre.library.database import Connection, column, note, scalar
from vidgenre.library.embeddings import embedders, space
from vidgenre.model import Model
from vidgenre.model.channels.channel import unit

_CHUNK = 2000
# Videos are compared along each source's leading directions, as found in so many of them.
_DIRECTIONS, _SAMPLE = 48, 1000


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

    def reduced(self) -> np.ndarray:
        """Return the whole videos' rows, centred, along the leading directions."""
        means = self.means[: self.whole]
        sample = means[:: -(-len(means) // _SAMPLE)] - self.centre
        values, vectors = np.linalg.eigh(sample @ sample.T)
        axes = unit(vectors[:, values > 1e-4][:, -_DIRECTIONS:].T @ sample)
        return unit(means @ axes.T - self.centre @ axes.T)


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
            own = matrix.reduced()
            blocks.append(np.zeros((len(self.numbers), own.shape[1]), np.float32))
            blocks[-1][matrix.videos[: matrix.whole]] = own
        return unit(np.hstack(blocks))

    def places(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return which of these videos the index has, and the places of those."""
        has = np.isin(numbers, self.numbers)
        return has, np.searchsorted(self.numbers, numbers[has])


class IndexCache:
    """Holds the index until a sync changes it. A label does not."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._held: tuple[object, Index] | None = None

    def get(self, connection: Connection, model: Model) -> Index:
        spaces = {source: space(model, source) for source in embedders(model)}
        last = scalar(connection, "SELECT max(serial) FROM embeddings")
        state = spaces, last, note(connection, "scans")
        with self._turn:
            if not self._held or self._held[0] != state:
                self._held = None  # Two at once would double the memory.
                self._held = state, _load(connection, spaces)
            return self._held[1]


def _load(connection: Connection, spaces: Mapping[str, str]) -> Index:
    query = "SELECT number FROM videos WHERE present AND status IN ('ok', 'partial') ORDER BY 1"
    numbers = np.array(column(connection, query), np.int64)
    query = """SELECT serial, video, piece > 0 FROM embeddings
        WHERE source = ? AND network = ? ORDER BY serial"""
    matrices = {}
    for source, network in spaces.items():
        rows = map(tuple, connection.execute(query, (source, network)))
        keys = np.array(list(rows), np.int64).reshape(-1, 3)
        keys = keys[np.isin(keys[:, 1], numbers)]
        serials, videos, stretches = keys[np.argsort(keys[:, 2], kind="stable")].T.copy()
        if whole := int((stretches == 0).sum()):
            places = np.searchsorted(numbers, videos)
            matrices[source] = Matrix(places, serials, _means(connection, serials), whole)
    return Index(numbers, matrices)


def _means(connection: Connection, serials: np.ndarray) -> np.ndarray:
    query = "SELECT mean FROM json_each(?) CROSS JOIN embeddings ON serial = value"
    width = len(scalar(connection, query, str(serials[:1].tolist()))) // 2
    means = np.empty((len(serials), width), np.float32)
    for start in range(0, len(serials), _CHUNK):
        found = column(connection, query, str(serials[start : start + _CHUNK].tolist()))
        means[start : start + _CHUNK] = np.frombuffer(b"".join(found), "f2").reshape(-1, width)
    return means
