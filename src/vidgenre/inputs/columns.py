"""Which heading means which column."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from vidgenre.errors import InputError
from vidgenre.inputs.text import tidy

logger = logging.getLogger(__name__)

# Real words that are one slip away from a column's name.
_NOT_TYPOS = re.compile(r"uploaded|food|[gsh]?old|[gfs]ame|patent|caption|subtitle")


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table.

    Attributes:
        synonyms: each column's other headings, in lower case, without spaces, a space between.
        needed: a table must have at least one of these.
        lists: columns that may be spread over numbered ones, as in "genre 1", "genre 2".
        headless: the column that a table of one column and no header is taken to be.
    """

    synonyms: Mapping[str, str]
    needed: tuple[str, ...]
    lists: tuple[str, ...] = ()
    headless: str = ""

    @cached_property
    def _columns(self) -> dict[str, str]:
        return {
            word: column
            for column, others in self.synonyms.items()
            for word in (column, *others.split())
        }

    def column_of(self, heading: str) -> str | None:
        """Return the column that a heading names, if any."""
        key = _key(heading)
        numbered = self._columns.get(key.rstrip("0123456789"))
        return self._columns.get(key) or (numbered if numbered in self.lists else None)

    def match(self, headings: Sequence[str], where: str) -> dict[str, list[int]]:
        """Return the positions of each known column, or refuse headings that leave a doubt."""
        found: dict[str, list[int]] = {}
        for position, heading in enumerate(headings):
            if column := self.column_of(heading):
                found.setdefault(column, []).append(position)
        for heading in headings:
            if not self.column_of(heading):
                self._check_unknown(heading, found, where)
        return {name: _choose(name, places, headings, where) for name, places in found.items()}

    def _check_unknown(self, heading: str, found: Mapping[str, list[int]], where: str) -> None:
        key = _key(heading)
        words = re.findall(r"[a-z]+", heading.lower())
        for word, column in self._columns.items():
            if column in found or len(word) < 4:
                continue
            usual = word.startswith(column) or len(word) >= 8
            if usual and not _NOT_TYPOS.fullmatch(key) and _one_slip_apart(key, word):
                raise InputError(
                    f"{where}: the column {heading!r} looks like a misspelt {column!r}. "
                    "Correct it, or give it quite another name to have it ignored."
                )
            if word in words and (word == column or len(word) >= 7):
                logger.warning(
                    "%s: the column %r is ignored. To use it, name it %r.", where, heading, column
                )
                return


def _key(heading: str) -> str:
    """Return a heading's letters and digits, less a remark such as "(required)"."""
    heading = unicodedata.normalize("NFKD", heading[:100]).casefold()
    return re.sub(r"(?<=.)\([^()]*\)|[\W_]", "", heading)


def _choose(column: str, places: list[int], headings: Sequence[str], where: str) -> list[int]:
    """Pick among several headings for one column: all if numbered, else the one named exactly."""
    if len(places) == 1:
        return places
    keys = [_key(headings[place]) for place in places]
    if len(set(keys)) == len(keys) and len({key.rstrip("0123456789") for key in keys}) == 1:
        return places
    names = " and ".join(repr(tidy(headings[place])) for place in places)
    if keys.count(column) != 1:
        raise InputError(
            f"{where}: the columns {names} could each be {column!r}. "
            f"Name the one to use {column!r}, and only that one."
        )
    logger.warning("%s: of the columns %s, only %r is used.", where, names, column)
    return [places[keys.index(column)]]


def _one_slip_apart(typed: str, word: str) -> bool:
    """Whether a letter was left out, added, replaced or swapped with its neighbour."""
    same = next((i for i, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), None)
    if same is None:
        return abs(len(typed) - len(word)) == 1 and not typed[-1:].isdigit()
    a, b = typed[same:], word[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b
