"""The actions that people take: labelling, editing genres, and undoing either."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs.rows import Row
from vidgenre.inputs.text import tidy
from vidgenre.library import answers, labels
from vidgenre.library.collection import storable
from vidgenre.library.database import Connection
from vidgenre.library.entries import Action
from vidgenre.library.genres import LONGEST_NAME, NONE_OF_THESE, Term, Vocabulary, add_edit, key_of
from vidgenre.library.labels import Ids

MOST_GENRES = 2000
GUEST = r"Guest [a-z0-9]{1,5}"
"""The name that the page makes up for somebody who has given none."""
# A new genre whose name is this like a known one's is more likely a slip.
_SLIP = 0.8
_LIKE_AN_ID = r"\S*\d\S*|(https?|urn):\S+"
_LONGEST_DESCRIPTION = 5000


def genre_ids(vocabulary: Vocabulary, names: Iterable[str], *, new: bool | None) -> Ids:
    """Return the genres that a person means by today's names.

    `new` says whether they may bring others in; None allows those that do not look like a slip.
    """
    found, names = [], [names] if isinstance(names, str) else list(names)
    if set(map(key_of, names)) <= NONE_OF_THESE - vocabulary.shown.keys():
        return ()
    for name in names:
        if new is not False and not vocabulary.shown_as(name):
            if not new and vocabulary.finder.has_ids and re.fullmatch(_LIKE_AN_ID, name):
                raise InputError(
                    f"No genre has the id {name[:LONGEST_NAME]!r}. `vidgenre genres` shows the "
                    "list's ids. If it is a new genre's name, add --new-genres."
                )
            if not new and (near := vocabulary.nearest(name, _SLIP)):
                raise InputError(
                    f"There is no genre {name[:LONGEST_NAME]!r}. Did you mean {near!r}? "
                    "If it is a new one, add --new-genres."
                )
            name = _new_name(vocabulary, name)
            id = vocabulary.named(name) or vocabulary.create(name)
            vocabulary.shown[key_of(name)] = vocabulary.terms[id]
        found.append(vocabulary.known(name).id)
    return tuple(dict.fromkeys(found))


def label(
    connection: Connection,
    given: Mapping[int, Ids | None],
    who: str,
    sampled: Collection[int] = (),
    **origin: Any,
) -> Action:
    """Give videos genres, or with None take their labels away. `origin` is as `labels.begin`'s."""
    vocabulary, [first, *others] = Vocabulary(connection), set(given.values())
    text = f"remove the label of {len(given)}" if first is None else f"label {len(given)}"
    if others:
        text = f"label {len(given)}"
    elif first is not None:
        text += f" as {' | '.join(vocabulary.names(first)) or 'none of these'}"
    action = labels.begin(connection, "label", who, text, **origin)
    shown = {term.id for term in vocabulary.shown.values()}
    for id in set(vocabulary.ids(id for ids in given.values() for id in ids or ())) - shown:
        add_edit(connection, action, id, "label")
    labels.add(connection, action, given, sampled)
    answers.settle(connection, given)
    return labels.read_action(connection, action)


def skip(connection: Connection, videos: Collection[int], who: str) -> Action:
    standing = labels.standing(connection, videos)
    verb = "skip" if any(standing[n].genres is None for n in videos) else "keep the label of"
    action = labels.begin(connection, "skip", who, f"{verb} {len(videos)}")
    labels.add(connection, action, dict.fromkeys(videos), skip=True)
    answers.settle(connection, videos)
    return labels.read_action(connection, action)


def undo(connection: Connection, action: Action, who: str) -> Action:
    """Take an action back. The result's `note` tells of later labels, which stay."""
    undoing = labels.undo(connection, action, who)
    if any(edit["action"] == action.number for edit in Vocabulary(connection).edits):
        _after_edit(connection, undoing)
    answers.settle(connection, action.videos)
    now = labels.standing(connection, action.videos).values()
    later = [one.who or "somebody" for one in now if one.version > action.number]
    if not later or action.kind == "skip":
        return action
    which = "The video" if len(action.videos) == 1 else f"{len(later):,} of the videos"
    names = " and ".join(dict.fromkeys(later))
    return replace(action, note=f"{which} had been changed since by {names}, and that stands.")


