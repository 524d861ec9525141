"""Finding videos by a sentence, or by another video.

Each source's cosines become standard scores over the library, so that pictures and text can be
added. The means of all videos give a shortlist, whose single frames and passages are then read.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from vidgenre.errors import InputError, MediaError
from vidgenre.extraction import extract_all
from vidgenre.features import Features
from vidgenre.inputs import read_videos
from vidgenre.inputs.folders import exists
from vidgenre.library import embeddings, listing, passages, videos
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Hit, Record, Ref
from vidgenre.library.index import Index, Matrix
from vidgenre.library.models import Models
from vidgenre.library.naming import Finder, UnknownVideoError
from vidgenre.library.query_encoder import QueryEncoder
from vidgenre.library.scorer import Scorer
from vidgenre.model import Model
from vidgenre.model.channels.channel import mean_embeddings, unit
from vidgenre.remote import Location, locate

_SHORTLIST, _LONGEST_QUERY = 40, 2000
# A part whose cosine is this much higher counts e times as much in its video's mean.
_ATTENTION_COSINE = 0.05
# How far a source stands out where it does match, in standard deviations, and how often it is
# that source that matches.
_EXPECTED = {
    "frames": (3.3, 0.9),
    "sound": (2.5, 0.3),
    "speech": (2.5, 0.1),
    "metadata": (3.3, 0.5),
}
# A re-encoded frame is this close to its original; two takes of one scene seldom are.
_COPY_COSINE = 0.93


def by_sentence(
    models: Models, encoder: QueryEncoder, text: str, top: int, filters: Mapping[str, Any]
) -> list[Hit]:
    if not text.strip() or len(text) > _LONGEST_QUERY:
        raise InputError(f"Give a sentence to search for, of up to {_LONGEST_QUERY} characters.")
    scorer, runtime = searchable(models, top), models.options().runtime()
    with models.database.reading() as connection:
        index = models.index(connection, scorer)
        allowed, queries = (
            _allowed(connection, index, filters),
            encoder.embed(text, index, scorer.model, runtime),
        )
        return _hits(connection, _find(connection, index, queries, allowed, top, text=text))


def by_video(models: Models, video: Ref, top: int, filters: Mapping[str, Any]) -> list[Hit]:
    scorer = searchable(models, top)
    with models.database.reading() as connection:
        index = models.index(connection, scorer)
        allowed = _allowed(connection, index, filters)
        try:
            number = Finder(connection).find(video)
            own, content = (
                embeddings.of_video(connection, number),
                videos.read(connection, [number])[number]["content"],
            )
            allowed &= index.numbers != number
        except UnknownVideoError:
            if isinstance(video, int) or not exists(locate(video)):
                raise
            own, content = _read_outside(models, scorer.model, locate(video))
        sources = (source for source, found in own.items() if found and source in index.matrices)
        if not (queries := {source: mean_embeddings([own[source]])[0] for source in sources}):
            raise InputError(f"{video} has no pictures or text that the library's videos have.")
        found = _find(connection, index, queries, allowed, top, frames=own.get("frames"))
        same = [row["number"] for row in videos.having(connection, "content", content)]
        best = max((one.score for one in found), default=0.0)
        copies = {
            n: Candidate(n, best) for n in np.intersect1d(same, index.numbers[allowed]).tolist()
        }
        found = [*(copies | {one.number: one for one in found}).values()]
        for one in found:
            one.copy |= one.number in copies
        return _hits(connection, found[:top])


def searchable(models: Models, top: int) -> Scorer:
    """Return the model in use, if its embeddings can be searched for so many results."""
    if top < 1:
        raise InputError(f"--top must be at least 1, not {top}.")
    if not embeddings.embedders((scorer := models.in_use()).model):
        raise InputError(
            f"The recipe {scorer.model.recipe.name}, as it is used here, embeds neither pictures "
            "nor text. Sync with the default recipe, and all its sources."
        )
    return scorer


def _allowed(connection: Connection, index: Index, filters: Mapping[str, Any]) -> np.ndarray:
    if all(value is None for value in filters.values()):
        return np.ones(len(index.numbers), bool)
    return np.isin(index.numbers, Selection(connection, **filters).numbers("random"))


def _hits(connection: Connection, found: list[Candidate]) -> list[Hit]:
    records = listing.records(connection, [one.number for one in found])
    return [one.hit(record) for one, record in zip(found, records, strict=True)]


def _read_outside(models: Models, model: Model, path: Location) -> tuple[dict[str, Features], str]:
    """Return the embeddings and the content of a video from outside the collection."""
    found, wanted = [example.video for example in read_videos([path])], embeddings.embedders(model)
    if len(found) != 1:
        raise InputError(f"{path} holds {len(found)} videos. Name one.")
    [one] = extract_all(found, list(wanted.values()), models.options())
    if one.status == "failed":
        raise MediaError(one.error)
    return {source: one.features[extractor] for source, extractor in wanted.items()}, one.content


@dataclass(slots=True)
class Candidate:
    """A video's score, and the part that matched best."""

    number: int
    score: float = 0.0
    source: str = ""
    time_s: float | None = None
    passage: str | None = None
    copy: bool = False

    def hit(self, record: Record) -> Hit:
        own = {field.name: getattr(record, field.name) for field in fields(Record) if field.init}
        return Hit(**own | {field.name: getattr(self, field.name) for field in fields(self)})


