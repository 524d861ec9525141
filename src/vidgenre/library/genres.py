"""A library's genres. Labels and models hold their ids; a name is only what people see."""

from __future__ import annotations

import difflib
import json
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from vidgenre.errors import InputError
from vidgenre.inputs.genre_finding import GenreFinder, ids_of, key_of, loose_key
from vidgenre.library import labels
from vidgenre.library.database import Connection, column
from vidgenre.library.entries import Names
from vidgenre.library.labels import Ids
from vidgenre.records import Genre

LONGEST_NAME = 200
NONE_OF_THESE = frozenset(map(key_of, ("none", "none of these", "(none)", "no genre")))
_FREEING = ("rename", "merge", "delete")


@dataclass(frozen=True)
class Details:
    """The rest of a `Genre`, and the names that earlier editions of the list gave it."""

    scheme: str = ""
    other_names: tuple[str, ...] = ()
    narrower: tuple[str, ...] = ()
    former_names: tuple[str, ...] = ()


@dataclass(eq=False)
class Term:
    """A genre after people's edits. The table `genres` explains the first fields.

    Attributes:
        described_as, listed_parent: its name when it was last described, and its parent in the
            list. A model is made from these, so that a renaming or a merge changes no answer.
        successor: itself, the genre that it was merged into, or None if it was deleted.
    """

    id: int
    name: str
    description: str
    parent: int | None
    listed_as: str
    listed: bool
    in_model: bool
    described_as: str
    listed_parent: int | None
    successor: int | None
    own_id: str = ""
    details_json: str = "{}"
    added: bool = False
    described: bool = False

    @cached_property
    def details(self) -> Details:
        return Details(**json.loads(self.details_json))

    def as_genre(self, name: str = "", parent: str = "") -> Genre:
        more = {k: v for k, v in vars(self.details).items() if k != "former_names"}
        return Genre(name or self.name, self.description, parent, self.own_id, **more)


