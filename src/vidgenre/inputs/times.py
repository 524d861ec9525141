"""Times within a video, as people type them in a table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from vidgenre.inputs.rows import Row

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,5}):([0-5]\d(?:[.,]\d{1,20})?)")
_SECONDS = re.compile(r"(?:\d{1,9}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:[eE][+-]?0?\d)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})?(?!\1)[.,]\d{1,20}")
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


def read_parts(rows: Sequence[Row]) -> list[tuple[float | None, float | None]]:
    """Return each row's `start_s` and `end_s`, with None for an empty cell."""
    cells = {_cell(row, column) for row in rows for column in ("start_s", "end_s")}
    # 1,234 is a decimal where the table has others with a comma, such as 12,5.
    plain = [cell for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell)]
    marks = {mark for cell in plain for mark in re.findall(r"([.,])\d+$", cell)} or {"."}
    parts = []
    for row in rows:
        start_s, end_s = _seconds(row, "start_s", marks), _seconds(row, "end_s", marks)
        if end_s is not None and end_s <= (start_s or 0):
            raise row.error("end_s", "the part does not end after it starts. Correct its times.")
        parts.append((start_s, end_s))
    return parts


def _cell(row: Row, column: str) -> str:
    return unicodedata.normalize("NFKC", row.text(column)).replace(" ", "").removesuffix("s")


def _seconds(row: Row, column: str, decimal_marks: set[str]) -> float | None:
    if not (cell := _cell(row, column)):
        return None
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(hours * 3600 + minutes * 60 + seconds, 6)
    if (doubtful := _MAYBE_THOUSANDS.fullmatch(cell)) and doubtful[1] not in decimal_marks:
        raise row.error(
            column,
            f"{cell!r} could be thousands or a decimal. "
            f"Write {cell.replace(doubtful[1], '')} or {cell}0.",
        )
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    if not _SECONDS.fullmatch(cell):
        raise row.error(
            column,
            f"{row.text(column)[:40]!r} is not a time within the video. "
            "Write seconds, as 83.5, or 1:23.5 or 1:02:03.",
        )
    return float(cell.replace(",", "."))
