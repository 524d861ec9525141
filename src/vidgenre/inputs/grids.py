"""Rows of cells from delimited text and from workbooks, before any column has a meaning."""

from __future__ import annotations

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import Any, NamedTuple

from vidgenre.errors import InputError
from vidgenre.inputs.text import MAX_TABLE_MB
from vidgenre.remote import Location

# A manifest takes about 2 kB of memory a row, beside its text. These keep it under 2 GB.
MAX_ROWS = 500_000
MAX_CELLS = 5_000_000
MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_CELLS = 20_000_000
# Never in real text, so that a table of one column keeps its commas.
NO_SEPARATOR = "\x1f"

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


class Line(NamedTuple):
    """A row's place, as a spreadsheet and an editor number it, and its cells."""

    place: str
    cells: list[str]


def delimited(lines: list[str], separator: str, path: Location, *, skipped: int) -> Iterator[Line]:
    """Split lines into rows. `skipped` lines came before, which a spreadsheet does not show."""
    # Most programs write tabs or one column without quoting, so a stray quote there is just text.
    quoted = separator not in ("\t", NO_SEPARATOR) or _count_rows(lines, separator) is not None
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    # Counting is quick, so a table well past the limit is refused before any row is built.
    if len(lines) > MAX_ROWS and (_count_rows(lines, separator) or 0) > MAX_ROWS + 100:
        raise too_many_rows(path)
    row = 0
    while (start := reader.line_num) < len(lines):
        row, line = row + 1, start + 1 + skipped
        place = f"row {row}" if row == line else f"row {row} (line {line})"
        try:
            cells = next(reader)
        except csv.Error as error:
            if "limit" in str(error):
                raise InputError(
                    f"{path}, {place}: a cell is over the limit of {csv.field_size_limit():,} "
                    "characters. Shorten it, or close its quotation mark."
                ) from error
            if reader.line_num > start + 1 or lines[start].count('"') % 2:
                raise InputError(
                    f"{path}, {place}: a quotation mark is not closed. "
                    'Close it, and write one inside a cell as "".'
                ) from error
            cells = split_line(lines[start], separator)
        yield Line(place, cells)


def _count_rows(lines: list[str], separator: str) -> int | None:
    """Return how many rows are not empty, or None if the quoting is not that of strict CSV."""
    try:
        return sum(map(any, csv.reader(lines, delimiter=separator, strict=True)))
    except csv.Error:
        return None


def too_many_rows(path: object) -> InputError:
    return InputError(
        f"{path} is over the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} filled cells. "
        "Split it, or delete the columns that are not needed."
    )


def split_line(line: str, separator: str) -> list[str]:
    """Split one line, forgiving stray quotation marks."""
    line = line[: csv.field_size_limit()].rstrip("\n")
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def sheets(data: bytes, path: Location) -> dict[str, list[Line]]:
    """Return the rows of each visible sheet of an .xlsx workbook, by its name."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            if sum(member.file_size for member in archive.infolist()) > MAX_TABLE_MB << 20:
                raise InputError(
                    f"{path} unpacks to more than the limit of {MAX_TABLE_MB} MB. Save it as CSV."
                )
            # openpyxl warns of every style and extension that it would not write back.
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return {
                sheet.title: _unmerged(list(_rows(sheet, path)), archive, sheet)
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # A damaged workbook raises nearly any kind.
        raise InputError(
            f"{path} is not a readable .xlsx workbook ({error}). Save it as .xlsx or CSV."
        ) from error


def _rows(sheet: Any, path: Location) -> Iterator[Line]:
    # Some writers state a wrong size, and openpyxl would cut the sheet to it.
    sheet.reset_dimensions()
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        if number > MAX_SHEET_ROWS or count > MAX_SHEET_CELLS:
            raise InputError(
                f"{path} is over the limit of {MAX_SHEET_ROWS:,} rows or {MAX_SHEET_CELLS:,} "
                "cells. Delete what is unused, or save it as CSV."
            )
        yield Line(f"sheet {sheet.title!r}, row {number}", [_shown(cell) for cell in cells])


def _shown(cell: Any) -> str:
    # A spreadsheet takes a typed 2:30 for hours and minutes, and shows it as typed.
    if isinstance(cell.value, time) and "s" not in cell.number_format.lower():
        return f"{cell.value.hour}:{cell.value.minute:02}"
    return cell_text(cell.value)


def _unmerged(rows: list[Line], archive: zipfile.ZipFile, sheet: Any) -> list[Line]:
    """Give every row of a merged cell its value, as when one genre spans several videos."""
    from openpyxl.utils import column_index_from_string

    # A read-only sheet does not offer its merged ranges.
    filled: dict[int, int] = {}
    ranges = _MERGED.findall(archive.read(sheet._worksheet_path))
    for first, last, letters in sorted((int(a), int(b), name) for name, a, b in ranges):
        column = column_index_from_string(letters.decode()) - 1
        if not filled.get(column, 0) < first <= len(rows) or column >= len(rows[first - 1].cells):
            continue
        filled[column] = last
        for _, cells in rows[first:last]:
            if any(cells):
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = rows[first - 1].cells[column]
    return rows


def cell_text(value: object) -> str:
    """Return a typed value as a spreadsheet shows it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".removesuffix(".000")
    return "" if value is None else str(value)
