"""What one row of a table says of its video's genres.

Most rows of edited results are the model's own word, which must not pass for a person's. A row of
`list` tells in its `row_key` what it said. A row of `tag` tells it by its scores.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs.genre_finding import ids_in, key_of, loose_key
from vidgenre.inputs.rows import Row, Table
from vidgenre.library import answers, audits, labels
from vidgenre.library.answers import Reading
from vidgenre.library.database import Connection
from vidgenre.library.editing import genre_ids
from vidgenre.library.entries import Names, RowKey
from vidgenre.library.genres import NONE_OF_THESE, Vocabulary
from vidgenre.library.labels import Ids, Standing
from vidgenre.library.scorer import GenreMapping
from vidgenre.records import Example, Video

# Spreadsheets round what they save.
_ROUNDING = 0.006
# What a spreadsheet makes of a code such as 1.2, 3-4 or 1E5.
_NUMBER_OR_DATE = re.compile(
    r"[\d\W]+|[\d.,]+E\+\d+|\d+\W{1,2}\w{3,4}(\W+\d+)?|\w{3}\W\d+|.+T00:00:00"
)

# What people type beside a suggestion, in place of a genre. A cross may mean either.
_AGREEING = {
    "ok",
    "o.k",
    "okay",
    "yes",
    "y",
    "right",
    "correct",
    "true",
    "same",
    "✓",
    "✔",
    "✔️",
    "✅",
}
_DISAGREEING = {"no", "n", "wrong", "incorrect", "false", "not ok", "nok", "x", "✗", "✘", "❌"}
_NO_ANSWER = {"skip", "skipped", "unsure", "not sure", "unknown", "??", "???"}


@dataclass(frozen=True)
class Rules:
    """How to take a table; `Library.label` explains each."""

    who: str
    every_row: bool
    overwrite: bool
    new_genres: bool | None


class RowReader:
    """Reads what a row says of its video's genres."""

    def __init__(self, connection: Connection, rules: Rules, saved_s: float) -> None:
        self._connection, self._rules, self.who = connection, rules, rules.who
        self.vocabulary = Vocabulary(connection)
        # For a row with no key, the time of its file tells which renamings it can know of.
        self._named_at = self.vocabulary.last_renaming_before(saved_s)
        self._as_of = cache(lambda action: Vocabulary(connection, action))
        self._mapping = cache(lambda scorer: GenreMapping(connection, self.vocabulary, scorer))

    def as_set(self, ids: Ids | None) -> frozenset[int] | None:
        """A label whose genres were all deleted is no label."""
        now = frozenset(self.vocabulary.ids(ids or ()))
        return now if now or ids == () else None

    def standing(self, numbers: Sequence[int]) -> Iterable[Standing]:
        return labels.standing(self._connection, numbers).values() if numbers else ()

    def was_taken(self, number: int, label: Ids | None, key: RowKey | None = None) -> bool:
        """Whether a table has given a video this label before."""
        given = labels.from_tables(self._connection, number, key.version if key else 0)
        return self.as_set(label) in map(self.as_set, given)

    def with_ids(self, row: Row, cell: Names, number: int, *, is_result: bool) -> Names:
        """Return a row's genres, or its `genre_ids` if those are what the person has written."""
        typed, key = ids_in(row.extra), RowKey.parse(row.raw("row_key"))
        if not typed or not number:
            return cell
        if is_result or key:
            return self._edited_cell(row, cell, typed, key, number)
        example = Example(Video(""), cell, genre_ids=typed)
        return self.vocabulary.finder.labels(example) if cell else typed

    def _edited_cell(
        self, row: Row, cell: Names, typed: Names, key: RowKey | None, number: int
    ) -> Names:
        """Of the names and the ids that vidgenre wrote, return the ids if only those are edited."""
        vocabulary = self.vocabulary
        # A new edition may have renumbered its terms, which is no edit of the row.
        if not typed or (key and key.has_ids(typed)) or (cell and not vocabulary.finder.has_ids):
            return cell
        # A spreadsheet respells an id such as 2.10, or makes a date of it. That is no edit.
        keys, terms = set(map(loose_key, typed)), vocabulary.terms
        own = [{loose_key(terms[id].own_id) for _, id in vocabulary.namesakes(x)} for x in cell]
        if keys <= set().union(*own) and all(ids & {*keys, ""} for ids in own):
            return cell
        found = [vocabulary.identified(one) for one in typed]
        if any(not id and _NUMBER_OR_DATE.fullmatch(x) for id, x in zip(found, typed, strict=True)):
            return cell
        if not (self._as_listed(key, cell) is None if key else self.is_edited(row, cell, number)):
            return typed
        by_id = tuple(terms[id].name for id in filter(None, found))
        is_agreed = self.as_set(tuple(filter(None, found))) == self.as_set(
            tuple(filter(None, map(vocabulary.meant, cell)))
        )
        if key and cell and not is_agreed and self._as_listed(key, by_id) is None:
            raise row.error(
                "genre",
                "both the genres and their ids were changed, and they disagree. Make them "
                "agree, or empty one. Nothing was saved.",
            )
        is_left_over = cell or not key or self._as_listed(key, by_id) is not None
        return cell if is_left_over else typed

    def suggestion(self, row: Row, number: int) -> tuple[Names, bool]:
        """Return a row's guess, and whether a person has typed it over the model's."""
        cell, key = row.items("suggested"), RowKey.parse(row.raw("row_key"))
        if not (cell and key and key.suggestion):
            return cell, False
        cell = self._edited_cell(row, cell, row.items("suggested_ids"), key.suggestion, number)
        listed = self._as_listed(key.suggestion, cell)
        return listed or cell, listed is None

    def verdict(self, row: Row, cell: Names, number: int, *, is_asked: bool) -> Names:
        """Return a cell's genres, or those that were suggested if it only agrees with them.

        `is_asked` says that the table has a column of suggestions. Beside an empty cell, a
        suggestion that was typed over is the person's answer.
        """
        suggested, is_typed_over = self.suggestion(row, number)
        if is_typed_over and not cell:
            cell, suggested = suggested, ()
        word = cell[0].casefold().rstrip(".! ") if len(cell) == 1 else ""
        if (
            word not in _AGREEING | _NO_ANSWER | _DISAGREEING
            or key_of(word) in self.vocabulary.shown
        ):
            return cell
        audited = self.vocabulary.names(audits.asked_about(self._connection, number))
        if not (is_asked or audited or word == "ok"):
            return cell
        if word in _NO_ANSWER:
            return ()
        if word in _AGREEING and (suggested or audited):
            return suggested or audited
        cause = "names no genre" if word in _DISAGREEING else "agrees with no suggestion"
        raise row.error(
            "genre", f"{cell[0]!r} {cause}. Type the right genre, or none. Nothing was saved."
        )

    def is_edited(self, row: Row, cell: Names, number: int) -> bool:
        """Whether a person changed a row of results, or confirmed it by accepting it."""
        accepted = row.text("decision").lower() == "accept"
        if key := RowKey.parse(row.raw("row_key")):
            confirmed = accepted and not key.accepted and bool(cell)
            as_written = ("person",) if key.by_person else ("model", "llm")
            by_changed = row.text("by").lower() not in ("", *as_written)
            return self._as_listed(key, cell) is None or confirmed or by_changed
        if accepted and cell and row.text("reason"):
            return True

        (own, ours), theirs = self._own_answer(number), _scores(row)
        if own.used and theirs and _are_close(theirs.values(), ours.values()):
            # The library's own model wrote the row. Names may have changed since, but no score.
            picked = (theirs.get(loose_key(name), -1) for name in cell)
            return not _are_close(picked, (ours[id] for id in own.genres), 1e-4)
        if theirs and cell:
            return not self._follows(cell, theirs)
        could_be = [{id for _, id in self.vocabulary.namesakes(name)} for name in cell]
        is_ours = len(cell) == len(own.genres) and all(ids & set(own.genres) for ids in could_be)
        if own.used and _are_close([_number(row.raw("confidence")) or -1], [own.confidence]):
            return not is_ours
        if cell and not is_ours:
            raise row.error(
                "genre",
                "this is not the library's answer, and without the columns of scores nothing tells "
                "whether a person or another model wrote it. Edit the results of `vidgenre list`, "
                "or add --all to take every row as a label.",
            )
        return accepted and not cell

    def by_scores(self, row: Row, numbers: Sequence[int]) -> int | None:
        """Return the one of some videos to which the library's model gives a row's scores."""

        def gap(number: int) -> float:
            ours, named = self._own_answer(number)[1], self.vocabulary.namesakes
            gaps = (
                min((abs(score - ours.get(id, 2)) for _, id in named(key)), default=1.0)
                for key, score in _scores(row).items()
            )
            return max(gaps, default=1.0)

        return best if gap(best := min(numbers, key=gap)) <= _ROUNDING else None

    def _own_answer(self, number: int) -> tuple[Reading, dict[int, float]]:
        answer = answers.read(self._connection, [number])[number]
        columns = self._mapping(answer["scorer"]).genres
        return Reading.of(answer), dict(
            zip(columns, np.frombuffer(answer["own"] or b""), strict=False)
        )

    def label(self, row: Row, cell: Names, number: int) -> Ids | None:
        key = RowKey.parse(row.raw("row_key"))
        listed = self._as_listed(key, cell) if key else None
        if key and key.by_person and listed is not None and row.text("by").lower() == "model":
            return None
        if set(map(key_of, cell)) <= NONE_OF_THESE - self.vocabulary.shown.keys():
            return ()
        # Results may have been written long before they were edited and saved.
        then = self._as_of(key.named_at if key else 0 if _scores(row) else self._named_at)
        earlier = labels.from_tables(self._connection, number, key.version if key else 0)
        given = {id for ids in earlier for id in ids or ()}
        try:
            ids = [
                self._by_written_id(row, name, listed or ())
                or self.vocabulary.among(name, given)
                or self._genre(name, then, is_typed=listed is None)
                for name in listed or cell
            ]
        except InputError as error:
            raise row.error("genre", f"{error} Nothing was saved.") from error
        return tuple(dict.fromkeys(ids))

    def _by_written_id(self, row: Row, name: str, listed: Names) -> int | None:
        """Return the genre of a name that vidgenre wrote with its id, whoever has the name now."""
        written = (*listed, *row.items("suggested"))
        if loose_key(name) not in map(loose_key, written):
            return None
        keys = set(map(loose_key, (*ids_in(row.extra), *row.items("suggested_ids"))))
        terms, named = self.vocabulary.terms, self.vocabulary.namesakes(name)
        return self.vocabulary.among(
            name, {id for _, id in named if loose_key(terms[id].own_id) in keys}
        )

    def _genre(self, name: str, then: Vocabulary, *, is_typed: bool) -> int:
        """Return the genre of a name in a table that was written when the genres were `then`."""
        vocabulary = self.vocabulary
        old, new = then.named(name), vocabulary.named(name)
        if is_typed and old and new and vocabulary.now(old) not in (new, None):
            raise InputError(
                f"{name!r} was renamed to {vocabulary.name(old)!r} after this table was written, "
                "and is now another genre's name. Write the table again."
            )
        for id in (old, vocabulary.meant(name)):
            if (
                id
                and (now := vocabulary.now(id))
                and vocabulary.terms[now] in vocabulary.shown.values()
            ):
                return now
        has_codes = any(re.match(r"\d", known) for known in vocabulary.shown)
        if has_codes and not self._rules.new_genres and _NUMBER_OR_DATE.fullmatch(name):
            raise InputError(
                f"There is no genre {name!r}. A spreadsheet may have made it of a genre's name: "
                "keep that column as text. If it is a new one, add --new-genres."
            )
        return genre_ids(vocabulary, [name], new=self._rules.new_genres)[0]

    def _as_listed(self, key: RowKey, cell: Names) -> Names | None:
        """Return the names that a row had, if its cell still says them in some spelling."""
        spellings = ({name, *(n for n, _ in self.vocabulary.namesakes(name))} for name in cell)
        return next((names for names in islice(product(*spellings), 64) if key.has(names)), None)

    def _follows(self, cell: Names, scores: Mapping[str, float]) -> bool:
        """Whether some model could have given these genres for these scores."""
        keys, vocabulary = set(map(loose_key, cell)), self.vocabulary
        if not keys <= scores.keys():
            return False
        if abs(sum(scores.values()) - 1) > _ROUNDING * 2:  # Each genre was judged by itself.
            others = [score for key, score in scores.items() if key not in keys]
            return min(scores[key] for key in keys) >= max(others, default=0)
        below = vocabulary.with_descendants(vocabulary.meant(cell[0]) or 0)
        branch = [s for key, s in scores.items() if key in keys or vocabulary.meant(key) in below]
        return len(cell) == 1 and (max(branch) == max(scores.values()) or sum(branch) > 0.5)


def are_results(table: Table) -> bool:
    """A manifest may have a column `decision` of its own, but not with our words in it."""
    return any(row.text("decision").lower() in ("accept", "review") for row in table.rows) or any(
        _scores(row) or (row.raw("row_key") and row.raw("by")) for row in table.rows
    )


def _are_close(these: Iterable[float], those: Iterable[float], share: float = 0.0) -> bool:
    ours, theirs = sorted(these), sorted(those)
    return len(ours) == len(theirs) and np.allclose(ours, theirs, share, _ROUNDING)


def _scores(row: Row) -> dict[str, float]:
    """Return a row's scores by the `loose_key` of each genre."""
    cells = {
        heading.partition(":")[2]: cell
        for heading, cell in row.extra.items()
        if heading.strip().lower().startswith("score:")
    }
    with suppress(ValueError, TypeError, RecursionError):
        cells |= json.loads(row.extra.get("scores", "{}"))
    numbers = {loose_key(name): _number(str(cell)) for name, cell in cells.items()}
    return {name: number for name, number in numbers.items() if number is not None}


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").rstrip("% ")) / (100 if "%" in cell else 1)
    except ValueError:
        return None
