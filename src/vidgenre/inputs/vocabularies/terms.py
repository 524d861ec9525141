"""A vocabulary's terms as they were published, and their words in one language."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vidgenre.errors import InputError
from vidgenre.records import Genre

logger = logging.getLogger(__name__)

MAX_VOCABULARY_MB = 32

_RETIRED = "retired|deprecated|obsolete|withdrawn|superseded"
_RETIRED_NAME = re.compile(rf"[(\[](?:{_RETIRED})\b[^()\[\]]{{0,40}}[)\]]", re.IGNORECASE)
_NO = frozenset({"false", "f", "0", "0.0", "no", "n", "falsch", "nein", "faux", "non", "falso"})


class Text(NamedTuple):
    """A label or a note, and its language's code in lower case, if it has one."""

    words: str
    language: str = ""


@dataclass(eq=False, slots=True)
class Term:
    """One term, in all its languages. One with no name only links its parents to its children."""

    id: str = ""
    scheme: str = ""
    names: list[Text] = field(default_factory=list)
    other_names: list[str] = field(default_factory=list)
    definitions: list[Text] = field(default_factory=list)
    scope_notes: list[Text] = field(default_factory=list)
    parents: list[Term] = field(default_factory=list)
    retired: bool = False


def marks_retired(field_name: str, value: str) -> bool:
    """Whether a property, an element or a column says that its term is no longer to be used."""
    field_name, value = field_name.lower(), value.strip().lower()
    if field_name in ("retired", "deprecated", "deprecatedversiondate", "isreplacedby"):
        return bool(value) and value not in _NO
    if field_name == "validityflag":
        return value in _NO
    if field_name in ("status", "term_status", "type"):
        return re.search(f"(?:^|[/#:])(?:{_RETIRED}|inactive)[^/#:]*$", value) is not None
    return False


def in_language(terms: Sequence[Term], language: str | None, path: Path) -> dict[Term, Genre]:
    """Word each term that is in use as a genre, as yet without a parent or a name of its own."""
    used = [
        term
        for term in terms
        if term.names
        and not term.retired
        and not any(_RETIRED_NAME.search(name.words) for name in term.names)
    ]
    ranks = _language_ranks(used, language, path)

    def best(texts: list[Text]) -> list[str]:
        chosen = min((text.language for text in texts), key=ranks.__getitem__, default="")
        return [text.words for text in texts if text.language == chosen]

    genres = {}
    for term in used:
        # A bar separates the genres of a cell, so no name can hold one.
        name = best(term.names)[0].replace("|", "/")
        others = dict.fromkeys([*(text.words for text in term.names), *term.other_names])
        genres[term] = Genre(
            name,
            _as_sentences(best(term.definitions) + best(term.scope_notes)),
            id=term.id,
            other_names=tuple(other for other in others if other not in ("", name, term.id)),
            scheme=term.scheme,
        )
    return genres


def _language_ranks(terms: Sequence[Term], asked: str | None, path: Path) -> dict[str, int]:
    """Rank the languages: the one asked for, its regional forms, none, English, and the rest."""
    named = Counter(code for term in terms for code in {text.language for text in term.names})
    english = max((count for code, count in named.items() if _base(code) == "en"), default=0)
    commonest, most = max(named.items(), key=lambda item: (item[1], item[0]), default=("", 0))
    # A few English labels do not make a vocabulary English.
    usual = "" if named[""] == most else "en" if 2 * english > most else commonest
    wanted = asked.strip().lower().replace("_", "-") if asked else usual
    if asked and (codes := sorted(filter(None, named))):
        lacking = sum(
            all(_base(text.language) != _base(wanted) for text in term.names) for term in terms
        )
        if lacking == len(terms):
            raise InputError(
                f"{path} has no names in the language {asked!r}. Give --language one of: "
                f"{', '.join(codes)}."
            )
        if lacking:
            logger.warning(
                "%s: %d of %d terms have no name in %r, and keep one in another language.",
                *(path, lacking, len(terms), asked),
            )

    def distance(code: str) -> tuple[bool, bool, bool, bool, int, str]:
        other = _base(code) != _base(wanted)
        return code != wanted, other, code != "", _base(code) != "en", -named[code], code

    noted = {text.language for term in terms for text in term.definitions + term.scope_notes}
    return {code: rank for rank, code in enumerate(sorted({*named, *noted}, key=distance))}


def _base(code: str) -> str:
    return code.partition("-")[0]


def _as_sentences(texts: list[str]) -> str:
    *earlier, last = dict.fromkeys(texts or [""])
    ended = [text if re.search(r"[.!?。][\"'”’)]?$", text) else f"{text}." for text in earlier]
    return " ".join([*ended, last])
