"""The videos' embeddings: each source's parts, and their mean, as the library keeps them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.frame_embedding import FrameEmbedding
from vidgenre.extraction.extractors.passages import PassageEmbedding
from vidgenre.extraction.extractors.screen_text import ScreenText
from vidgenre.extraction.extractors.sound_meaning import SoundMeaning
from vidgenre.features import Features
from vidgenre.library import passages
from vidgenre.library.database import AMONG, Connection, array, column, scalar
from vidgenre.model import Model
from vidgenre.model.channels.channel import mean_embeddings
from vidgenre.model.channels.screen import ReadsScreen
from vidgenre.records import SOURCES, TEXT_SOURCES
from vidgenre.store.feature_cache import from_bytes, to_bytes
from vidgenre.store.files import digest

_CHUNK = 2000


def embedders(model: Model) -> dict[str, Extractor]:
    """Return, by source, the model's extractor whose embeddings can be compared with a sentence."""
    recipe, used, found = model.recipe, {one: one for one in model.extractors}, {}
    for name, channel in recipe.channels.items():
        own = channel.extractor(recipe.setup)
        read = used.get(recipe.extractors[name])
        is_embedding = isinstance(own, FrameEmbedding | PassageEmbedding | SoundMeaning)
        if read and is_embedding and not isinstance(channel, ReadsScreen):
            # Search wants what is said even where the genre was clear without it.
            is_whole = isinstance(own, PassageEmbedding) and not recipe.setup.first_look.frames
            found[channel.source] = own if is_whole else read
    return found


def whole_texts(model: Model) -> dict[str, Extractor]:
    """Return the extractors of each source's very words. Those of `frames` are on screen."""
    setup = model.recipe.setup
    texts: dict[str, Extractor] = {s: setup.text(s) for s in embedders(model) if s in TEXT_SOURCES}
    for name, channel in model.recipe.channels.items():
        if isinstance(channel, ReadsScreen) and name not in model.muted:
            texts["frames"] = ScreenText(setup.large_frames)
    # A recipe that spares even the frames must not be made to listen to every video.
    return {s: one.first_look() if setup.first_look.frames else one for s, one in texts.items()}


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
        vectors = new.arrays["embeddings"].tobytes() if new else b""
        mark = digest(space(model, source), vectors, repr(text.times_s), *text.texts)
        if old and old["digest"] != mark:
            connection.execute("DELETE FROM embeddings WHERE serial = ?", (old["serial"],))
        if new and not (old and old["digest"] == mark):
            serial = _insert(connection, (video, source, 0, space(model, source), mark), new)
            passages.store(connection, serial, text or new, joined=source != "frames")


def store_timeline(
    connection: Connection, video: int, model: Model, pieces: Iterable[tuple[str, Features]]
) -> None:
    """Replace the embeddings of a video's stretches, each given with its source."""
    drop(connection, [video], from_piece=1)
    for piece, (source, found) in enumerate(pieces, 1):
        _insert(connection, (video, source, piece, space(model, source), ""), found)


def drop(connection: Connection, videos: Iterable[int], from_piece: int = 0) -> None:
    """Delete videos' embeddings and their text; from piece 1 on, only those of their timelines."""
    query = f"DELETE FROM embeddings WHERE video {AMONG} AND piece >= ?"
    if connection.execute(query, (array(videos), from_piece)).rowcount and not from_piece:
        passages.tidy_up(connection)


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
    rows = connection.execute(query, (array(serials),))
    return {serial: from_bytes(packed) for serial, packed in rows}


def of_video(connection: Connection, video: int) -> dict[str, Features]:
    query = """SELECT source, features FROM embeddings JOIN parts USING (serial)
        WHERE video = ? AND piece = 0"""
    return {source: from_bytes(packed) for source, packed in connection.execute(query, (video,))}


def last_serial(connection: Connection) -> int | None:
    serial: int | None = scalar(connection, "SELECT max(serial) FROM embeddings")
    return serial


def keys(connection: Connection, source: str, network: str) -> np.ndarray:
    """Return a row for each embedding: its serial, its video, and whether a timeline has it."""
    query = """SELECT serial, video, piece > 0 FROM embeddings
        WHERE source = ? AND network = ? ORDER BY serial"""
    found = map(tuple, connection.execute(query, (source, network)))
    return np.array(list(found), np.int64).reshape(-1, 3)


def means(connection: Connection, serials: np.ndarray) -> np.ndarray:
    """Return float32 (serials, width)."""
    query = "SELECT mean FROM json_each(?) CROSS JOIN embeddings ON serial = value"
    width = len(scalar(connection, query, array(serials[:1].tolist()))) // 2
    found = np.empty((len(serials), width), np.float32)
    for start in range(0, len(serials), _CHUNK):
        rows = column(connection, query, array(serials[start : start + _CHUNK].tolist()))
        found[start : start + _CHUNK] = np.frombuffer(b"".join(rows), "f2").reshape(-1, width)
    return found
