"""Putting together what a language model is sent about a library's video."""

from __future__ import annotations

import heapq
import io
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import PurePath
from typing import Any

from PIL import Image

from vidgenre.errors import VidgenreError
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.library import answers, embeddings, listing, videos
from vidgenre.library.answers import Reading, Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Record
from vidgenre.library.genres import Vocabulary
from vidgenre.library.models import Models
from vidgenre.llm.client import Server
from vidgenre.llm.prompt import Question
from vidgenre.media import Decoder
from vidgenre.records import FramePlan, Genre, Video
from vidgenre.store.files import digest

_FRAMES = FramePlan(count=4, size=384, square=False, slack=0.5)
# Of a longer list, a request has the genres that our own model finds likeliest for its video.
_LONGEST_LIST, _MOST_EXAMPLES = 80, 8


class Questions:
    """The questions to one server, under the genres and the model of this moment.

    Attributes:
        examples: the titles and genres of some videos that people have labelled, by number.
    """

    def __init__(self, models: Models, server: Server, options: Options) -> None:
        self._database, self._server, self._options = models.database, server, options
        self._model = (scorer := models.in_use()).model
        with self._database.reading() as connection:
            vocabulary = Vocabulary(connection)
            self._genres = vocabulary.genres(term.id for term in vocabulary.shown.values())
            self.examples = _examples(connection) if "text" in server.sent else {}
        self.several = scorer.model.multi_label
        # A renaming changes no reply's meaning, but it would no longer be understood.
        self._asked_of = json.dumps(
            [server.model, server.sent, self.several, sorted(one.name for one in self._genres)]
        )

    def key(self, content: str) -> str:
        """Name a request by what decides its reply. The examples change too often to count."""
        return digest(self._asked_of, content)

    def contents(self, numbers: Sequence[int]) -> dict[int, str]:
        with self._database.reading() as connection:
            read = answers.read(connection, numbers)
        return {number: Reading.of(read[number]).digest for number in numbers}

    def about(self, numbers: Sequence[int]) -> Iterator[Question]:
        with self._database.reading() as connection:
            records, read = (
                listing.records(connection, numbers),
                videos.as_videos(connection, numbers),
            )
        sent, spoken = self._server.sent, embeddings.whole_texts(self._model).get("speech")
        wanted: list[Extractor] = [UploaderText()] if "text" in sent else []
        wanted += [spoken] if spoken and "speech" in sent else []
        with Decoder(self._options.time_limit_s) as decoder:
            texts = extract_all(read, wanted, replace(self._options, progress=None))
            for record, video, one in zip(records, read, texts, strict=True):
                fields: dict[str, Any] = {}
                if "text" in sent:
                    notes = {**asdict(video), **one.features.get(UploaderText(), Features()).notes}
                    fields = {name: notes[name] for name in ("description", "tags")}
                    fields |= {"title": record.title, "name": PurePath(record.name).name}
                if spoken in wanted and spoken in one.features:
                    fields["transcript"] = " ".join(one.features[spoken].texts)
                if "frames" in sent and "frames" in record.used:
                    fields["frames"] = _frames(decoder, video)
                examples = [told for n, told in self.examples.items() if n != record.number]
                yield Question(self._listed(record), self.several, examples, **fields)

    def _listed(self, record: Record) -> list[Genre]:
        if len(self._genres) <= _LONGEST_LIST:
            return self._genres
        # A genre that the model has no score for is new, and must not be left out.
        best = heapq.nlargest(_LONGEST_LIST, self._genres, lambda g: record.scores.get(g.name, 1))
        names = {name for genre in best for name in (genre.name, genre.parent)}
        return [genre for genre in self._genres if genre.name in names]


def _examples(connection: Connection) -> dict[int, tuple[str, Sequence[str]]]:
    """Choose one titled video for each of a few genres."""
    first: dict[Sequence[str], Record] = {}
    for one in listing.records(
        connection, Selection(connection, by="person").numbers("random", 0, 200)
    ):
        if one.title and one.genres:
            first.setdefault(one.genres, one)
    return {one.number: (one.title, one.genres) for one in [*first.values()][:_MOST_EXAMPLES]}


def _frames(decoder: Decoder, video: Video) -> list[bytes]:
    files = []
    with suppress(VidgenreError):  # The rest of the question still stands.
        for frame in (
            decoder.decode(video.path, _FRAMES, None, part=video.part).frames if video.path else ()
        ):
            Image.fromarray(frame).save(file := io.BytesIO(), "JPEG", quality=80)
            files.append(file.getvalue())
    return files
