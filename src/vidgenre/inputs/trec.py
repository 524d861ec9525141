"""trec_eval's files: relevance judgements and runs."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from vidgenre.errors import InputError
from vidgenre.inputs.text import MAX_TABLE_MB, content_lines, read_text

Number = TypeVar("Number", int, float)


def read_qrels(path: Path | str) -> dict[str, dict[str, int]]:
    """Return each genre's judged videos, and their relevance."""
    return _read(Path(path), "genre 0 id relevance", 3, _whole)


def read_run(path: Path | str) -> dict[str, dict[str, float]]:
    """Return each genre's videos, and their scores. Ranks are ignored, as trec_eval does."""
    return _read(Path(path), "genre Q0 id rank score name", 4, float)


def _whole(text: str) -> int:
    return int(text.removesuffix(".0"))


def _read(
    path: Path, layout: str, position: int, convert: Callable[[str], Number]
) -> dict[str, dict[str, Number]]:
    found: dict[str, dict[str, Number]] = {}
    for number, line in content_lines(read_text(path, MAX_TABLE_MB)):
        parts = line.split()
        try:
            value = convert(parts[position]) if len(parts) == layout.count(" ") + 1 else None
        except ValueError:
            value = None
        if value is None or (isinstance(value, float) and math.isnan(value)):
            raise InputError(
                f"{path}, line {number}: {line[:80]!r} is not '{layout}'. "
                "Correct it; a name may hold no space."
            )
        if found.setdefault(parts[0], {}).setdefault(parts[2], value) != value:
            raise InputError(
                f"{path}, line {number}: {parts[2]!r} has another value for {parts[0]!r} "
                "on an earlier line. Keep one."
            )
    if not found:
        raise InputError(f"{path} is empty. Give it lines of '{layout}'.")
    return found
