"""Tables as people save them, read into rows with named cells."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs import grids
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.documents import json_values
from vidgenre.inputs.grids import Line
from vidgenre.inputs.rows import Cell, Row, Table
from vidgenre.inputs.text import MAX_TABLE_MB, decode_pieces, is_comment, read_bytes

MAX_LINES = 4_000_000
MAX_TITLE_ROWS = 50

_GUARDED = re.compile(r"""'([=+\-@\t\n].*)|="([^"]*)"$""", re.DOTALL)
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_JSON_START = re.compile(r'(?:\s|(?:#|//)[^\n]*)*+(?:\{\s*["}]|\[\s*[{"\]])')
_TOTAL = re.compile(r"(?:grand )?totals?:?[\d\s.,]*", re.IGNORECASE)


def read_table(path: Path, schema: Schema) -> Table:
    """Read delimited text, JSON Lines, a JSON array or a workbook, whatever its name says."""
    data = read_bytes(path, MAX_TABLE_MB)
    if data.startswith(b"\xd0\xcf\x11\xe0") or path.suffix.lower() in (".ods", ".numbers"):
        raise InputError(
            f"{path} is a kind of workbook that cannot be read, or has a password. "
            "Save it as .xlsx or CSV."
        )
    if data.startswith(b"PK\x03\x04"):
        table = _from_workbook(data, path, schema)
    else:
        lines = _lines(data, path)
        del data
        if _JSON_START.match("".join(islice(filter(str.strip, lines), MAX_TITLE_ROWS))):
            table = _from_json("".join(lines), path, schema)
        else:
            table = _from_text(lines, path, schema)
    if not table.rows:
        raise InputError(f"{path} has no rows. Add a header, and a row for each item.")
    if table.columns.isdisjoint(schema.needed):
        raise _no_header(path, schema, table.headings)
    return table


def _lines(data: bytes, path: Path) -> list[str]:
    lines: list[str] = []
    for piece in decode_pieces(data, path):
        if len(lines) + piece.count("\n") > MAX_LINES:
            raise InputError(f"{path} is over the limit of {MAX_LINES:,} lines. Split it.")
        lines += io.StringIO(piece)
    return lines


def _no_header(path: Path, schema: Schema, first: Sequence[str]) -> InputError:
    seen = ", ".join(repr(cell[:60]) for cell in first[:12] if cell.strip())
    return InputError(
        f"{path} has no column named {' or '.join(map(repr, schema.needed))}; it has {seen}. "
        "Add or correct the header row, with commas, semicolons or tabs between the columns."
    )


def _header(rows: Sequence[list[str]], schema: Schema) -> tuple[int, int, int]:
    """Return the likeliest header as (known columns, breadth, -index); (0, ...) if none is."""
    best = (0, 0, 0)
    for index, cells in enumerate(rows):
        filled = [cell for cell in cells if cell.strip()]
        known = set(map(schema.column_of, filled)) - {None}
        if len(known) > 1 or not known.isdisjoint(schema.needed):
            best = max(best, (len(known), min(len(filled), 2), -index))
    return best


def _top(lines: Sequence[Line]) -> list[list[str]]:
    return [line.cells for line in lines[: MAX_TITLE_ROWS + 1]]


def _from_text(lines: list[str], path: Path, schema: Schema) -> Table:
    if declared := _SEP_LINE.match("".join(lines[:1])):
        lines = lines[1:]

    def fitness(separator: str) -> tuple[int, int, int, bool]:
        top = [grids.split_line(line, separator) for line in lines[: MAX_TITLE_ROWS + 1]]
        header = _header(top, schema)
        return (*header, bool(header[0]) and len(top[-header[2]]) > 1)

    separator = declared[1] if declared else max(grids.NO_SEPARATOR + ",\t;|", key=fitness)
    if not declared and not fitness(separator)[0]:
        # With no header, a separator is one that the name promises or that is on every line.
        filled = [line for line in lines[:MAX_TITLE_ROWS] if line.strip()]
        usual = "\t;," if path.suffix.lower() == ".csv" else "\t"
        on_all = (s for s in usual if all(len(grids.split_line(x, s)) > 1 for x in filled))
        separator = next(on_all, grids.NO_SEPARATOR)
    rows = grids.delimited(lines, separator, path, skipped=int(bool(declared)))
    return _from_grid(rows, path, schema, separator=separator)


