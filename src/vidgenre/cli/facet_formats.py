"""The records of a collection's libraries, side by side."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import tee
from typing import TYPE_CHECKING

from vidgenre.cli import formats
from vidgenre.cli.formats import Cell, Layout

if TYPE_CHECKING:
    from vidgenre.library import Record

Videos = Iterable[tuple["Record", Mapping[str, "Record"]]]
"""Each video's record in the first library, and those in the named ones."""

_OF_THE_VIDEO = ("id", "path", "status", "title", "error", "start_s", "end_s", "columns")


def jsonl(videos: Videos, layout: Layout) -> Iterator[str]:
    for first, others in videos:
        facets = {
            name: {key: value for key, value in one.to_dict().items() if key not in _OF_THE_VIDEO}
            for name, one in others.items()
        }
        [line] = formats.jsonl([first], layout)
        yield json.dumps(json.loads(line) | {"facets": facets}) + "\n"


def rows(videos: Videos, layout: Layout, facets: Sequence[str]) -> Iterator[list[Cell]]:
    """Yield a spreadsheet. The usual columns of an answer are there only for an unnamed library."""
    from vidgenre.library.facet_tables import FIELDS

    named, (videos, again) = [*filter(None, facets)], tee(videos)
    added = [f"{name}_{field}" for name in named for field in FIELDS]
    usual = formats.rows((first for first, _ in again), layout)
    header = [f"manifest:{one}" if one in added else one for one in next(usual)]
    carried = len(header) - len(layout.carried)
    kept = [
        at for at, x in enumerate(header) if "" in facets or x in _OF_THE_VIDEO or at >= carried
    ]
    place = sum(at <= header.index("decision") for at in kept)

    def spliced(cells: Sequence[Cell], more: Sequence[Cell]) -> list[Cell]:
        return [*(cells[at] for at in kept[:place]), *more, *(cells[at] for at in kept[place:])]

    bare = replace(layout, genres=(), carried=())

    def answer(record: Record | None) -> Iterator[Cell]:
        cells = dict(zip(*formats.rows([record], bare), strict=True)) if record else {}
        return map(cells.get, FIELDS)

    yield spliced(header, added)
    for (_, others), cells in zip(videos, usual, strict=True):
        yield spliced(cells, [cell for name in named for cell in answer(others.get(name))])


def table(videos: Videos, layout: Layout, genres: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """Yield a table for the eye. `genres` are each facet's."""
    header, widths = [*layout.names()], layout.name_widths()
    for name, own in genres.items():
        header += [name or "genre", "confidence", "decision", "by"]
        widths += [formats.width(name or "genre", own, 30), 10, 8, 6]
    yield formats.aligned(header, widths)
    for first, others in videos:
        answers = (_shown(others.get(name) if name else first) for name in genres)
        yield formats.aligned(
            [*layout.names(first), *(cell for one in answers for cell in one)], widths
        )


def _shown(record: Record | None) -> tuple[str, ...]:
    return (*formats.answer_cells(record), record.by) if record else ("-",) * 4
