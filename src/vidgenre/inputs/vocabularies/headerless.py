"""Genre lists with no header: a name a line, perhaps after a code or before a description."""

from __future__ import annotations

import logging
import re
from dataclasses import dataclass
from statistics import median
from typing import NoReturn

from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import Row, Table
from vidgenre.inputs.text import tidy

logger = logging.getLogger(__name__)

_GAP = re.compile(r"[,;](?!\d) ?|: | [-–—=] ")
_BULLET = re.compile(r"(?:[-*•–]|\d{1,4}[.)])\s+")
# One space is enough after a leading zero, but "24 Hours" is a name.
_CODED = re.compile(r"([A-Z]{0,3}\d[\d.]*(?<!\.))(?:\s{2,}|(?<=^0\d)\s|(?<=^0\d\d)\s)(\S.*)")


@dataclass(eq=False, slots=True)
class Entry:
    """What one line says."""

    row: Row
    name: str
    description: str = ""
    id: str = ""


def entries(table: Table) -> list[Entry]:
    """Read a table that has no header, or no other column than the names."""
    if not table.headings and (coded := _coded(table.rows)):
        return coded
    found = [Entry(row, row.text("name")) for row in table.rows]
    if found[0].name.endswith(":") and not found[0].row.values("description"):
        del found[0]  # A heading, such as "Our genres:".
    if all(_BULLET.match(entry.name) for entry in found):
        for entry in found:
            entry.name = _BULLET.sub("", entry.name, count=1)
    if not table.headings:
        _describe_without_header(found)
    return found


def _coded(rows: list[Row]) -> list[Entry]:
    """Read lines that set a code and a name in columns, as "007   Parade", under any titles.

    A number after a bar is the term's number in some other list, so it is dropped.
    """
    found = [_CODED.fullmatch(row.raw("name")) for row in rows]
    titles = next((index for index, match in enumerate(found) if match), len(rows))
    if len(rows) <= 3 * titles or not all(found[titles:]):
        return []
    if any(row.values("description") for row in rows[titles:]):
        return []
    if titles:
        logger.warning("%s: %r is taken for a title.", rows[0].path, rows[0].text("name"))
    return [
        Entry(row, tidy(re.sub(r"\|\s*\d+$", "", match[2])), id=match[1])
        for row, match in zip(rows, found, strict=True)
        if match
    ]


def _describe_without_header(found: list[Entry]) -> None:
    """Take what follows each name as its description, or refuse a list that leaves a doubt."""

    def refuse(entry: Entry, doubt: str) -> NoReturn:
        raise entry.row.error(
            "name",
            f"{doubt}. Add a header: 'name', or 'name,description', with 'parent' or 'id' as "
            "needed.",
        )

    rest = {entry: cells for entry in found if (cells := entry.row.items("description"))}
    if not rest:
        # "News: reports on the day's events", but not "Food, drink" or "Film: Drama".
        split = {entry: parts for entry in found if len(parts := _GAP.split(entry.name, 1)) == 2}
        if 2 * len(split) <= len(found):
            return
        distinct = len({genre_key(name) for name, _ in split.values()}) == len(split)
        if not (distinct and median(len(text.split()) for _, text in split.values()) >= 3):
            if all(_GAP.findall(entry.name)[0].strip() in ",;" for entry in split):
                refuse(entry := next(iter(split)), f"{entry.name!r} may hold a description")
            return
        for entry, (name, text) in split.items():
            entry.name, rest[entry] = name, (text.strip('"'),)
    names = {genre_key(entry.name) for entry in found}
    for entry, cells in rest.items():
        entry.description = ", ".join(cells)
        if entry.name.isdigit() or genre_key(cells[-1]) in names - {genre_key(entry.name)}:
            refuse(entry, "what its cells mean is not clear")
    is_longer = [len(entry.name.split()) > len(entry.description.split()) + 1 for entry in rest]
    if all(len(cells) > 1 for cells in rest.values()) or all(is_longer):
        refuse(next(iter(rest)), "what its cells mean is not clear")
    if found[0] not in rest and found[-len(rest) :] == list(rest):
        refuse(found[0], f"{found[0].name!r} could be a genre, or the list's title")
    logger.warning(
        "%s has no header, so each row is read as a name and its description, from %r on.",
        found[0].row.path,
        found[0].name,
    )
