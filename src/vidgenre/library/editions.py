"""Taking up a genre list, or a new edition of one, so that labels stay on the terms meant."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from vidgenre.inputs.genre_finding import GenreFinder, id_key, key_of
from vidgenre.library import labels
from vidgenre.library.database import Connection, rows
from vidgenre.library.genres import Term, Vocabulary
from vidgenre.library.labels import Ids
from vidgenre.records import Genre

_MOST_NAMED = 10


@dataclass(frozen=True)
class Edition:
    """The library's ids of a list's genres, and those of the genres that it no longer has."""

    ids: Ids
    dropped: Ids


def match(
    vocabulary: Vocabulary, genres: Sequence[Genre], ids: Sequence[int] = ()
) -> list[int | None]:
    """Return which of the library's genres each one of a list or a model is.

    A model that the library trained holds the `ids`. Else the user's own ids decide. A list without
    them keeps the names that it had, even after they were changed or reused here, unless it has
    taken up the new ones.
    """
    found = [id if id in vocabulary.terms else None for id in ids or [0] * len(genres)]
    # A genre that was deleted here, and then taken off the list too, may be listed anew.
    terms = [t for t in vocabulary.terms.values() if t.listed or t.successor][::-1]
    listed = {key_of(term.listed_as): term.id for term in terms if term.listed_as}
    described = {(key_of(t.name), t.description): t.id for t in terms if t.description}
    former = {key_of(name): id for name, id in vocabulary.former if vocabulary.now(id)}
    by_id = _by_own_id(terms, genres)
    # A label may have given an id or a synonym before there was a list to explain it.
    plain = {key_of(term.name): term.id for term in terms if not term.own_id}
    ways: list[Callable[[Genre], int | None]] = [
        lambda genre: described.get((key_of(genre.name), genre.description)),
        lambda genre: None if key_of(genre.name) in listed else vocabulary.named(genre.name),
        lambda genre: listed.get(key_of(genre.name)),
        lambda genre: former.get(key_of(genre.name)),
        lambda genre: plain.get(key_of(genre.id)),
    ]
    # Row numbers shift when a row is added, so they count only where no name does.
    are_lasting = bool(by_id) and not _are_row_numbers(genres)
    ways.insert(0 if are_lasting else len(ways), lambda genre: by_id.get(id_key(genre.id)))

    def may_be(genre: Genre, id: int) -> bool:
        own_id = vocabulary.terms[id].own_id
        return not (are_lasting and own_id and genre.id) or id_key(own_id) == id_key(genre.id)

    for way in ways:
        taken = set(found)
        for place, genre in enumerate(genres):
            if not found[place] and (id := way(genre)) and id not in taken and may_be(genre, id):
                found[place] = id
                taken.add(id)
    # Two genres of a list without ids may have been merged here under the name of one.
    return [
        id or (None if genre.id else vocabulary.named(genre.name))
        for id, genre in zip(found, genres, strict=True)
    ]


def _by_own_id(terms: Sequence[Term], genres: Sequence[Genre]) -> dict[str, int]:
    """Return the terms by the user's ids, unless `genres` is another vocabulary with like ids."""
    known = {id_key(term.own_id): term for term in terms if term.own_id}
    shared = [(known[id_key(one.id)], one) for one in genres if id_key(one.id) in known]
    alike = sum(
        key_of(term.listed_as) == key_of(genre.name) or term.description == genre.description != ""
        for term, genre in shared
    )
    is_same_scheme = any(term.details.scheme == genre.scheme for term, genre in shared)
    is_published = any(":" in genre.id + genre.scheme for _, genre in shared)
    # Any two lists may number their terms. Codes with letters seldom meet by chance.
    is_edition = (
        2 * alike >= len(shared)
        or (is_same_scheme and (alike or is_published))
        or not any(re.fullmatch(r"[\d.]+", genre.id) for _, genre in shared)
    )
    return {key: term.id for key, term in known.items()} if shared and is_edition else {}


def _are_row_numbers(genres: Sequence[Genre]) -> bool:
    ids = [genre.id for genre in genres]
    return ids in ([str(first + row) for row in range(len(ids))] for first in (0, 1))