class _Comparison:
    """One source's cosines to a query."""

    def __init__(self, source: str, matrix: Matrix, query: np.ndarray, videos: int) -> None:
        self.source, self.matrix, self.query = source, matrix, query
        self.cosines = matrix.means @ query.astype(np.float32)
        whole = self.cosines[: matrix.whole]
        # In a library of a few videos, the spread is mostly that of random directions.
        self._mean = whole.mean()
        self._spread = np.sqrt((whole.var() * len(whole) + 5 / len(query)) / (len(whole) + 5))
        self.best = np.full(videos, -np.inf, np.float32)
        np.maximum.at(self.best, matrix.videos, self.cosines)

    def evidence(self, cosines: np.ndarray) -> np.ndarray:
        """Return the log of how much likelier such cosines are for the wanted video than by chance.

        A video may match in one source alone, so a low cosine costs little, and no source nothing.
        """
        lead, share = _EXPECTED[self.source]
        standard = (cosines - self._mean) / self._spread
        if_matching = np.float32(np.log(share) - lead**2 / 2) + lead * standard
        evidence = np.logaddexp(np.float32(np.log(1 - share)), if_matching)
        return np.where(np.isfinite(cosines), evidence, 0)

    def best_serials(self, chosen: np.ndarray) -> dict[int, int]:
        """Return the serial of the best row of each chosen video, by the video's place."""
        places = self.matrix.videos
        rows = np.flatnonzero(chosen[places] & (self.cosines == self.best[places]))
        return dict(zip(places[rows].tolist(), self.matrix.serials[rows].tolist(), strict=True))


def _find(
    connection: Connection,
    index: Index,
    queries: Mapping[str, np.ndarray],
    allowed: np.ndarray,
    top: int,
    *,
    text: str = "",
    frames: Features | None = None,
) -> list[Candidate]:
    """Return the best allowed videos. `text` is sought word by word, and `frames` as a copy."""
    count = len(index.numbers)
    compared = [_Comparison(s, index.matrices[s], q, count) for s, q in queries.items()]
    worded, matches = _by_exact_words(connection, index, text)
    estimate = sum((one.evidence(one.best) for one in compared), worded)
    allowed = allowed & np.any([np.isfinite(one.best) for one in compared], axis=0)
    places = np.flatnonzero(allowed)
    if len(places) > top + _SHORTLIST:
        places = places[np.argpartition(-estimate[places], top + _SHORTLIST)[: top + _SHORTLIST]]
    chosen = np.zeros(count, bool)
    chosen[places] = True

    found = {
        place: Candidate(int(index.numbers[place]), worded[place]) for place in places.tolist()
    }
    strongest = dict.fromkeys(found, -np.inf)
    for one in compared:
        serials = one.best_serials(chosen)
        parts = embeddings.parts(connection, list(serials.values()))
        for place, serial in serials.items():
            own, hit = parts[serial], found[place]
            cosine, part = _attended(own, one.query)
            evidence = float(one.evidence(np.array(cosine)))
            hit.score = float(hit.score + evidence)
            if one.source == "frames" and frames:
                hit.copy = _is_copy(own, frames)
            if evidence > strongest[place]:
                strongest[place], hit.source = evidence, one.source
                hit.time_s = own.times_s[part] if own.times_s else None
                hit.passage = own.texts[part] if own.texts else None
    best = sorted(found, key=lambda place: (not found[place].copy, -found[place].score))[:top]
    for place in best:
        if place in matches and (worded[place] > strongest[place] or matches[place][1].share == 1):
            hit = found[place]
            hit.source, match = matches[place]
            hit.passage, hit.time_s = passages.passage(connection, match)
    return [found[place] for place in best]


def _by_exact_words(
    connection: Connection, index: Index, text: str
) -> tuple[np.ndarray, dict[int, tuple[str, passages.Match]]]:
    """Return each video's evidence from the very words, and the passages that gave it."""
    evidence, best = np.zeros(len(index.numbers), np.float32), {}
    matches = passages.matches(connection, text, len(index.numbers))
    for source, matrix in index.matrices.items():
        rows = np.flatnonzero(np.isin(matrix.serials, list(matches)))
        for place, serial in zip(
            matrix.videos[rows].tolist(), matrix.serials[rows].tolist(), strict=True
        ):
            match = matches[serial]
            # Some of a sentence's words are a hint. All the words of a name are nearly proof.
            if (own := match.rarity * (0.12 + 2 * match.share**3)) > evidence[place]:
                evidence[place], best[place] = own, (source, match)
    return evidence, best


def _attended(parts: Features, query: np.ndarray) -> tuple[float, int]:
    """Return the cosine to a mean of the parts that favours the closer ones, and the closest."""
    vectors = parts.arrays["embeddings"].astype(np.float32)
    cosines = vectors @ query
    mean = np.exp((cosines - cosines.max()) / _ATTENTION_COSINE) @ vectors
    return float(unit(mean) @ query), int(cosines.argmax())


def _is_copy(one: Features, other: Features) -> bool:
    ours, theirs = (each.arrays["embeddings"].astype(np.float32) for each in (one, other))
    cosines = ours @ theirs.T
    return bool(np.median([*cosines.max(0), *cosines.max(1)]) >= _COPY_COSINE)
