"""Adding, describing, renaming, merging and deleting genres, each as an action."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.rows import Row
from vidgenre.inputs.text import tidy
from vidgenre.library.database import Connection, note, storable
from vidgenre.library.entries import Action, Names
from vidgenre.library.labelling import begin_action, read_action, settle_all
from vidgenre.library.vocabulary import Vocabulary, key_of
from vidgenre.records import Genre

MOST_GENRES = 2000
# A new genre whose name is this like a known one's is more likely a slip.
_SLIP = 0.8
_LONGEST_NAME, _LONGEST_DESCRIPTION = 200, 5000


def known(vocabulary: Vocabulary, name: str) -> str:
    """Return a genre's name as the list spells it."""
    if genre := vocabulary.genres.get(key_of(name)):
        return genre.name
    near = _nearest(vocabulary.genres, name, 0.6)
    remedy = f"Did you mean {near!r}?" if near else "Choose one of the library's, or add it first."
    raise InputError(f"There is no genre {name[:_LONGEST_NAME]!r}. {remedy}")


def _nearest(genres: Mapping[str, Genre], name: str, likeness: float) -> str | None:
    near = difflib.get_close_matches(key_of(name)[:_LONGEST_NAME], genres, 1, likeness)
    return genres[near[0]].name if near else None


def spelled(vocabulary: Vocabulary, names: Iterable[str], *, new: bool | None) -> Names:
    """Return a label's genres as the list spells them.

    `new` says whether it may bring others in; None allows those that do not look like a slip.
    """
    found = []
    for name in [names] if isinstance(names, str) else names:
        if new is not False and key_of(name) not in vocabulary.genres:
            if not new and (near := _nearest(vocabulary.genres, name, _SLIP)):
                raise InputError(
                    f"There is no genre {name[:_LONGEST_NAME]!r}. Did you mean {near!r}? "
                    "If it is a new one, add --new-genres."
                )
            vocabulary.genres[key_of(name)] = Genre(_new_name(vocabulary, name))
        found.append(known(vocabulary, name))
    return tuple(dict.fromkeys(found))


def add(connection: Connection, name: str, description: str, who: str) -> Action:
    vocabulary, description = Vocabulary(connection), _description(description)
    name = _new_name(vocabulary, name)
    if there := vocabulary.genres.get(key_of(name)):
        raise InputError(
            f"There is a genre {there.name!r} already. Use it, or choose another name."
        )
    edits = [("add", name, description), *[("describe", name, description)] * bool(description)]
    return _edit(connection, who, f"add the genre {name}", edits)


def describe(connection: Connection, name: str, description: str, who: str) -> Action:
    name = known(Vocabulary(connection), name)
    edit = ("describe", name, _description(description))
    return _edit(connection, who, f"describe the genre {name}", [edit])


def rename(connection: Connection, old: str, new: str, who: str) -> Action:
    """Rename a genre, or merge it if another has the new name."""
    vocabulary = Vocabulary(connection)
    old, new = known(vocabulary, old), _new_name(vocabulary, new)
    if key_of(new) != key_of(old) and key_of(new) in vocabulary.genres:
        return merge(connection, old, new, who)
    return _edit(connection, who, f"rename {old} to {new}", [("rename", old, new)])


def merge(connection: Connection, old: str, into: str, who: str) -> Action:
    vocabulary = Vocabulary(connection)
    old, into = known(vocabulary, old), known(vocabulary, into)
    if old == into:
        raise InputError(f"{old!r} cannot be merged into itself. Choose another genre.")
    return _edit(connection, who, f"merge {old} into {into}", [("merge", old, into)])


def delete(connection: Connection, name: str, who: str) -> Action:
    name = known(Vocabulary(connection), name)
    return _edit(connection, who, f"delete the genre {name}", [("delete", name, "")])


def _edit(connection: Connection, who: str, text: str, edits: list[tuple[str, str, str]]) -> Action:
    action = begin_action(connection, edits[0][0], who, text)
    connection.executemany(
        "INSERT INTO genre_edits VALUES (?, ?, ?, ?)", [(action, *edit) for edit in edits]
    )
    vocabulary = Vocabulary(connection)
    if vocabulary.edits[-1].replaces:
        listed = [Genre(*one) for one in note(connection, "listed", [])]
        if listed and len(vocabulary.described(listed)) < 2:
            raise InputError("A model needs two genres. Add and describe another one first.")
        settle_all(connection)
    return read_action(connection, action)


def _new_name(vocabulary: Vocabulary, typed: str) -> str:
    name = storable(tidy(typed))
    if len(name) > _LONGEST_NAME:
        raise InputError(f"A genre's name has at most {_LONGEST_NAME} characters. Shorten it.")
    if Row(Path(), "", {"genre": name}).items("genre") != (name,):
        raise InputError(
            f"A manifest cannot hold the genre {typed!r}: '|' separates genres, and the likes "
            "of 'N/A' mean none. Choose another name."
        )
    if len(vocabulary.genres) >= MOST_GENRES:
        raise InputError(f"There are {MOST_GENRES} genres already. Use one of them.")
    return name


def _description(typed: str) -> str:
    if len(typed) > _LONGEST_DESCRIPTION:
        raise InputError(
            f"A description has at most {_LONGEST_DESCRIPTION} characters. Shorten it."
        )
    return storable(tidy(typed))
