"""Tables as people save them, read into rows with named cells."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs import grids
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.dataframes import TypedTable, from_parquet
from vidgenre.inputs.documents import json_values
from vidgenre.inputs.grids import Line
from vidgenre.inputs.rows import Cell, Row, Table
from vidgenre.inputs.text import MAX_TABLE_MB, decode_pieces, is_comment, read_bytes, tidy
from vidgenre.remote import Location
from vidgenre.store import parquet

MAX_LINES = 4_000_000
MAX_TITLE_ROWS = 50

_GUARDED = re.compile(r"""'([=+\-@\t\n].*)|="([^"]*)"$""", re.DOTALL)
# How JSON, and our own CSV, spell a byte of a file's name that is not UTF-8.
_RAW_BYTE = re.compile(r"\\u(dc[89a-f][0-9a-f])")
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_JSON_START = re.compile(r'(?:\s|(?:#|//)[^\n]*)*+(?:\{\s*["}]|\[\s*[{"\]])')
_RULE = re.compile(r"\s*(?::?[-=]{3,}:?\s*)?")
_TOTAL = re.compile(r"(?:grand )?totals?:?[\d\s.,]*", re.IGNORECASE)

# A row's place, its headings and its values.
_Record = tuple[str, tuple[str, ...], list[Any]]


def read_table(path: Location | TypedTable, schema: Schema) -> Table:
    """Read a DataFrame, delimited text, JSON, a workbook or Parquet, whatever its name says."""
    is_file = not isinstance(path, TypedTable)
    table = _from_typed(path, path, schema) if isinstance(path, TypedTable) else _read(path, schema)
    if not table.rows and not schema.may_be_empty:
        raise InputError(
            f"{path} has no rows. Add {'a header, and ' * is_file}a row for each item."
        )
    if table.headings and table.columns.isdisjoint(schema.needed):
        raise _no_header(path, schema, table.headings)
    return table


def _read(path: Location, schema: Schema) -> Table:
    data = read_bytes(path, MAX_TABLE_MB)
    if data.startswith(b"\xd0\xcf\x11\xe0") or path.suffix.lower() in (".ods", ".numbers"):
        raise InputError(
            f"{path} is a kind of workbook that cannot be read, or has a password. "
            "Save it as .xlsx or CSV."
        )
    if data.startswith(b"PK\x03\x04"):
        return _from_workbook(data, path, schema)
    if data.startswith(parquet.MAGIC) and b"\0" in data:  # Text may begin with those letters too.
        return _from_typed(from_parquet(data, path), path, schema)
    lines = _lines(data, path)
    del data
    if _JSON_START.match("".join(islice(filter(str.strip, lines), MAX_TITLE_ROWS))):
        return _from_json("".join(lines), path, schema)
    return _from_text(lines, path, schema)


def _lines(data: bytes, path: Location) -> list[str]:
    lines: list[str] = []
    for piece in decode_pieces(data, path):
        if len(lines) + piece.count("\n") > MAX_LINES:
            raise InputError(f"{path} is over the limit of {MAX_LINES:,} lines. Split it.")
        lines += io.StringIO(piece)
    return lines


def _no_header(path: Location | TypedTable, schema: Schema, first: Sequence[str]) -> InputError:
    seen = ", ".join(repr(cell[:60]) for cell in first[:12] if cell.strip())
    remedy = (
        f"Rename a column, or say which it is with columns={{{schema.needed[0]!r}: HEADING}}."
        if isinstance(path, TypedTable)
        else "Add or correct the header row, with commas, semicolons or tabs between the columns, "
        f"or say which it is with `--column {schema.needed[0]}=HEADING`."
    )
    needed = " or ".join(map(repr, schema.needed))
    return InputError(f"{path} has no column named {needed}; it has {seen}. {remedy}")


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


