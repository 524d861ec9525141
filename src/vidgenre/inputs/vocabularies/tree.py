"""Terms into a genre list: one parent each, cut to a branch and a depth, with distinct names."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from vidgenre.errors import InputError
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.vocabularies.terms import Term, in_language
from vidgenre.records import Genre

logger = logging.getLogger(__name__)

MAX_LEVELS = 32


class _Place(NamedTuple):
    parent: Term | None
    level: int


_Tree = dict[Term, _Place]
"""Each term comes after its parent. The top is level 1."""


def genres_of(
    terms: Sequence[Term], path: Path, depth: int | None, branch: str | None, language: str | None
) -> list[Genre]:
    """Return the genres below `branch`, down to `depth` levels, in the order of `terms`."""
    worded = in_language(terms, language, path)
    children: dict[Term, list[Term]] = defaultdict(list)
    for term in terms:
        for parent in term.parents:
            children[parent].append(term)
    tree = _grown(_tops(terms, children, path), children, worded)
    if any(place.level > MAX_LEVELS for place in tree.values()):
        raise InputError(f"{path} is over the limit of {MAX_LEVELS} levels. Flatten the list.")
    uncut_names = _distinct_names(tree, worded)
    if branch:
        root = _find_branch(branch, uncut_names, worded, path)
        tree = _grown(children[root], children, worded, without=root)
    kept = {term: place for term, place in tree.items() if not depth or place.level <= depth}
    if branch and len(kept) < 2:
        raise InputError(f"{path} has fewer than two genres below {branch!r}. Choose a wider one.")
    names = _distinct_names(kept, worded)

    def aliases(term: Term) -> list[str]:
        return [worded[term].name, uncut_names[term], *worded[term].other_names]

    counts_for: dict[Term, Term] = {}
    narrower: dict[Term, list[str]] = defaultdict(list)
    for term, (above, _) in tree.items():
        if above and term not in kept:
            counts_for[term] = counts_for.get(above, above)
            narrower[counts_for[term]] += filter(None, [term.id, *aliases(term)])
    return [
        replace(
            genre,
            name=names[term],
            parent=names[above] if (above := kept[term].parent) else "",
            other_names=tuple(name for name in dict.fromkeys(aliases(term)) if name != names[term]),
            narrower=tuple(dict.fromkeys(narrower[term])),
        )
        for term, genre in worded.items()
        if term in kept
    ]


def _tops(terms: Sequence[Term], children: Mapping[Term, list[Term]], path: Path) -> list[Term]:
    """Return the terms with no parent, and one term of each cycle that none of them leads to."""
    tops: list[Term] = []
    reached: set[Term] = set()
    for term in sorted(terms, key=lambda one: bool(one.parents)):
        if term in reached:
            continue
        climbed = set()
        while term.parents and term not in climbed:
            climbed.add(term)
            term = term.parents[0]
        if term.parents:
            logger.warning("%s: %r is its own ancestor, so it is put at the top.", path, term.id)
        tops.append(term)
        waiting = [term]
        while waiting:
            if (below := waiting.pop()) not in reached:
                reached.add(below)
                waiting += children[below]
    return tops


def _grown(
    tops: Sequence[Term],
    children: Mapping[Term, list[Term]],
    in_use: Mapping[Term, Genre],
    without: Term | None = None,
) -> _Tree:
    """Walk down level by level, so that of several parents a term gets the nearest to the top."""
    tree: _Tree = {}
    seen = {without}
    waiting = deque((term, _Place(None, 1)) for term in tops)
    while waiting:
        term, place = waiting.popleft()
        if term in seen:
            continue
        seen.add(term)
        if term in in_use:
            tree[term] = place
            waiting.extend((child, _Place(term, place.level + 1)) for child in children[term])
        else:  # Its children take its place.
            waiting.extendleft((child, place) for child in reversed(children[term]))
    return tree


def _distinct_names(tree: _Tree, worded: Mapping[Term, Genre]) -> dict[Term, str]:
    """Tell apart the terms that share a name: by their parents, or else by their ids."""
    keys = {term: genre_key(worded[term].name) for term in tree}
    uses = Counter(keys.values())
    uses_by_parent = Counter((place.parent, keys[term]) for term, place in tree.items())
    names: dict[Term, str] = {}
    taken: set[str] = set()
    for number, (term, (parent, _)) in enumerate(tree.items(), 1):
        name, mark = worded[term].name, term.id.replace("|", "/") or number
        if uses_by_parent[parent, keys[term]] > 1:
            name = f"{name} ({mark})"
        elif parent and uses[keys[term]] > 1:
            name = f"{names[parent]} > {name}"
        while genre_key(name) in taken:
            name = f"{name} ({mark})"
        names[term] = name
        taken.add(genre_key(name))
    return names


def _find_branch(
    branch: str, names: Mapping[Term, str], worded: Mapping[Term, Genre], path: Path
) -> Term:
    def other_names(term: Term) -> list[str]:
        # People know a term such as http://example.org/topic/15 by the end of its address.
        return [*worded[term].other_names, re.split("[/#:]", term.id)[-1]]

    key = genre_key(branch)
    found = (
        [term for term in names if term.id == branch.strip()]
        or [term for term in names if genre_key(names[term]) == key]
        or [term for term in names if genre_key(worded[term].name) == key]
        or [term for term in names if key in map(genre_key, other_names(term))]
    )
    if not found:
        raise InputError(
            f"{path} has no term {branch!r}. Give --branch a name or an id that `vidgenre genres` "
            'shows, or "" for the whole list.'
        )
    if len(found) > 1:
        choices = ", ".join(repr(names[term]) for term in found[:10])
        raise InputError(f"{path} has several terms {branch!r}. Give --branch one of: {choices}.")
    return found[0]
