"""trec_eval's world: writing runs, taking labels from qrels, and scoring a run as it does."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs import Columns, genre_key, read_qrels, read_run, read_videos
from vidgenre.records import Example
from vidgenre.results import Prediction

log = logging.getLogger(__name__)

# White space separates fields, % escapes, and a leading # or // would start a comment.
_SPECIAL = re.compile(r"[\s%\x00-\x1f\udc80-\udcff]|^#|^/(?=/$)")


@dataclass(frozen=True)
class RunScore:
    """A run's MAP, and the AP and relevant videos of each genre that run and qrels both have."""

    map: float
    genres: dict[str, float]
    genre_videos: dict[str, int]


def escaped(name: str) -> str:
    """Return a name as one field of a TREC file. Percent-decoding gives it back."""
    return _SPECIAL.sub(lambda found: quote(found[0], "", errors="surrogateescape"), name)


def run_lines(records: Iterable[Prediction], genres: Sequence[str], name: str) -> Iterator[str]:
    """Yield each genre's ranking of the videos that did not fail."""
    ids, rows = [], []
    for record in records:
        if record.scores:
            ids.append(escaped(record.id))
            rows.append(np.array([record.scores[genre] for genre in genres]))
    for genre, scores in zip(genres, np.reshape(rows, (-1, len(genres))).T, strict=True):
        own, topic, tag = dict(zip(ids, scores.tolist(), strict=True)), *map(escaped, (genre, name))
        yield "".join(
            f"{topic} Q0 {video} {rank} {own[video]!r} {tag}\n"
            for rank, video in enumerate(_ranked(own), 1)
        )


def score_run(run: str | Path, qrels: str | Path) -> RunScore:
    """Score a run file as trec_eval does: a relevant video that is not ranked counts as missed."""
    ranked, judged = read_run(run), read_qrels(qrels)
    spelled = {_topic_key(topic): topic for topic in ranked}
    genres, videos, unranked = {}, {}, []
    for topic, relevance in judged.items():
        if (own := topic if topic in ranked else spelled.get(_topic_key(topic))) is None:
            unranked.append(_plain(topic))
        else:
            genres[_plain(topic)] = _average_precision(ranked[own], relevance)
            videos[_plain(topic)] = sum(grade > 0 for grade in relevance.values())
    if not genres:
        raise InputError(
            f"{run} and {qrels} have no genre in common: one has {next(iter(ranked))!r}, the "
            f"other {next(iter(judged))!r}. Use the same names in both."
        )
    ids = {_plain(video) for scores in ranked.values() for video in scores}
    if not any(_plain(video) in ids for relevance in judged.values() for video in relevance):
        raise InputError(
            f"{qrels} judges none of the videos in {run}, such as {min(ids)!r}. Use the same ids "
            "in both; a manifest's column 'id' sets those of a run."
        )
    if unranked:
        log.warning("The run lacks these genres, which are left out: %s", ", ".join(unranked))
    return RunScore(float(np.mean(list(genres.values()))), genres, videos)


def labelled_by(
    qrels: str | Path,
    source: str | Path | Sequence[Example],
    spellings: Iterable[str] = (),
    columns: Columns | None = None,
) -> list[Example]:
    """Return a collection with the genres that the qrels find relevant, in place of its own.

    Qrels name a video by its id or, where no other video shares it, by its file's name with or
    without the ending. A genre is spelled as in `spellings` if only underscores differ.
    """
    examples = read_videos([source], columns) if isinstance(source, str | Path) else source
    rows, usual = _rows_by_name(examples), {_topic_key(name): name for name in spellings}
    genres: list[dict[str, None]] = [{} for _ in examples]
    absent = set()
    for topic, relevance in read_qrels(qrels).items():
        genre = usual.setdefault(_topic_key(topic), _plain(topic))
        for video in (video for video, grade in relevance.items() if grade > 0):
            if (row := rows.get(_plain(video), rows.get(video))) is None:
                absent.add(video)
            else:
                genres[row][genre] = None
    if not any(genres):
        raise InputError(
            f"{qrels} finds none of these videos relevant to any genre. Name them there by their "
            f"ids, such as {escaped(examples[0].video.id)!r}, or by their files' names."
        )
    if absent:
        log.warning(
            "Videos that %s names and the input lacks: %d, such as %s.",
            *(qrels, len(absent), min(absent)),
        )
    return [replace(one, genres=tuple(own)) for one, own in zip(examples, genres, strict=True)]


def _rows_by_name(examples: Sequence[Example]) -> dict[str, int]:
    names = [
        (name, row)
        for row, example in enumerate(examples)
        if (path := example.video.path)
        for name in {path.name, path.stem}
    ]
    holders = Counter(name for name, _ in names)
    unique = {name: row for name, row in names if holders[name] == 1}
    return unique | {example.video.id: row for row, example in enumerate(examples)}


def _ranked(scores: Mapping[str, float]) -> list[str]:
    """Order as trec_eval does: by score in single precision, then by name, both descending."""
    with np.errstate(over="ignore"):
        rounded = np.array(list(scores.values())).astype(np.float32).tolist()
    return [video for _, video in sorted(zip(rounded, scores, strict=True), reverse=True)]


def _average_precision(scores: Mapping[str, float], relevance: Mapping[str, int]) -> float:
    relevant = {_plain(video) for video, grade in relevance.items() if grade > 0}
    ranks = [rank for rank, video in enumerate(_ranked(scores), 1) if _plain(video) in relevant]
    return sum(hits / rank for hits, rank in enumerate(ranks, 1)) / max(len(relevant), 1)


def _plain(field: str) -> str:
    return unquote(field, errors="surrogateescape")


def _topic_key(topic: str) -> str:
    """Other people's qrels write a genre's spaces as underscores."""
    return genre_key(_plain(topic).replace("_", " "))