def _from_text(lines: list[str], path: Location, schema: Schema) -> Table:
    if declared := _SEP_LINE.match("".join(lines[:1])):
        lines = lines[1:]

    def fitness(separator: str) -> tuple[int, int, int, bool]:
        top = [grids.split_line(line, separator) for line in lines[: MAX_TITLE_ROWS + 1]]
        header = _header(top, schema)
        return (*header, bool(header[0]) and len(top[-header[2]]) > 1)

    separator = declared[1] if declared else max(grids.NO_SEPARATOR + ",\t;|", key=fitness)
    if not declared and not fitness(separator)[0]:
        # With no header, a separator is one that most lines have, and not as prose has it.
        filled = [line for line in lines[:MAX_TITLE_ROWS] if line.strip() and not is_comment(line)]
        bare = (s for s in "\t;," if 2 * sum(_separates(s, x) for x in filled) >= len(filled))
        separator = next(bare, grids.NO_SEPARATOR)
    rows = grids.delimited(lines, separator, path, skipped=int(bool(declared)))
    return _from_grid(rows, path, schema, separator=separator)


def _separates(separator: str, line: str) -> bool:
    in_prose = separator == "," and line.count(",") == line.count(", ") and '"' not in line
    return not in_prose and len(grids.split_line(line, separator)) > 1


def _from_workbook(data: bytes, path: Location, schema: Schema) -> Table:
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


def _from_grid(lines: Iterable[Line], path: Location, schema: Schema, *, separator: str) -> Table:
    lines = (line for line in lines if "".join(line.cells).strip())
    top = list(islice(lines, MAX_TITLE_ROWS + 1))
    known, _, index = _header(_top(top), schema)
    if not known:
        return Table(_limited(_headless(chain(top, lines), path, schema), path), frozenset(), ())
    place, headings = top[-index]
    columns = schema.match(headings, f"{path}, {place}")
    titles = [line for line in top[:-index] if not _is_decoration(line.cells)]
    if schema.headless and len(titles) > 2 and not "".join(headings[1:]).strip():
        raise InputError(
            f"{path}, {place}: {tidy(headings[0])!r} could be the header or a name in the list. "
            f"Make {schema.headless[0]!r} the first row."
        )
    others = _others(headings, columns, schema)

    def rows() -> Iterator[Row]:
        for place, cells in chain(top[1 - index :], lines):
            if cells == headings or _is_decoration(cells):
                continue
            if len(headings) > 1 and _TOTAL.fullmatch(" ".join(cells).strip()):
                continue
            if separator and "".join(cells[len(headings) :]).strip():
                raise InputError(
                    f"{path}, {place} has {len(cells)} cells, but the header has {len(headings)}. "
                    f"Put quotation marks around a cell that holds {separator!r}."
                )
            cells = cells + [""] * (len(headings) - len(cells))
            named = {name: _unescape(cell) for name, cell in _named(cells, columns).items() if cell}
            extra = {name: _unescape(cells[at]) for at, name in others.items() if cells[at]}
            if any(map((row := Row(path, place, named, extra)).values, named)):
                yield row

    return Table(_limited(rows(), path), frozenset(columns), tuple(headings))


def _limited(rows: Iterable[Row], path: Location | TypedTable) -> list[Row]:
    kept: list[Row] = []
    cells = 0
    for row in rows:
        kept.append(row)
        cells += len(row.cells) + len(row.extra)
        if len(kept) > grids.MAX_ROWS or cells > grids.MAX_CELLS:
            raise grids.too_many_rows(path)
    return kept


def _others(
    headings: Sequence[str], columns: Mapping[str, list[int]], schema: Schema
) -> dict[int, str]:
    """Return the headings of the unknown columns that are kept, by position."""
    used = {place for places in columns.values() for place in places}
    named = {at: tidy(heading) for at, heading in enumerate(headings) if at not in used}
    return {at: name for at, name in named.items() if name and schema.keeps_others}