class Vocabulary:
    """The genres as one transaction sees them, or as they were just after the action `as_of`."""

    def __init__(self, connection: Connection, as_of: int | None = None) -> None:
        self._connection, self._as_of = connection, as_of
        query = """SELECT id, name, description, parent, listed_as, listed, in_model,
            name, parent, id, own_id, details FROM genres ORDER BY NOT listed, position"""
        self.terms = {row["id"]: Term(*row) for row in connection.execute(query)}
        self.edits = connection.execute("SELECT * FROM genre_edits ORDER BY rowid").fetchall()
        self.undone = labels.undone(connection, (edit["action"] for edit in self.edits))
        self._stored_names = {id: term.name for id, term in self.terms.items()}
        self.last_renaming = 0
        """The last action that set a name free."""
        for action, genre, kind, value in self.edits:
            if action == as_of or (action not in self.undone and (as_of is None or action < as_of)):
                self._apply(self.terms[genre], kind, value)
                if kind in _FREEING:
                    self.last_renaming = action

    def _apply(self, term: Term, kind: str, value: str | int) -> None:
        if kind == "add":
            term.added = True
        elif kind == "describe":
            term.description, term.described_as, term.described = str(value), term.name, True
        elif kind == "rename":
            term.name = str(value)
        elif kind in ("merge", "delete"):
            term.successor = ancestor = self.now(int(value)) if value else None
            # A genre merged into its own descendant must not leave a cycle of parents.
            while ancestor not in (None, term.id):
                ancestor = self.terms[ancestor or 0].parent
            for child in (one for one in self.terms.values() if one.parent == term.id):
                child.parent = term.parent if ancestor or not term.successor else term.successor

    @cached_property
    def former(self) -> list[tuple[str, int]]:
        """Every name that a genre has had, with its id; the latest last."""
        terms = self.terms.values()
        names = [(name, term.id) for term in terms for name in term.details.former_names]
        names += [(name, id) for id, name in self._stored_names.items()]
        return names + [(e["value"], e["genre"]) for e in self.edits if e["kind"] == "rename"]

    def now(self, id: int) -> int | None:
        """Return the genre that one has become through merges; None if it was deleted."""
        successor = self.terms[id].successor
        return successor if successor in (id, None) else self.now(successor or 0)

    def ids(self, ids: Iterable[int]) -> Ids:
        return tuple(dict.fromkeys(filter(None, map(self.now, ids))))

    def names(self, ids: Iterable[int]) -> Names:
        return tuple(self.terms[id].name for id in self.ids(ids))

    def own_ids(self, ids: Iterable[int]) -> Names:
        """Return the `genre_ids` that go with `names`."""
        terms = [self.terms[id] for id in self.ids(ids)]
        return ids_of(term.as_genre() for term in terms) if any(t.own_id for t in terms) else ()

    def answered(self, ids: Iterable[int]) -> Ids:
        """Do as `ids` does for a model's genres. One that is `withdrawn` counts as deleted."""
        return tuple(id for id in self.ids(ids) if id not in self.withdrawn)

    def name(self, id: int) -> str:
        """Return what a model's genre is called today; "" if it is gone."""
        return "".join(self.names(self.answered([id])))

    @cached_property
    def withdrawn(self) -> set[int]:
        """Those whose adding was undone, and the terms that the user's vocabulary has dropped."""
        undone = (edit for edit in self.edits if edit["action"] in self.undone)
        added = {edit["genre"] for edit in undone if edit["kind"] in ("add", "label")}
        retired = {term.id for term in self.terms.values() if term.own_id and not term.listed}
        return (added and added - self.needed) | (retired and retired - self.modelled)

    def taught(self, ids: Iterable[int]) -> Ids:
        """Return what a model learns from a label: no retired term, and none below the depth."""

        def listed(term: Term) -> int | None:
            if term.id in self.modelled:
                return term.id
            terms, finder = self._listed
            places = finder.candidates(term.own_id or term.name)
            return terms[places[0]] if len(places) == 1 else None if term.own_id else term.id

        return self.ids(filter(None, (listed(self.terms[id]) for id in self.ids(ids))))

    @cached_property
    def live(self) -> list[Term]:
        """Those that were neither merged nor deleted. No two have one name."""
        return [term for term in self.terms.values() if term.successor == term.id]

    def wanted(self) -> list[Term]:
        """Return those that a model must know. One that was added bare may be a slip."""
        return [t for t in self.terms.values() if t.listed or (t.described and t.description)]

    @cached_property
    def modelled(self) -> set[int]:
        return set(self.ids(term.id for term in self.wanted()))

    @cached_property
    def needed(self) -> set[int]:
        """Those that the list, a label or a person has asked for."""
        added = self.ids(term.id for term in self.terms.values() if term.added)
        return {*self.modelled, *added, *self.ids(labels.used_genres(self._connection))}

    @cached_property
    def shown(self) -> dict[str, Term]:
        """The genres that people see, by the key of their names."""
        ids = {
            *self.needed,
            *self.answered(term.id for term in self.terms.values() if term.in_model),
        }
        return {key_of(term.name): term for term in self.live if term.id in ids}

    def genres(self, ids: Iterable[int]) -> list[Genre]:
        """Return genres as they are today. A parent that is not among them is left out."""
        terms = {id: self.terms[id] for id in self.ids(ids)}
        names = {id: term.name for id, term in terms.items()}
        return [term.as_genre(parent=names.get(term.parent or 0, "")) for term in terms.values()]

    @cached_property
    def _listed(self) -> tuple[list[int], GenreFinder]:
        terms = [term for term in self.terms.values() if term.listed]
        return [term.id for term in terms], GenreFinder([term.as_genre() for term in terms])

    @property
    def finder(self) -> GenreFinder:
        """Finds the genres of the chosen list."""
        return self._listed[1]

    def identified(self, label: str) -> int | None:
        """Return the genre of which a label gives the id, or a synonym. It may be a retired one."""
        terms, finder = self._listed
        if (place := finder.find(label)) is not None:
            return terms[place]
        retired = (term for term in self.terms.values() if term.own_id and not term.listed)
        return next((term.id for term in retired if key_of(term.own_id) == key_of(label)), None)

    @cached_property
    def _by_name(self) -> dict[str, int]:
        # Looking back, a name is that of the genre which gave it up next, and not of its heir.
        later = (
            e for e in self.edits[::-1] if self._as_of is not None and e["action"] > self._as_of
        )
        freed = [self.terms[edit["genre"]] for edit in later if edit["kind"] in _FREEING]
        return {key_of(t.name): t.id for t in (*self.live, *freed) if t.successor == t.id}

    @cached_property
    def _by_spelling(self) -> dict[str, list[tuple[str, int]]]:
        found: dict[str, list[tuple[str, int]]] = {}
        for name, id in chain(((t.listed_as, t.id) for t in self.terms.values()), self.former):
            found.setdefault(loose_key(name), []).append((name, id))
        return found

    def named(self, name: str) -> int | None:
        """Return the genre that has this name today."""
        return self._by_name.get(key_of(name))

    def namesakes(self, name: str) -> list[tuple[str, int]]:
        """Return each genre's past or present name that a spreadsheet may show so, and its id."""
        is_respelled = loose_key(name) == key_of(name).replace(",", ".")
        found = self._by_spelling.get(loose_key(name), []) if name else []
        return [(known, id) for known, id in found if is_respelled or key_of(known) == key_of(name)]

    def every_name(self) -> list[str]:
        others = (name for term in self.terms.values() for name in term.details.other_names)
        ids = (term.own_id for term in self.terms.values() if term.own_id)
        return [*(name for name, _ in self.former), *others, *ids]

    def meant(self, name: str) -> int | None:
        """Return the genre that a name in a file means. The file may be older than a renaming."""
        former = (id for _, id in reversed(self.namesakes(name)))
        return self.named(name) or next(former, None) or self.identified(name)

    def shown_as(self, label: str) -> Term | None:
        """Return the genre that people see, of which a label gives the name, id or a synonym."""
        if term := self.shown.get(key_of(label)):
            return term
        id = self.identified(label)
        return self.terms[now] if id and (now := self.now(id)) else None

    def among(self, name: str, ids: Iterable[int]) -> int | None:
        """Return the one of some genres that has or had a name, whoever else has it today."""
        return next((id for _, id in self.namesakes(name) if id in ids and self.now(id)), None)

    def last_renaming_before(self, time_s: float) -> int:
        freeing = [e["action"] for e in self.edits if e["kind"] in _FREEING]
        return labels.last_before(self._connection, freeing, time_s)

    def known(self, name: str) -> Term:
        if term := self.shown_as(name):
            return term
        near = self.nearest(name, 0.6)
        remedy = f"Did you mean {near!r}?" if near else "Choose one of the library's, or add it."
        raise InputError(f"There is no genre {name[:LONGEST_NAME]!r}. {remedy}")

    def nearest(self, name: str, likeness: float) -> str | None:
        near = difflib.get_close_matches(key_of(name)[:LONGEST_NAME], self.shown, 1, likeness)
        return self.shown[near[0]].name if near else None

    def with_descendants(self, id: int) -> set[int]:
        ids, size = {id}, 0
        while len(ids) > size:
            size = len(ids)
            ids |= {term.id for term in self.live if term.parent in ids}
        return ids

    def with_ancestors(self, ids: Iterable[int]) -> set[int]:
        found, above = set[int](), set(ids)
        while above := above - found:
            found |= above
            above = set(filter(None, (self.terms[id].parent for id in above)))
        return found

    def create(self, name: str) -> int:
        """Store a new genre. Its id is random, so no other library's model can be mistaken."""
        id = 1 + secrets.randbits(52)
        query = "INSERT INTO genres (id, position, name) VALUES (?, ?, ?)"
        self._connection.execute(query, (id, len(self.terms), name))
        self.terms[id] = term = Term(id, name, "", None, "", False, False, name, None, id)
        self._by_name[key_of(name)] = id
        if term not in self.live:
            self.live.append(term)
        return id

    def written(self, name: str) -> int:
        """Return the genre that a manifest's cell means, which may be a new one."""
        return self.meant(name) or self.create(name)


def set_in_model(connection: Connection, ids: Iterable[int]) -> None:
    changed = set(ids) ^ set(column(connection, "SELECT id FROM genres WHERE in_model"))
    for id in changed:
        connection.execute("UPDATE genres SET in_model = NOT in_model WHERE id = ?", (id,))


def add_edit(connection: Connection, action: int, id: int, kind: str, value: object = "") -> None:
    connection.execute("INSERT INTO genre_edits VALUES (?, ?, ?, ?)", (action, id, kind, value))