def _from_workbook(data: bytes, path: Path, schema: Schema) -> Table:
    every = grids.sheets(data, path)
    used = {name: rows for name, rows in every.items() if any(any(r.cells) for r in rows)}
    known = {name: _header(_top(rows), schema)[0] for name, rows in used.items()}
    best = [name for name in used if known[name] == max(known.values())]
    if len(best) > 1:
        raise InputError(
            f"{path}: any of the sheets {', '.join(map(repr, best))} could be the table. "
            "Hide the others, or put their rows on one sheet."
        )
    return _from_grid(used[best[0]] if best else [], path, schema, separator="")


def _from_grid(lines: list[Line], path: Path, schema: Schema, *, separator: str) -> Table:
    lines = [line for line in lines if any(cell.strip() for cell in line.cells)]
    known, _, index = _header(_top(lines), schema)
    if not known:
        return _headless(lines, path, schema)
    place, headings = lines[-index]
    columns = schema.match(headings, f"{path}, {place}")
    if len(headings) > 1 and _TOTAL.fullmatch(" ".join(lines[-1].cells).strip()):
        del lines[-1]
    rows = []
    for place, cells in lines[1 - index :]:
        if cells == headings or _is_decoration(cells):
            continue
        if separator and any(cell.strip() for cell in cells[len(headings) :]):
            raise InputError(
                f"{path}, {place} has {len(cells)} cells, but the header has {len(headings)}. "
                f"Put quotation marks around a cell that holds {separator!r}."
            )
        cells = [_unguard(cell) for cell in cells] + [""] * (len(headings) - len(cells))
        rows.append(Row(path, place, _named(cells, columns)))
    filled = [row for row in rows if any(map(row.items, columns))]
    return Table(filled, frozenset(columns), tuple(headings))


def _is_decoration(cells: list[str]) -> bool:
    """Whether a row is a comment, or a rule under the header."""
    if is_comment(cells[0]) and sum(bool(cell.strip()) for cell in cells) == 1:
        return True
    return all(re.fullmatch(r"\s*(?::?[-=]{3,}:?\s*)?", cell) for cell in cells)


def _headless(lines: list[Line], path: Path, schema: Schema) -> Table:
    rows = []
    for place, cells in lines:
        filled = [cell for cell in cells if cell.strip()]
        if not schema.headless or len(filled) > 1 or "\t" in filled[0].strip():
            raise _no_header(path, schema, cells)
        if not _is_decoration(filled):
            rows.append(Row(path, place, {schema.headless: _unguard(filled[0])}))
    return Table(rows, frozenset({schema.headless}), ())


def _unguard(cell: str) -> str:
    """Undo what keeps a spreadsheet from reading a cell as a formula or a number."""
    guarded = _GUARDED.match(cell)
    return guarded[1] or guarded[2] if guarded else cell


def _named(cells: Sequence[Any], columns: Mapping[str, list[int]]) -> dict[str, Any]:
    return {
        column: cells[places[0]] if len(places) == 1 else tuple(cells[p] for p in places)
        for column, places in columns.items()
    }


def _json_items(text: str, path: Path) -> Iterator[tuple[str, Any]]:
    values = list(json_values(text, path))
    for line, value in values:
        if isinstance(value, dict) and len(values) == len(value) == 1:
            # An array under a single key, as in {"videos": [...]}.
            value = next((inner for inner in value.values() if isinstance(inner, list)), value)
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _from_json(text: str, path: Path, schema: Schema) -> Table:
    matched: dict[tuple[str, ...], dict[str, list[int]]] = {}
    rows = []
    for place, item in _json_items(text, path):
        if isinstance(item, str) and schema.headless:
            item = {schema.headless: item}
        if not isinstance(item, dict):
            raise InputError(f'{path}, {place} is not an object. Write {{"column": "value"}}.')
        if (keys := tuple(item)) not in matched:
            matched[keys] = schema.match(keys, f"{path}, {place}")
        cells: dict[str, Cell] = {}
        row = Row(path, place, cells)
        for column, value in _named(list(item.values()), matched[keys]).items():
            values = value if isinstance(value, list | tuple) else [value]
            if any(isinstance(each, dict | list) for each in values):
                raise row.error(column, "the value is nested. Give text, or a list of texts.")
            texts = tuple(map(grids.cell_text, values))
            cells[column] = texts if values is value else texts[0]
        if item:
            rows.append(row)
    columns = frozenset(column for found in matched.values() for column in found)
    return Table(rows, columns, tuple(dict.fromkeys(key for keys in matched for key in keys)))
