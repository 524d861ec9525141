"""Which heading means which column."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from vidgenre.errors import InputError
from vidgenre.inputs.text import tidy

logger = logging.getLogger(__name__)

Columns = Mapping[str, str]
"""The heading that the user's tables give a column, as in {"genre": "Rubrik"}."""

# Those of manifests, genre lists and results.
_COLUMNS = (
    *("id", "video", "genre", "title", "description", "tags", "metadata", "transcript"),
    *("uploader", "group", "fold", "start_s", "end_s", "absent", "unjudged"),
    *("name", "parent", "path", "genres", "status", "decision"),
    *("scope_note", "other_names", "narrower", "uri", "notation", "retired"),
)
# How surely a heading names a column. Of several headings for one column, the surest is used.
_CHOSEN, _OWN_NAME, _SYNONYM, _TRANSLATION = range(4)
# Real words that are one slip away from a column's name.
_NOT_TYPOS = re.compile(r"uploaded|food|[gsh]?old|[gfs]ame|patent|caption|subtitle")


@dataclass(frozen=True)
class Schema:
    """The columns of one kind of table.

    Attributes:
        synonyms: each column's other English headings, without spaces, a space between.
        needed: a table must have at least one of these.
        lists: columns that may be spread over numbered ones, as in "genre 1", "genre 2".
        headless: a table may lack a header. Its first cell is then the first of these columns,
            and its other cells are the second.
        translations: as `synonyms`, in other languages.
        keeps_others: keep the cells of unknown columns, in `Row.extra`.
        may_be_empty: a table with no rows is no error.
        chosen: the headings that the user gave. An empty one says that there is no such column.
    """

    synonyms: Mapping[str, str]
    needed: tuple[str, ...]
    lists: tuple[str, ...] = ()
    headless: tuple[str, str] | None = None
    translations: Mapping[str, str] = field(default_factory=dict)
    keeps_others: bool = False
    may_be_empty: bool = False
    chosen: Columns = field(default_factory=dict)

    def headed(self, columns: Columns | Iterable[str] | None) -> Schema:
        """Return the schema with the user's own headings, for those columns that it has."""
        named = {self.column_of(name): heading for name, heading in read_columns(columns).items()}
        return replace(self, chosen={name: heading for name, heading in named.items() if name})

    @cached_property
    def _known(self) -> dict[str, tuple[str, int]]:
        """Map the key of each known heading to its column, and how surely it names that."""
        known: dict[str, tuple[str, int]] = {}
        for rank, words in ((_TRANSLATION, self.translations), (_SYNONYM, self.synonyms)):
            known |= {_key(word): (name, rank) for name in words for word in words[name].split()}
        known |= {_key(name): (name, _OWN_NAME) for name in self.synonyms}
        known = {key: found for key, found in known.items() if self.chosen.get(found[0]) != ""}
        return known | {_key(word): (name, _CHOSEN) for name, word in self.chosen.items() if word}

    def _look_up(self, heading: str) -> tuple[str, int] | None:
        # A heading may end in a remark, such as "(required)".
        for key in (_key(heading), _key(re.sub(r"(?<=.)\([^()]*\)", "", heading[:100]))):
            numbered = self._known.get(key.rstrip("0123456789"))
            if key in self._known or (numbered and numbered[0] in self.lists):
                return self._known.get(key, numbered)
        return None

    def column_of(self, heading: str) -> str | None:
        """Return the column that a heading names, if any."""
        found = self._look_up(heading)
        return found[0] if found else None

    def match(self, headings: Sequence[str], where: str) -> dict[str, list[int]]:
        """Return the positions of each known column, or refuse headings that leave a doubt."""
        ranks: dict[str, dict[int, int]] = {}
        for position, heading in enumerate(headings):
            if found := self._look_up(heading):
                ranks.setdefault(found[0], {})[position] = found[1]
        missing = self.synonyms.keys() - ranks.keys() - self.chosen.keys()
        for heading in headings:
            if not self.column_of(heading):
                self._check_unknown(heading, missing, where)
        return {name: _choose(name, found, headings, where) for name, found in ranks.items()}

    def _check_unknown(self, heading: str, missing: set[str], where: str) -> None:
        key = _key(heading)
        words = re.findall(r"[a-z]+", heading.lower())
        for word, (column, rank) in self._known.items():
            if column not in missing or len(word) < 4 or rank == _TRANSLATION:
                continue
            usual = word.startswith(column) or (len(word) >= 8 and not column.endswith("_s"))
            if usual and not _NOT_TYPOS.fullmatch(key) and _one_slip_apart(key, word):
                raise InputError(
                    f"{where}: the column {heading!r} looks like a misspelt {column!r}. "
                    f"Correct it, or give `--column {column}=` to have it ignored."
                )
            # "start" alone may be the hour of a broadcast, and not a time within the video.
            is_time = re.fullmatch(f"{column.removesuffix('_s')}(?:time)?", key)
            if is_time or (word in words and (word == column or len(word) >= 7)):
                logger.warning(
                    "%s: the column %r is ignored. To use it, name it %r.", where, heading, column
                )
                return


def read_columns(given: Columns | Iterable[str] | None) -> dict[str, str]:
    """Check the user's own headings: a mapping, or texts such as "genre=Rubrik"."""
    if isinstance(given, Mapping):
        given = [f"{name}={heading or ''}" for name, heading in given.items()]
    columns = {}
    for one in [given] if isinstance(given, str) else given or ():
        name, equals, heading = map(str.strip, one.partition("="))
        if not equals or name.lower() not in _COLUMNS:
            raise InputError(
                f"--column {one!r} is not COLUMN=HEADING, such as genre=Rubrik. "
                f"The columns are {', '.join(_COLUMNS)}."
            )
        columns[name.lower()] = heading
    return columns


def _key(heading: str) -> str:
    """Return a heading's letters and digits, without accents or capitals."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", heading[:100]).casefold())


def _choose(column: str, ranks: dict[int, int], headings: Sequence[str], where: str) -> list[int]:
    """Pick among several headings for one column: all if numbered, else the surest."""
    keys = [_key(headings[place]) for place in ranks]
    if len(set(keys)) == len(keys) and len({key.rstrip("0123456789") for key in keys}) == 1:
        return list(ranks)
    best = {place: rank for place, rank in ranks.items() if rank == min(ranks.values())}
    names = " and ".join(repr(tidy(headings[place])) for place in ranks)
    if best == ranks:
        raise InputError(
            f"{where}: the columns {names} could each be {column!r}. "
            f"Rename all but one, or choose with `--column {column}=HEADING`."
        )
    places = _choose(column, best, headings, where)
    if _CHOSEN not in best.values():
        logger.warning("%s: of the columns %s, only %r is used.", where, names, headings[places[0]])
    return places


def _one_slip_apart(typed: str, word: str) -> bool:
    """Whether a letter was left out, added, replaced or swapped with its neighbour."""
    same = next((i for i, (a, b) in enumerate(zip(typed, word, strict=False)) if a != b), None)
    if same is None:
        return abs(len(typed) - len(word)) == 1 and not typed[-1:].isdigit()
    a, b = typed[same:], word[same:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a[1::-1] + a[2:] == b
