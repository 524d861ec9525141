"""A table's rows, and what their cells mean."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal

from vidgenre.errors import InputError
from vidgenre.inputs.dataframes import TypedTable
from vidgenre.inputs.text import tidy
from vidgenre.remote import Location

# How spreadsheets, R, pandas, databases and people write "nothing".
_BLANKS = frozenset(
    {"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", r"\N", "-", "–", "—", "?"}
)
# Not three decimals: 1,000 may be a thousand.
_DECIMAL = re.compile(r"-?\d{1,20}[.,](?:\d{1,2}|\d{1,20}[eE]\+\d\d|\d{4,20})")

Cell = str | tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Row:
    """One row's place in its file, its known cells, and the others by their headings."""

    path: Location | TypedTable
    place: str
    cells: Mapping[str, Cell]
    extra: Mapping[str, str] = field(default_factory=dict)

    def raw(self, column: str) -> str:
        """Return a cell of one value as typed, less the space around it."""
        cell = self.cells.get(column, "")
        if not isinstance(cell, str):
            if len(cell) > 1:
                raise self.error(column, "there are several values. Give one.")
            cell = "".join(cell)
        cell = cell.strip()
        return "" if cell in _BLANKS and column != "id" else cell

    def text(self, column: str) -> str:
        """Return a cell of one value on one line, free of invisible characters."""
        return tidy(self.raw(column))

    def values(self, column: str, separators: str = "|") -> tuple[str, ...]:
        """Return a cell's values as typed, split at the first of `separators` that it has."""
        return tuple(typed.strip() for typed, _ in self._values(column, separators))

    def items(self, column: str, separators: str = "|") -> tuple[str, ...]:
        """Return a cell's distinct `values`, each on one line."""
        return tuple({text: None for _, text in self._values(column, separators)})

    def _values(self, column: str, separators: str) -> list[tuple[str, str]]:
        if not (cell := self.cells.get(column, "")):
            return []
        values = split_cell(cell.strip(), separators) if isinstance(cell, str) else cell
        return [(one, text) for one in values if (text := tidy(one)) and text not in _BLANKS]

    def error(self, column: str, message: str) -> InputError:
        """Return an error that names the file, this row and a column."""
        return InputError(f"{self.path}, {self.place}, column {column!r}: {message}")


@dataclass(frozen=True, slots=True)
class Table:
    """The rows that are not empty, and the header's known columns and its headings as typed."""

    rows: list[Row]
    columns: frozenset[str]
    headings: tuple[str, ...]

    def keys(self, column: str) -> list[str]:
        """Return a column of identifiers. Where all numbers are whole, 1.0 is 1."""
        values = [row.raw(column) for row in self.rows]
        numbers = {
            value: Decimal(value.replace(",", ".")) for value in values if _DECIMAL.fullmatch(value)
        }
        if any(number != number.to_integral_value() for number in numbers.values()):
            return values
        return [str(int(numbers[value])) if value in numbers else value for value in values]


def split_cell(cell: str, separators: str) -> tuple[str, ...]:
    """Return the values of a written list, or those between the first separator that occurs."""
    if len(cell) < 100_000 and re.match(r"""\[\s*(?:['"]|\]$)""", cell):
        # pandas writes a list as Python prints it.
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return tuple(map(str, ast.literal_eval(cell)))
    separator = next((each for each in separators if each in cell), separators[0])
    return tuple(cell.split(separator))
