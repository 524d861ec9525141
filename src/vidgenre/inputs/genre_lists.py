"""Genre lists: built in, names with commas between them, a table, or a published vocabulary."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Columns
from vidgenre.inputs.folders import exists
from vidgenre.inputs.kinds import MANIFESTS, suffix_of
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import Row
from vidgenre.inputs.vocabularies.published import published_terms
from vidgenre.inputs.vocabularies.table_terms import table_terms
from vidgenre.inputs.vocabularies.terms import Term, Text
from vidgenre.inputs.vocabularies.tree import genres_of
from vidgenre.records import Genre
from vidgenre.remote import is_address, locate

_LISTS = Path(__file__).with_name("lists")
_FILE_SUFFIXES = MANIFESTS | {".jsonld", ".nt", ".rdf", ".ttl", ".xml"}


def builtin_lists() -> list[str]:
    """Return the names of the genre lists that come with vidgenre."""
    return sorted(path.stem for path in _LISTS.glob("*.tsv"))


def read_genres(
    given: str | Path,
    columns: Columns | None = None,
    *,
    depth: int | None = None,
    branch: str | None = None,
    language: str | None = None,
) -> list[Genre]:
    """Read a built-in list, a file, or else names separated by commas, in their order.

    Names are unique: one that recurs becomes "Parent > Name", or else "Name (id)".
    The keywords are those of `Spec`.
    """
    name, path = str(given), Path(given)
    if is_address(name):
        raise InputError(f"{locate(name)} is not fetched. Download the list, and give its file.")
    # A folder of videos called "youtube" must not hide the list of that name.
    if name.lower() in builtin_lists() and not path.is_file():
        path = _LISTS / f"{name.lower()}.tsv"
        terms = _builtin_terms(path)
    elif exists(path):
        terms = published_terms(path) or table_terms(path, columns)
    elif isinstance(given, str) and re.search("[,;|]", name) and not _is_file_name(name):
        distinct: dict[str, str] = {}
        for one in Row(path, "", {"name": name}).items("name", "|;,"):
            distinct.setdefault(genre_key(one), one)
        terms = [Term(names=[Text(one)]) for one in distinct.values()]
    else:
        raise InputError(
            f"There is no genre list {name!r}. Give a file, names with commas between them, "
            f"or one of: {', '.join(builtin_lists())}."
        )
    genres = genres_of(terms, path, depth, branch, language)
    if len(genres) < 2:
        remedy = "Raise --depth, or give --branch" if depth else "Put each on a line of its own"
        raise InputError(f"{path} names fewer than two genres. {remedy}.")
    return genres


@cache
def _builtin_terms(path: Path) -> list[Term]:
    """Making one model asks for these lists a dozen times."""
    return table_terms(path, None)


def _is_file_name(name: str) -> bool:
    """A mistyped "genres, new.csv" must not become two genres."""
    return suffix_of(name) in _FILE_SUFFIXES or name.startswith(("/", "./", "../", "~"))