def name_guest(connection: Connection, guest: str, name: str) -> None:
    """Put a guest's actions under the name that they have now given."""
    if not re.fullmatch(GUEST, guest):
        raise InputError(f"{guest!r} is not a guest's name. Only a guest's work can be renamed.")
    if not name:
        raise InputError("The name is empty. Give one.")
    connection.execute("UPDATE actions SET who = ? WHERE who = ?", (name, guest))


def add_genre(connection: Connection, name: str, description: str, who: str) -> Action:
    vocabulary = Vocabulary(connection)
    if there := vocabulary.shown.get(key_of(name := _new_name(vocabulary, name))):
        raise InputError(
            f"There is a genre {there.name!r} already. Use it, or choose another name."
        )
    term = vocabulary.terms[vocabulary.named(name) or vocabulary.create(name)]
    edits = {"add": ""} | ({"describe": _description(description)} if description.strip() else {})
    return _edit(connection, who, f"add the genre {name}", term, edits)


def describe_genre(connection: Connection, name: str, description: str, who: str) -> Action:
    term, edit = Vocabulary(connection).known(name), {"describe": _description(description)}
    return _edit(connection, who, f"describe the genre {term.name}", term, edit)


def rename_genre(connection: Connection, old: str, new: str, who: str) -> Action:
    vocabulary = Vocabulary(connection)
    term, new = vocabulary.known(old), _new_name(vocabulary, new)
    if vocabulary.shown.get(key_of(new), term) is not term:
        return merge_genres(connection, old, new, who)
    return _edit(connection, who, f"rename {term.name} to {new}", term, {"rename": new})


def merge_genres(connection: Connection, old: str, into: str, who: str) -> Action:
    vocabulary = Vocabulary(connection)
    term, other = vocabulary.known(old), vocabulary.known(into)
    if term is other:
        raise InputError(f"{term.name!r} cannot be merged into itself. Choose another genre.")
    return _edit(connection, who, f"merge {term.name} into {other.name}", term, {"merge": other.id})


def delete_genre(connection: Connection, name: str, who: str) -> Action:
    term = Vocabulary(connection).known(name)
    return _edit(connection, who, f"delete the genre {term.name}", term, {"delete": ""})


def _edit(
    connection: Connection, who: str, text: str, term: Term, edits: Mapping[str, object]
) -> Action:
    action = labels.begin(connection, next(iter(edits)), who, text)
    for kind, value in edits.items():
        add_edit(connection, action, term.id, kind, value)
    _after_edit(connection, action, resettle=bool(edits.keys() & {"merge", "delete"}))
    return labels.read_action(connection, action)


def _after_edit(connection: Connection, action: int, *, resettle: bool = True) -> None:
    """Check that the genres still make a list, and show every video under the right ones."""
    vocabulary, named = Vocabulary(connection), dict[str, Term]()
    if len(vocabulary.modelled) < 2 and any(term.listed for term in vocabulary.terms.values()):
        raise InputError("A model needs two genres. Add and describe another one first.")
    for term in sorted(vocabulary.live, key=lambda term: term.id not in vocabulary.needed):
        if (first := named.setdefault(key_of(term.name), term)) is term:
            continue
        if term.id in vocabulary.needed:
            raise InputError(
                f"There would be two genres named {term.name!r}. Rename or delete the newer one."
            )
        # Nobody sees or uses this namesake any more, so it must not hold on to the name.
        add_edit(connection, action, term.id, "merge", first.id)
        resettle = True
    if resettle:
        answers.settle(connection, None)


def _new_name(vocabulary: Vocabulary, typed: str) -> str:
    name = storable(tidy(typed))
    if len(name) > LONGEST_NAME:
        raise InputError(f"A genre's name has at most {LONGEST_NAME} characters. Shorten it.")
    if Row(Path(), "", {"genre": name}).items("genre") != (name,):
        raise InputError(
            f"A manifest cannot hold the genre {typed!r}: '|' separates genres, and the likes "
            "of 'N/A' mean none. Choose another name."
        )
    if key_of(name) in NONE_OF_THESE - vocabulary.shown.keys():
        raise InputError(
            f"{name!r} says that none of the genres fits, so it cannot be a genre's name. "
            "Choose another name."
        )
    if len(vocabulary.shown) >= MOST_GENRES:
        raise InputError(f"There are {MOST_GENRES} genres already. Use one of them.")
    return name


def _description(typed: str) -> str:
    if len(typed) > _LONGEST_DESCRIPTION:
        raise InputError(
            f"A description has at most {_LONGEST_DESCRIPTION} characters. Shorten it."
        )
    return storable(tidy(typed))
