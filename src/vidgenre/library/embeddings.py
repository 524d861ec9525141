"""The videos' embeddings: all their parts in the library, and each one's mean in memory."""

from __future__ import annotations

import json
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.library.database import AMONG, Connection, column, note, scalar
from vidgenre.model import Model
from vidgenre.model.channels.channel import mean_embeddings
from vidgenre.store.feature_cache import from_bytes, to_bytes

SOURCES = ("frames", "speech", "metadata")
_CHUNK = 2000


def embedders(model: Model) -> dict[str, Extractor]:
    """Return the extractor of each source's embeddings, of those that the model reads."""
    every = {source: model.recipe.setup.embedding(source) for source in SOURCES}
    return {source: one for source, one in every.items() if one in model.extractors}


def space(model: Model, source: str) -> str:
    """Name the network whose embeddings can be compared with each other."""
    networks = model.recipe.setup.networks
    network = networks.images if source == "frames" else networks.sentences
    return f"{network.name} {network.revision}"


def store(
    connection: Connection,
    video: int,
    model: Model,
    found: Mapping[str, Features],
    *,
    timeline: bool = False,
) -> None:
    """Keep a video's embeddings, or those along its timeline. The same ones are left alone."""
    query = "SELECT source, serial, network, mean FROM embeddings WHERE video = ? AND timeline = ?"
    earlier = {row["source"]: row for row in connection.execute(query, (video, timeline))}
    for source in SOURCES:
        old, new = earlier.get(source), found.get(source)
        mean = mean_embeddings([new])[0].astype(np.float16).tobytes() if new else None
        if old and (old["network"], old["mean"]) == (space(model, source), mean):
            continue
        if old:
            connection.execute("DELETE FROM embeddings WHERE serial = ?", (old["serial"],))
        if new:
            serial = connection.execute(
                "INSERT INTO embeddings VALUES (NULL, ?, ?, ?, ?, ?)",
                (video, source, timeline, space(model, source), mean),
            ).lastrowid
            arrays = {"embeddings": new.arrays["embeddings"].astype(np.float16)}
            packed = to_bytes(Features(arrays, new.texts, new.times_s))
            connection.execute("INSERT INTO parts VALUES (?, ?)", (serial, packed))


def parts(connection: Connection, serials: Sequence[int]) -> dict[int, Features]:
    query = f"SELECT serial, features FROM parts WHERE serial {AMONG}"
    rows = connection.execute(query, (json.dumps(list(serials)),))
    return {serial: from_bytes(packed) for serial, packed in rows}


@dataclass(frozen=True, eq=False)
class Matrix:
    """One source's embeddings.

    Attributes:
        rows: which of the index's videos have the source.
        serials: the key of each one's parts.
        means: float32 (rows, width), each of length 1.
    """

    rows: np.ndarray
    serials: np.ndarray
    means: np.ndarray


@dataclass(frozen=True, eq=False)
class Index:
    """The listed videos' `numbers` in rising order, and a matrix for each source that any has."""

    numbers: np.ndarray
    matrices: dict[str, Matrix]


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
    where = "FROM embeddings WHERE source = ? AND network = ? AND NOT timeline"
    matrices = {}
    for source, network in spaces.items():
        most, size = connection.execute(
            f"SELECT count(*), max(length(mean)) {where}", (source, network)
        ).fetchone()
        if not most:
            continue
        keys, means, filled = np.empty((most, 2), np.int64), np.empty((most, size // 2), "f4"), 0
        found = connection.execute(f"SELECT video, serial, mean {where}", (source, network))
        while rows := found.fetchmany(_CHUNK):
            pairs = np.array([(row[0], row[1]) for row in rows])
            vectors = np.frombuffer(b"".join(row[2] for row in rows), np.float16)
            listed = np.isin(pairs[:, 0], numbers)
            span = slice(filled, filled := filled + int(listed.sum()))
            keys[span], means[span] = pairs[listed], vectors.reshape(len(rows), -1)[listed]
        if filled:
            videos, serials = keys[:filled].T
            matrices[source] = Matrix(np.searchsorted(numbers, videos), serials, means[:filled])
    return Index(numbers, matrices)