def _is_decoration(cells: list[str]) -> bool:
    """Whether a row is a comment, or a rule under the header."""
    if is_comment(cells[0]) and sum(bool(cell.strip()) for cell in cells) == 1:
        return True
    return all(map(_RULE.fullmatch, cells))


def _headless(lines: Iterable[Line], path: Location, schema: Schema) -> Iterator[Row]:
    for number, (place, cells) in enumerate(lines):
        first, *rest = filled = [_unescape(cell) for cell in cells if cell.strip()]
        if not schema.headless or (number == 0 and any(map(schema.column_of, filled))):
            raise _no_header(path, schema, cells)
        if not _is_decoration(filled):
            yield Row(path, place, dict(zip(schema.headless, (first, tuple(rest)), strict=True)))


def _unescape(cell: Any) -> Any:
    """Undo what keeps a cell, or each of several, from being run or spoilt by a spreadsheet."""
    if isinstance(cell, tuple):
        return tuple(map(_unescape, cell))
    if guarded := _GUARDED.match(cell):
        cell = guarded[1] or guarded[2]
    return _RAW_BYTE.sub(lambda byte: chr(int(byte[1], 16)), cell) if "\\u" in cell else cell


def _named(cells: Sequence[Any], columns: Mapping[str, list[int]]) -> dict[str, Any]:
    return {
        column: cells[places[0]] if len(places) == 1 else tuple(cells[p] for p in places)
        for column, places in columns.items()
    }


def _json_items(text: str, path: Location) -> Iterator[tuple[str, Any]]:
    values = json_values(text, path)
    first = list(islice(values, 2))
    for line, value in chain(first, values):
        if isinstance(value, dict) and len(first) == len(value) == 1:
            # An array under a single key, as in {"videos": [...]}.
            value = next((inner for inner in value.values() if isinstance(inner, list)), value)
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _from_json(text: str, path: Location, schema: Schema) -> Table:
    def record(place: str, item: Any) -> _Record:
        if isinstance(item, str) and schema.headless:
            item = {schema.headless[0]: item}
        if not isinstance(item, dict):
            raise InputError(f'{path}, {place} is not an object. Write {{"column": "value"}}.')
        return place, tuple(item), list(item.values())

    records = (record(place, item) for place, item in _json_items(text, path) if item != {})
    return _from_records(records, path, schema)


def _from_typed(typed: TypedTable, path: Location | TypedTable, schema: Schema) -> Table:
    # A DataFrame may have been read from our CSV, with its guards against spreadsheets.
    rows = ([_unescape(x) if isinstance(x, str) else x for x in row] for row in typed.rows)
    records = ((f"row at position {at}", typed.headings, row) for at, row in enumerate(rows))
    return _from_records(records, path, schema)


def _from_records(records: Iterable[_Record], path: Location | TypedTable, schema: Schema) -> Table:
    matched: dict[tuple[str, ...], tuple[dict[str, list[int]], dict[int, str]]] = {}

    def row_of(place: str, keys: tuple[str, ...], given: list[Any]) -> Row:
        if keys not in matched:
            columns = schema.match(keys, f"{path}, {place}")
            matched[keys] = columns, _others(keys, columns, schema)
        columns, others = matched[keys]
        extra = {name: cell for at, name in others.items() if (cell := _json_text(given[at]))}
        cells: dict[str, Cell] = {}
        row = Row(path, place, cells, extra)
        for column, value in _named(given, columns).items():
            values = value if isinstance(value, list | tuple) else [value]
            if any(isinstance(each, dict | list) for each in values):
                raise row.error(column, "the value is nested. Give text, or a list of texts.")
            texts = tuple(map(grids.cell_text, values))
            cells[column] = texts if values is value else texts[0]
        return row

    rows = _limited((row_of(*one) for one in records), path)
    columns = frozenset(column for found, _ in matched.values() for column in found)
    return Table(rows, columns, tuple(dict.fromkeys(key for keys in matched for key in keys)))


def _json_text(value: Any) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=grids.cell_text)
    return grids.cell_text(value)
