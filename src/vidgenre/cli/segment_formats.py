"""The records of `timeline` as text."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rich.cells import cell_len

from vidgenre.cli.formats import Cell, delimited
from vidgenre.cli.terminal import plain
from vidgenre.records import Genre
from vidgenre.results import Reason, Segment, Timeline
from vidgenre.timelines import chapters


def for_players(
    form: str, genres: Sequence[Genre], skip: Sequence[str]
) -> Callable[[Timeline], str] | None:
    """Return what writes one file's segments in a player's format; None for the other formats."""
    if form == "edl":
        skipped = chapters.skipped_labels(genres, skip)
        return lambda record: chapters.edl(record.segments, skipped)
    writer = {"vtt": chapters.webvtt, "ffmetadata": chapters.ffmetadata}.get(form)
    return (lambda record: writer(record.segments)) if writer else None


def keeping(records: Iterable[Timeline], kept: list[Timeline]) -> Iterator[Timeline]:
    """Pass records on, and keep them less their embeddings."""
    for record in records:
        kept.append(replace(record, windows={}))
        yield record


def listing(form: str, records: Iterable[Timeline], genres: Sequence[str]) -> Iterator[str]:
    """Yield a table, CSV or JSON lines, a piece a file."""
    if form == "jsonl":
        return (json.dumps(record.to_dict()) + "\n" for record in records)
    return delimited(rows(records, genres)) if form == "csv" else map(_table, records)


def _table(record: Timeline) -> str:
    width = max((cell_len(plain(segment.label)) for segment in record.segments), default=0)

    def row(one: Segment) -> str:
        label = plain(one.label)
        confidence = f"{one.confidence:.0%}" if one.scores else "-"
        note = f"({one.reason})" if one.reason not in (None, Reason.UNSURE) else ""
        cells = (_clock(one.start_s), _clock(one.end_s), label + " " * (width - cell_len(label)))
        return f"  {'  '.join(cells)}  {confidence:>4}  {one.decision}  {note}".rstrip() + "\n"

    status = "" if record.status == "ok" else f" ({record.status})"
    return f"{plain(record.id)}{status}\n" + "".join(map(row, record.segments))


def rows(records: Iterable[Timeline], genres: Sequence[str]) -> Iterator[Sequence[Cell]]:
    """Yield a header, and a row for each segment."""
    fixed = (
        "id",
        "path",
        "start_s",
        "end_s",
        "genres",
        "confidence",
        "decision",
        "status",
        "error",
    )
    yield (*fixed, *(f"score:{genre}" for genre in genres), "genre_ids")
    for record in records:
        for one in record.segments:
            yield (
                *(record.id, record.path, one.start_s, one.end_s, tuple(one.genres)),
                *(
                    one.confidence if one.scores else None,
                    one.decision,
                    record.status,
                    record.error,
                ),
                *map(one.scores.get, genres),
                tuple(one.genre_ids),
            )
        if not record.segments:
            nothing = (None,) * (len(genres) + 1)
            yield (record.id, record.path, *(None,) * 5, record.status, record.error, *nothing)


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(round(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
