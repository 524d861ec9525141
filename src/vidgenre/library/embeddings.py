"""The videos' embeddings: each source's parts, and their mean, as the library keeps them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features
from vidgenre.library import wording
from vidgenre.library.database import AMONG, Connection
from vidgenre.model import Model
from vidgenre.model.channels.channel import mean_embeddings
from vidgenre.store.feature_cache import from_bytes, to_bytes
from vidgenre.store.files import digest

SOURCES = ("frames", "speech", "metadata")


def embedders(model: Model) -> dict[str, Extractor]:
    """Return the extractor of each source's embeddings, of those that the model reads."""
    every = {source: model.recipe.embedding(source) for source in SOURCES}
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
    texts: Mapping[str, Features],
) -> None:
    """Keep each source's embeddings and its whole text, unless they are there already."""
    query = "SELECT source, serial, digest FROM embeddings WHERE video = ? AND piece = 0"
    earlier = {row["source"]: row for row in connection.execute(query, (video,))}
    for source in SOURCES:
        old, new, text = earlier.get(source), found.get(source), texts.get(source, Features())
        mark = new and digest(space(model, source), to_bytes(new), *text.texts)
        if old and old["digest"] != mark:
            connection.execute("DELETE FROM embeddings WHERE serial = ?", (old["serial"],))
        if new and not (old and old["digest"] == mark):
            serial = _insert(connection, (video, source, 0, space(model, source), mark), new)
            wording.store(connection, serial, text)


def store_timeline(
    connection: Connection, video: int, model: Model, pieces: Iterable[tuple[str, Features]]
) -> None:
    """Replace the embeddings of a video's stretches, each given with its source."""
    connection.execute("DELETE FROM embeddings WHERE video = ? AND piece > 0", (video,))
    for piece, (source, found) in enumerate(pieces, 1):
        _insert(connection, (video, source, piece, space(model, source), ""), found)


def _insert(connection: Connection, place: tuple[object, ...], found: Features) -> int:
    mean = mean_embeddings([found])[0].astype(np.float16).tobytes()
    query = "INSERT INTO embeddings VALUES (NULL, ?, ?, ?, ?, ?, ?)"
    serial = connection.execute(query, (*place, mean)).lastrowid
    assert serial
    arrays = {"embeddings": found.arrays["embeddings"].astype(np.float16)}
    packed = to_bytes(Features(arrays, found.texts, found.times_s))
    connection.execute("INSERT INTO parts VALUES (?, ?)", (serial, packed))
    return serial


def parts(connection: Connection, serials: Sequence[int]) -> dict[int, Features]:
    query = f"SELECT serial, features FROM parts WHERE serial {AMONG}"
    rows = connection.execute(query, (json.dumps(list(serials)),))
    return {serial: from_bytes(packed) for serial, packed in rows}
