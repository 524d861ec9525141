"""Looking things up in a library by their embeddings."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vidgenre.errors import InputError, MediaError
from vidgenre.extraction import extract_all
from vidgenre.features import Features
from vidgenre.inputs import read_videos
from vidgenre.inputs.folders import exists
from vidgenre.library import discovery, embeddings, listing, searching
from vidgenre.library.choosing_model import Choice
from vidgenre.library.database import Connection, Database, column, scalar
from vidgenre.library.entries import Group, Hit, Ref
from vidgenre.library.identity import Collection
from vidgenre.library.index import Index, IndexCache
from vidgenre.library.listing import Filters, Selection
from vidgenre.library.scanning import content_of
from vidgenre.library.searching import Candidate
from vidgenre.networks import Runtime, usable_cores

_LONGEST_QUERY = 2000


class Lookup:
    """Holds the index and the query encoders between calls."""

    def __init__(self, database: Database, collection: Collection, choice: Choice) -> None:
        self._database, self._collection, self._choice = database, collection, choice
        self._indexes, self._encoder = IndexCache(), searching.QueryEncoder()

    def search(self, text: str, top: int, filters: Filters) -> list[Hit]:
        _check_top(top)
        if not text.strip() or len(text) > _LONGEST_QUERY:
            raise InputError(
                f"Give a sentence to search for, of up to {_LONGEST_QUERY} characters."
            )
        model, runtime = self._choice.scorer().model, self._runtime()
        with self._database.reading() as connection:
            index = self._index(connection)
            allowed = self._allowed(connection, index, filters)
            queries = self._encoder.embed(text, index, model, runtime)
            found = searching.find(connection, index, queries, allowed, top, text=text)
            return self._hits(connection, found)

    def similar(self, video: Ref, top: int, filters: Filters) -> list[Hit]:
        _check_top(top)
        self._choice.scorer()
        with self._database.reading() as connection:
            index = self._index(connection)
            allowed = self._allowed(connection, index, filters)
            number = listing.lookup(connection, self._collection, video)
            if number is None and not isinstance(video, int) and exists(Path(video)):
                own, content = self._read(Path(video))
            else:
                number = listing.find(connection, self._collection, video)
                own, content = _stored(connection, number)
                allowed &= index.numbers != number
            if not (queries := searching.means_of(own, index)):
                raise InputError(f"{video} has no pictures or text that the library's videos have.")
            found = searching.find(
                connection, index, queries, allowed, top, frames=own.get("frames")
            )
            query = "SELECT number FROM videos WHERE content = ? AND content != ''"
            same = np.intersect1d(column(connection, query, content), index.numbers[allowed])
            copies = {n: Candidate(n, max(one.score for one in found)) for n in same.tolist()}
            found = [*(copies | {one.number: one for one in found}).values()]
            for one in found:
                one.copy |= one.number in copies
            return self._hits(connection, found[:top])

    def discover(self, top: int) -> list[Group]:
        _check_top(top)
        model, runtime = self._choice.scorer().model, self._runtime()
        with self._database.reading() as connection:
            index = self._index(connection)
            return discovery.discover(connection, self._collection, index, model, runtime, top)

    def vectors(self, numbers: Sequence[int]) -> np.ndarray:
        model = self._choice.scorer().model
        with self._database.reading() as connection:
            index = self._indexes.get(connection, model)
        has, places = index.places(np.array(numbers, np.int64))
        vectors = np.zeros((len(numbers), index.vectors.shape[1]), np.float32)
        vectors[has] = index.vectors[places]
        return vectors

    def _index(self, connection: Connection) -> Index:
        model = self._choice.scorer().model
        if not embeddings.embedders(model):
            raise InputError(
                f"The recipe {model.recipe.name}, as it is used here, embeds neither pictures nor "
                "text. Sync with the default recipe, and all its sources."
            )
        return self._indexes.get(connection, model)

    def _runtime(self) -> Runtime:
        return Runtime(self._choice.options().device, usable_cores())

    def _allowed(self, connection: Connection, index: Index, filters: Filters) -> np.ndarray:
        if all(value is None for value in filters.values()):
            return np.ones(len(index.numbers), bool)
        numbers = Selection(connection, self._collection, filters).numbers("random")
        return np.isin(index.numbers, numbers)

    def _hits(self, connection: Connection, found: Sequence[Candidate]) -> list[Hit]:
        records = listing.read_records(connection, self._collection, [one.number for one in found])
        return [one.hit(record) for one, record in zip(found, records, strict=True)]

    def _read(self, path: Path) -> tuple[dict[str, Features], str]:
        """Embed a video from outside the collection."""
        videos = [example.video for example in read_videos([path])]
        if len(videos) != 1:
            raise InputError(f"{path} holds {len(videos)} videos. Name one.")
        wanted = self._choice.scorer().embedders
        [one] = extract_all(videos, list(wanted.values()), self._choice.options())
        if one.status == "failed":
            raise MediaError(one.error)
        found = {source: one.features[extractor] for source, extractor in wanted.items()}
        return found, content_of(self._collection, one.video, one.content)


def _stored(connection: Connection, number: int) -> tuple[dict[str, Features], str]:
    query = "SELECT source, serial FROM embeddings WHERE video = ? AND piece = 0"
    serials = dict(connection.execute(query, (number,)).fetchall())
    parts = embeddings.parts(connection, list(serials.values()))
    content = scalar(connection, "SELECT content FROM videos WHERE number = ?", number)
    return {source: parts[serial] for source, serial in serials.items()}, content


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
