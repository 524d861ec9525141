"""Records as text, a piece a video, or as a workbook."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import IO, TYPE_CHECKING, Any

from vidgenre.cli.terminal import plain
from vidgenre.errors import InputError
from vidgenre.results import Evidence, Prediction, Reason
from vidgenre.store.spreadsheet import as_text

if TYPE_CHECKING:
    from vidgenre.library import Hit

Cell = str | float | tuple[str, ...] | None

_WIDEST_ID, _WIDEST_GENRE, _WIDEST_TITLE, _LONGEST_QUOTE = 60, 30, 30, 90
_MOST_SHEET_ROWS = 1 << 20
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Layout:
    """What a table must know before its first row, so that rows can stream.

    Attributes:
        genres: those with a column of scores.
        own: attributes of a library's records, shown after the columns of `tag`.
        carried: the headings of a manifest's own columns, and `cells` gives a record's.
        is_titled: the ids say nothing to a person, so a table for the eye adds the titles.
    """

    ids: Iterable[str]
    genres: Sequence[str]
    own: Sequence[str] = ()
    carried: Sequence[str] = ()
    cells: Callable[[Any], Mapping[str, str]] = lambda _: {}
    is_titled: bool = False

    def names(self, one: Prediction | None = None) -> tuple[str, ...]:
        """Return the first cells of a table for the eye: a record's, or the headings."""
        id, title = (
            (one.id, _shortened(one.title, _WIDEST_TITLE - 1)) if one else ("video", "title")
        )
        return (id, title) if self.is_titled else (id,)

    def name_widths(self) -> list[int]:
        return [width("video", self.ids), *[_WIDEST_TITLE] * self.is_titled]


def jsonl(records: Iterable[Prediction], layout: Layout) -> Iterator[str]:
    for record in records:
        carried = {"columns": dict(layout.cells(record))} if layout.carried else {}
        yield json.dumps(record.to_dict() | carried) + "\n"


def json_array(lines: Iterable[str]) -> Iterator[str]:
    yield "["
    for number, line in enumerate(lines):
        yield f"{',' if number else ''}\n{line.rstrip()}"
    yield "\n]\n"


def aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Return a line of a table. The cells beyond `widths` are not padded."""
    from rich.cells import cell_len

    pairs = zip_longest(map(plain, cells), widths)
    padded = (c + " " * ((w or 0) - cell_len(c)) for c, w in pairs)
    return "  ".join(padded).rstrip() + "\n"


def width(heading: str, texts: Iterable[str], most: int = _WIDEST_ID) -> int:
    from rich.cells import cell_len

    return min(most, max(cell_len(plain(text)) for text in (heading, *texts)))


def table(records: Iterable[Prediction], layout: Layout, explain: bool) -> Iterator[str]:
    with_by = "by" in layout.own
    widths = [*layout.name_widths(), width("genre", layout.genres, _WIDEST_GENRE), 10, 8]
    widths += [6] * with_by
    yield aligned(
        (*layout.names(), "genre", "confidence", "decision", *["by"] * with_by, "used"), widths
    )
    for one in records:
        by = getattr(one, "by", "model")
        notes = [
            note for note in (one.reason, one.status) if note not in (None, Reason.UNSURE, "ok")
        ]
        used = " ".join([", ".join(one.used), *(f"({note})" for note in notes)]).strip()
        cells = answer_cells(one)
        used = "" if cells[-1] == "failed" else used
        yield aligned((*layout.names(one), *cells, *[by] * with_by, used), widths)
        if explain and one.evidence:
            for evidence in (one.evidence, *getattr(one.evidence, "others", ())):
                yield "".join(f"    {plain(line)}\n" for line in _explanation(evidence))


def answer_cells(one: Prediction) -> tuple[str, str, str]:
    """Return a record's genres, confidence and decision, for the eye."""
    if getattr(one, "by", "model") == "person":
        return " | ".join(one.genres) or "none of these", "-", one.decision
    if one.status == "failed":
        return "-", "-", "failed"
    return (
        (" | ".join(one.genres) if one.used else "") or "-",
        f"{one.confidence:.0%}",
        one.decision,
    )


def hit_table(hits: Sequence[Hit]) -> Iterator[str]:
    genres = [" | ".join(one.genres) or "-" for one in hits]
    widths = (width("video", (one.id for one in hits)), width("genre", genres, _WIDEST_GENRE), 5)
    yield aligned(("video", "genre", "score", "match"), widths)
    for one, genre in zip(hits, genres, strict=True):
        match = "a copy" if one.copy else one.source
        match += "" if one.time_s is None else f" at {_clock(one.time_s)}"
        match += f': "{_shortened(one.passage)}"' if one.passage else ""
        yield aligned((one.id, genre, f"{one.score:.1f}", match), widths)


def rows(records: Iterable[Prediction], layout: Layout) -> Iterator[list[Cell]]:
    """Yield a spreadsheet's header and rows."""
    fixed = ("id", "path", "status", "genres", "confidence", "decision", "used", "error")
    ours = [*fixed, *(f"score:{genre}" for genre in layout.genres), "title", "reason", *layout.own]
    ours.append("genre_ids")
    taken = {*ours, "by", "row_key"}
    yield [*ours, *(f"manifest:{h}" if h.strip().lower() in taken else h for h in layout.carried)]
    for one in records:
        yield [
            *(one.id, one.path, one.status, tuple(one.genres)),
            *(one.confidence if one.scores else None, one.decision, tuple(one.used), one.error),
            *map(one.scores.get, layout.genres),
            *(one.title, one.reason),
            *(getattr(one, name) for name in layout.own),
            tuple(one.genre_ids),
            *map(layout.cells(one).get, layout.carried),
        ]


def _joined(cell: Cell) -> Cell:
    """Return a list as a spreadsheet's cell holds it."""
    return "|".join(cell) if isinstance(cell, tuple) else cell


def delimited(table: Iterable[Sequence[Cell]], separator: str = ",") -> Iterator[str]:
    for cells in table:
        line = io.StringIO()
        guarded = (as_text(cell) if isinstance(cell, str) else cell for cell in map(_joined, cells))
        csv.writer(line, delimiter=separator).writerow(guarded)
        yield line.getvalue()


def write_workbook(table: Iterable[Sequence[Cell]], file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("videos")
    sheet.freeze_panes = "B2"

    def written(value: Cell) -> object:
        if not isinstance(value, str) or not value:
            return None if value == "" else value
        text = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", value)
        cell = WriteOnlyCell(sheet, text.encode("utf-8", "backslashreplace").decode())
        cell.data_type = "s"  # Or a leading "=" would make it a formula.
        return cell

    try:
        for number, cells in enumerate(table):
            if number == _MOST_SHEET_ROWS:
                raise InputError(f"A workbook holds {number:,} rows at most. Write .csv instead.")
            sheet.append([written(value) for value in map(_joined, cells)])
    finally:
        book.save(file)  # It also removes the sheet's temporary file.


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
        when = "" if quote.time_s is None else f" at {_clock(quote.time_s)}"
        yield f'{quote.source:<10}"{_shortened(quote.text)}"{when} ({quote.effect:+.2f})'


def _shortened(text: str, most: int = _LONGEST_QUOTE) -> str:
    return text[:most] + ("…" if len(text) > most else "")


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(int(time_s), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        if minutes >= 60
        else f"{minutes}:{seconds:02}"
    )