def set_list(connection: Connection, genres: Sequence[Genre], ids: Sequence[int] = ()) -> Edition:
    """Make these the listed genres."""
    vocabulary = Vocabulary(connection)
    matched = zip(match(vocabulary, genres, ids), genres, strict=True)
    found = {genre.name: id or vocabulary.create(genre.name) for id, genre in matched}
    columns = "position, name, description, parent, listed_as, listed, own_id, details"
    stored = rows(connection, f"SELECT id, {columns} FROM genres")
    dropped = tuple(id for id in stored.keys() - found.values() if stored[id]["listed"])
    for id in dropped:
        connection.execute("UPDATE genres SET listed = 0 WHERE id = ?", (id,))
    renamed_here = {key_of(t.name): t.id for t in vocabulary.live if t.name != stored[t.id]["name"]}
    for id, (position, genre) in {found[g.name]: (p, g) for p, g in enumerate(genres)}.items():
        term, name, parent = vocabulary.terms[id], stored[id]["name"], found.get(genre.parent)
        former = term.details.former_names
        if key_of(genre.name) == key_of(name):
            name = genre.name
        elif genre.id and not ids and key_of(genre.name) not in renamed_here:
            name, former = genre.name, (*former, name)  # The id stays, and the list renames it.
        details = {"scheme": genre.scheme, "former_names": former}
        details |= {"other_names": genre.other_names, "narrower": genre.narrower}
        row = (
            *(id, position, name, genre.description, parent if parent != id else None),
            *(genre.name, 1, genre.id, json.dumps({k: v for k, v in details.items() if v})),
        )
        if ids and term.own_id:  # A model's copy of the list is no newer than the list.
            row = (*row[:-2], term.own_id, stored[id]["details"])
        if row != tuple(stored[id]):
            query = f"UPDATE genres SET ({columns}) = (?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) WHERE id=?1"
            connection.execute(query, row)
    _free_names(connection)
    return Edition(tuple(found.values()), dropped)


def _free_names(connection: Connection) -> None:
    """Where the list has given one term's name to another, tell the two apart."""
    vocabulary, named = Vocabulary(connection), set[str]()
    by_hand = {edit["genre"] for edit in vocabulary.edits if edit["kind"] == "rename"}
    for term in sorted(vocabulary.live, key=lambda one: (one.id not in by_hand, not one.listed)):
        name = term.name
        while key_of(name) in named:
            name += f" ({term.own_id or 'former'})"
        named.add(key_of(name))
        if name != term.name and term.id not in by_hand:
            connection.execute("UPDATE genres SET name = ? WHERE id = ?", (name, term.id))


def warning(connection: Connection, dropped: Ids) -> str:
    """Say which terms a new list lacks, and what becomes of their labels."""
    vocabulary = Vocabulary(connection)
    listed = [term for term in vocabulary.terms.values() if term.listed]
    finder = GenreFinder([term.as_genre() for term in listed])
    terms = [vocabulary.terms[id] for id in dropped if vocabulary.now(id) == id]
    gone = {term.id: term for term in terms if not finder.candidates(term.own_id or term.name)}
    given = [own for own in map(vocabulary.ids, labels.labelled(connection).values()) if own]
    counts = Counter(id for own in given for id in own if id in gone)
    homeless = sum(all(id in gone for id in own) for own in given)
    is_other_list = len(gone) > sum(term.in_model for term in listed)
    ids = sorted(
        (id for id, term in gone.items() if counts[id] or (term.own_id and not is_other_list)),
        key=lambda id: (-counts[id], gone[id].name),
    )
    if not ids:
        return ""

    def named(term: Term) -> str:
        count = counts[term.id]
        notes = term.own_id, count and f"{count:,} label{'s' * (count > 1)}"
        name = term.name.removesuffix(f" ({term.own_id})")  # As `_free_names` may have marked it.
        return f"{name} ({', '.join(map(str, filter(None, notes)))})"

    names = ", ".join(named(gone[id]) for id in ids[:_MOST_NAMED])
    names += f", and {len(ids) - _MOST_NAMED:,} more" if len(ids) > _MOST_NAMED else ""
    if is_other_list and 2 * homeless > len(given):
        return (
            f"{homeless:,} of the {len(given):,} labels do not belong to the new genre list: "
            f"{names}. They are kept. To have both lists, sync with the earlier one again, and "
            "give the new one `--facet NAME`."
        )
    remedy = " Their labels are kept; merge those genres into others, or label the videos anew."
    return f"The genre list no longer has: {names}.{remedy if counts else ''}"
