"""The records of `tag` as text, a piece a video."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence

from vidgenre.cli.terminal import plain
from vidgenre.results import Evidence, Prediction
from vidgenre.store.spreadsheet import as_text

_WIDEST_ID, _WIDEST_GENRE, _LONGEST_QUOTE = 60, 30, 90


def jsonl(records: Iterable[Prediction]) -> Iterator[str]:
    for record in records:
        yield json.dumps(record.to_dict()) + "\n"


def table(
    records: Iterable[Prediction], ids: Iterable[str], genres: Iterable[str], explain: bool
) -> Iterator[str]:
    """Lay out columns whose widths are known beforehand, so that rows can stream."""
    from rich.cells import cell_len

    def width(heading: str, texts: Iterable[str], most: int) -> int:
        return min(most, max(cell_len(plain(text)) for text in (heading, *texts)))

    widths = (width("video", ids, _WIDEST_ID), width("genre", genres, _WIDEST_GENRE), 10, 8, 0)

    def row(*cells: str) -> str:
        padded = (
            c + " " * (w - cell_len(c)) for c, w in zip(map(plain, cells), widths, strict=True)
        )
        return "  ".join(padded).rstrip() + "\n"

    yield row("video", "genre", "confidence", "decision", "used")
    for one in records:
        if one.status == "failed":
            yield row(one.id, "-", "-", "failed", "")
            continue
        notes = [note for note in (one.reason, one.status) if note not in (None, "unsure", "ok")]
        used = " ".join([", ".join(one.used), *(f"({note})" for note in notes)]).strip()
        shown = " | ".join(one.genres) if one.used else ""
        yield row(one.id, shown or "-", f"{one.confidence:.0%}", one.decision, used)
        if explain and one.evidence:
            yield "".join(f"    {plain(line)}\n" for line in _explanation(one.evidence))


def spreadsheet(records: Iterable[Prediction], genres: Sequence[str]) -> Iterator[str]:
    def row(*cells: str | float | None) -> str:
        line = io.StringIO()
        csv.writer(line).writerow(as_text(c) if isinstance(c, str) else c for c in cells)
        return line.getvalue()

    fixed = ("id", "path", "status", "genres", "confidence", "decision", "used", "error")
    yield row(*fixed, *(f"score:{genre}" for genre in genres))
    for one in records:
        yield row(
            *(one.id, one.path, one.status, "|".join(one.genres)),
            *(one.confidence if one.scores else None, one.decision, "|".join(one.used), one.error),
            *map(one.scores.get, genres),
        )


def _explanation(evidence: Evidence) -> Iterator[str]:
    shares = [f"{source} {share:+.2f}" for source, share in evidence.sources.items()]
    shares += [f"prior {evidence.prior:+.2f}"] if evidence.prior else []
    yield f"score     {evidence.score:+.2f} for {evidence.genre}: {', '.join(shares)}"
    if evidence.moments:
        places = (
            (_clock(m.time_s) if m.time_s is not None else f"still {m.index + 1}", m.effect)
            for m in evidence.moments
        )
        yield "moments   " + ", ".join(f"{place} ({effect:+.2f})" for place, effect in places)
    if evidence.concepts:
        yield "seen      " + ", ".join(concept.text for concept in evidence.concepts)
    if evidence.words:
        yield "words     " + ", ".join(f"{w.text} ({w.effect:+.2f})" for w in evidence.words)
    for quote in evidence.quotes:
        text = quote.text[:_LONGEST_QUOTE] + ("…" if len(quote.text) > _LONGEST_QUOTE else "")
        when = "" if quote.time_s is None else f" at {_clock(quote.time_s)}"
        yield f'{quote.source:<10}"{text}"{when} ({quote.effect:+.2f})'


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes >= 60
        else f"{minutes}:{seconds:02}"
    )
