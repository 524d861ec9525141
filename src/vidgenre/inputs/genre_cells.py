"""The genres in a table's cells, which people separate by more than the documented bar."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import Row
from vidgenre.inputs.text import tidy

logger = logging.getLogger(__name__)

# Lists are written with the first kind. The second is as often part of a name: "Film & TV".
_LIST_MARKS = r"[;；,，、\n\t]"
_ANY_MARK = re.compile(rf"({_LIST_MARKS}|[/\\+&·•]| (?:and|und|et|[-–]) )")
_MAX_PARTS = 30
_MAX_WARNINGS = 5


def read_genre_cells(
    rows: Sequence[Row], column: str, known: Iterable[str] = ()
) -> list[tuple[str, ...]]:
    """Return each row's genres.

    "News; Politics" is two where each of them is a genre of its own: one of `known`, or a whole
    name elsewhere in the column, or an item of several different lists. A known name is never
    split. Each split is logged, and so is each name that looks like a list and is kept whole.
    """
    cells = [row.values(column) for row in rows]
    places = {
        name: row for row, names in zip(rows[::-1], cells[::-1], strict=True) for name in names
    }
    whole = set(map(genre_key, known))
    lists = {frozenset(_items(name)) for name in places}
    listed = Counter(item for items in lists if len(items) > 1 for item in items)
    own = whole | set(map(genre_key, places)) | {key for key, n in listed.items() if n > 1}
    names: dict[str, list[str]] = {}
    notes: list[Exception] = []
    for name, row in reversed(places.items()):
        items = _items(name)
        parts = None if genre_key(name) in whole else _split(name, own.__contains__)
        if not parts and genre_key(name) not in whole and len(items) > 1:
            # An unknown item is a new genre after a semicolon, but "Food, drink" may be one name.
            if re.search("[;；\n]", name) and not own.isdisjoint(items):
                parts = [part for part in re.split("[;；\n]", name) if tidy(part)]
            elif re.search("[;；]", name) or not own.isdisjoint(items):
                notes.insert(0, row.error(column, f"{tidy(name)!r} is read as one genre"))
        if parts and len(parts) > 1:
            notes.append(row.error(column, f"{tidy(name)!r} is read as {len(parts)} genres"))
        names[name] = [tidy(part) for part in parts or [name]]
    for number, note in enumerate(notes[:_MAX_WARNINGS], 1):
        more = len(notes) - number if number == _MAX_WARNINGS else 0
        others = f", and {more:,} more cells leave such a doubt" if more else ""
        logger.warning("%s%s. Put '|' between genres.", note, others)
    return [tuple(dict.fromkeys(part for name in cell for part in names[name])) for cell in cells]


def _items(name: str) -> list[str]:
    return list(filter(None, map(genre_key, re.split(_LIST_MARKS, name))))


def _split(name: str, is_genre: Callable[[str], bool]) -> list[str] | None:
    """Cut a name at its marks into the fewest other genres, which may hold marks themselves."""
    pieces = _ANY_MARK.split(name.rstrip(";,"), _MAX_PARTS)  # Text, mark, text, ...
    itself = genre_key(name)
    best: dict[int, list[str]] = {0: []}  # The genres that make up the pieces before each text.
    for end in range(1, len(pieces) + 1, 2):
        ways = [
            [*before, part]
            for start, before in best.items()
            if (key := genre_key(part := "".join(pieces[start:end]))) != itself and is_genre(key)
        ]
        if ways:
            best[end + 1] = min(ways, key=len)
    return best.get(len(pieces) + 1)
