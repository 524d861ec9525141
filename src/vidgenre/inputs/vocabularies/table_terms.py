"""The terms of a genre list that is a table, a row for each."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from vidgenre.inputs.columns import Columns
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import Row, Table
from vidgenre.inputs.tables import read_table
from vidgenre.inputs.text import tidy
from vidgenre.inputs.vocabularies.headerless import entries
from vidgenre.inputs.vocabularies.table_columns import GENRE_LIST
from vidgenre.inputs.vocabularies.terms import Term, Text, marks_retired
from vidgenre.inputs.vocabularies.tree import MAX_LEVELS

# The first of these that a row fills is its id, and the others are other names.
_IDS = ("id", "uri", "notation")
_SEPARATORS = "|\n;"


def table_terms(path: Path, columns: Columns | None) -> list[Term]:
    """Return a table's terms. Rows are one term if they share an id, or else a name and parent."""
    table = read_table(path, GENRE_LIST.headed(columns))
    if table.columns <= {"name", "name@"}:
        rows = {
            Term(one.id, names=_text(one.name), definitions=_text(one.description)): one.row
            for one in entries(table)
        }
    else:
        codes = zip(*(table.keys(column) for column in _IDS), strict=True)
        rows = {_term(row, *ids): row for row, ids in zip(table.rows, codes, strict=True)}
    for term, row in rows.items():
        term.scheme = path.stem if term.id else ""
        if not term.names:
            raise row.error("name", "it is empty. Name the genre, or delete the row.")
        if "|" in _name(term) and not term.id:
            raise row.error("name", "'|' separates genres. Give one genre a row.")
    if table.columns & {"parent", "narrower"}:
        _link(rows, table)
    return _merged(rows)


def _text(words: str) -> list[Text]:
    return [Text(words)] if words else []


def _name(term: Term) -> str:
    return term.names[0].words


def _term(row: Row, *codes: str) -> Term:
    id, *other_codes = [tidy(code) for code in codes if tidy(code)] or [""]
    term = Term(id, other_names=other_codes)
    for key, cell in row.cells.items():
        column, at, language = key.partition("@")
        if not at:
            term.retired |= marks_retired(column, row.text(key) if isinstance(cell, str) else "")
        elif column == "other_names":
            cells = [cell] if isinstance(cell, str) else cell
            for one in cells:
                term.other_names += Row(row.path, row.place, {key: one}).items(key, _SEPARATORS)
        elif column == "scope_note":
            term.scope_notes += [Text(note, language) for note in row.items(key, "\0")]
        elif words := row.text(key):
            (term.names if column == "name" else term.definitions).append(Text(words, language))
    return term


def _link(rows: dict[Term, Row], table: Table) -> None:
    """Find each parent or child by its id, its name or "Grandparent > Parent"."""
    by_id: dict[str, list[Term]] = defaultdict(list)
    by_name: dict[str, list[Term]] = defaultdict(list)
    for term, row in rows.items():
        for code in {term.id, *(row.text(column) for column in _IDS)}:
            by_id[code].append(term)
        lineage = f"{'|'.join(row.items('parent'))} > {_name(term)}"
        for key in {genre_key(lineage), *(genre_key(name.words) for name in term.names)}:
            by_name[key].append(term)
    chosen: dict[str, Term] = {}

    def matches(name: str) -> list[Term]:
        # A spreadsheet writes 3.0 for 3 in a column that has gaps.
        whole = name.removesuffix(".0").removesuffix(",0")
        return by_id.get(name) or by_id.get(whole) or by_name.get(genre_key(name), [])

    def named(row: Row, column: str) -> list[Term]:
        names = row.items(column, "\0")
        if not all(map(matches, names)):
            names = row.items(column, f"{_SEPARATORS},")
        # Databases mark the top level with 0.
        names = tuple(name for name in names if matches(name) or name not in ("0", "0.0", "0,0"))
        for name in names:
            if name not in chosen:
                chosen[name] = _only(matches(name), rows, row, column, name)
        return [chosen[name] for name in names]

    for term, row in rows.items():
        term.parents[:0] = named(row, "parent")
        for child in named(row, "narrower"):
            child.parents.append(term)


def _only(found: list[Term], rows: dict[Term, Row], row: Row, column: str, name: str) -> Term:
    if not found:
        remedy = "Add it, or correct the name."
        if not any(term.id for term in rows):
            remedy += " If it is an id, say which column holds those with `--column id=HEADING`."
        raise row.error(column, f"{name!r} is not in the list. {remedy}")
    found = [term for term in found if not term.retired] or found
    meant = {t.id or (genre_key(_name(t)), genre_key(str(rows[t].items("parent")))) for t in found}
    if len(meant) > 1:
        raise row.error(
            column,
            f"{name!r} could be the genre of {rows[found[0]].place} or of {rows[found[-1]].place}. "
            "Write 'Grandparent > Parent', or refer to an 'id' column.",
        )
    return found[0]


def _lineage(term: Term, rows: dict[Term, Row]) -> tuple[str, ...]:
    """Return the ids or names of a term's ancestors from the top down, and its own."""
    line = [term]
    while line[-1].parents:
        if (parent := line[-1].parents[0]) in line:
            cycle = " > ".join(map(_name, [parent, *line[line.index(parent) :][::-1]]))
            raise rows[parent].error("parent", f"the parents form a cycle: {cycle}. Clear one.")
        if len(line) == MAX_LEVELS:
            raise rows[term].error("parent", f"the limit is {MAX_LEVELS} levels. Flatten the list.")
        line.append(parent)
    return tuple(each.id or genre_key(_name(each)) for each in reversed(line))


def _merged(rows: dict[Term, Row]) -> list[Term]:
    first: dict[object, Term] = {}
    merged_into: dict[Term, Term] = {}
    lineages = {term: _lineage(term, rows) for term in rows}
    for term, row in rows.items():
        earlier = first.setdefault(term.id or (lineages[term], term.retired), term)
        merged_into[term] = earlier
        if earlier is term:
            continue
        place = rows[earlier].place
        if genre_key(_name(term)) != genre_key(_name(earlier)):
            raise row.error(
                "id", f"{term.id!r} is also the id of {place}. Give each genre an id of its own."
            )
        if term.definitions and earlier.definitions not in ([], term.definitions):
            raise row.error(
                "description", f"{_name(term)!r} is described otherwise on {place}. Keep one row."
            )
        earlier.definitions = earlier.definitions or term.definitions
        earlier.scope_notes += term.scope_notes
        earlier.other_names += term.other_names
        earlier.parents += term.parents
    for term in first.values():
        term.parents = [merged_into[parent] for parent in term.parents]
    return list(first.values())
