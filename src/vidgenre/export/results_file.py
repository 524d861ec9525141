"""The genres to export, from what `tag` or `list` wrote and people may have corrected."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export.answer import (
    FAILED,
    NOT_ACCEPTED,
    Answer,
    Times,
    assigned_genres,
    model_name,
    whole_id,
)
from vidgenre.inputs.columns import Columns, Schema
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.rows import Cell, Row, Table
from vidgenre.inputs.tables import read_table
from vidgenre.records import Genre
from vidgenre.remote import Address

_OPTIONAL = {"id", "title", "genre_ids", "by", "who", "model"}
_RESULTS = Schema(
    {"path": "video file", "status": "", "genres": "genre", "decision": ""}
    | dict.fromkeys(sorted(_OPTIONAL), ""),
    needed=("path",),
    lists=("genres", "genre_ids"),
)
_OF_A_FACET = ("genres", "genre_ids", "decision", "by")
_OF_A_RECORD = (*_OF_A_FACET, "who", "model", "row_key")
_OF_THE_VIDEO = ("id", "path", "status", "title")


def read_results(path: Path, columns: Columns | None) -> Iterator[Answer]:
    """A relative path starts at the results' own folder."""
    locator = Locator(path.parent)
    for facet, table in _facet_tables(path, columns).items():
        yield from _answers(table, path, locator, facet)


def _facet_tables(path: Path, columns: Columns | None) -> dict[str, Table]:
    """Return a table for each library whose answers the file holds, by its facet."""
    plain = Schema({name: _RESULTS.synonyms[name] for name in _OF_THE_VIDEO}, _RESULTS.needed)
    headings = [one.strip().casefold() for one in read_table(path, plain.headed(columns)).headings]
    named = (one.removesuffix("_genres") for one in headings if one.endswith("_genres"))
    facets = [name for name in named if {f"{name}_decision", f"{name}_row_key"} & {*headings}]
    further = [f"{facet}_{column}" for facet in facets for column in _OF_A_FACET]
    synonyms = {**_RESULTS.synonyms, **dict.fromkeys(further, "")}
    has_unnamed = not facets or "decision" in headings
    if not has_unnamed:
        synonyms = {name: synonyms[name] for name in (*_OF_THE_VIDEO, *further)}
    schema = replace(_RESULTS, synonyms=synonyms, keeps_others="facets" in headings)
    table = read_table(path, schema.headed(columns))
    if nested := _nested_facets(table):
        return nested
    found = {"": table} if has_unnamed else {}
    for facet in facets:
        own = {name: f"{facet}_{name}" for name in _OF_A_FACET}
        rows = [_with(row, {x: row.cells.get(own[x], "") for x in own}) for row in table.rows]
        present = {name for name in own if own[name] in table.columns}
        found[facet] = Table(rows, table.columns.difference(own) | present, ())
    return found


def _nested_facets(table: Table) -> dict[str, Table]:
    """A JSON record is the first library's, and holds those of all the named ones in `facets`."""
    rows: dict[str, list[Row]] = {}
    for row in table.rows if any("facets" in row.extra for row in table.rows) else ():
        try:
            own = {
                facet: _with(row, {name: _cell(one.get(name)) for name in _OF_A_RECORD})
                for facet, one in json.loads(row.extra.get("facets", "{}")).items()
            }
        except (ValueError, AttributeError):
            raise row.error("facets", "it is not as `vidgenre list` writes it.") from None
        first = next((x for x in own.values() if x.raw("row_key") == row.extra.get("row_key")), row)
        if any(first.items(name) != row.items(name) for name in ("genres", "decision")):
            raise row.error("facets", "the record and its copy here disagree. Edit both, or a CSV.")
        for facet, one in ({"": row, **own} if first is row else own).items():
            rows.setdefault(facet, []).append(one)
    return {facet: replace(table, rows=own) for facet, own in rows.items()}


def _cell(value: object) -> Cell:
    return tuple(map(str, value)) if isinstance(value, list) else str(value or "")


def _with(row: Row, answer: dict[str, Cell]) -> Row:
    """Return a row with another library's answer."""
    return replace(row, cells={name: row.cells.get(name, "") for name in _OF_THE_VIDEO} | answer)


def _answers(table: Table, path: Path, locator: Locator, facet: str) -> Iterator[Answer]:
    if missing := [name for name in _RESULTS.synonyms if name not in table.columns | _OPTIONAL]:
        named = (f"{facet}_{x}" if facet and x in _OF_A_FACET else x for x in missing)
        raise InputError(
            f"{path} has no column named {' or '.join(map(repr, named))}. Give what `vidgenre "
            "tag` wrote with --format jsonl or csv. If it is a manifest, `vidgenre sync` it first."
        )
    rows = [row for row in table.rows if row.raw("path") or row.raw("id")]
    known = [name.removeprefix("score:") for name in table.headings if name.startswith("score:")]
    # A list in JSON is as the program wrote it. Only a cell can hold what a person typed.
    known += {
        name
        for row in rows
        if isinstance(row.cells.get("genres"), tuple)
        for name in row.items("genres")
    }
    cells = read_genre_cells(rows, "genres", known)
    terms, latest = _terms(rows, cells), {}
    for row, genres in zip(rows, cells, strict=True):
        id, objection = row.raw("id") or row.raw("path"), _objection(row)
        found = locator.find(row.raw("path")) if row.raw("path") else None
        video = found if isinstance(found, Path) else Path(whole_id(id))
        by = row.text("by") if row.text("by") in ("person", "llm") else "model"
        who = row.text("who") or model_name(by, row.text("model"))
        latest[video, _fragment(id)] = Answer(
            video,
            None if objection else genres,
            objection,
            title="" if _fragment(id) else row.text("title"),
            id=whole_id(id),
            has_file=video is found,
            address=found if isinstance(found, Address) else None,
            facet=facet,
            assigned=() if objection else assigned_genres(genres, terms, by, who, _times(id)),
        )
    yield from latest.values()


def _terms(rows: Sequence[Row], cells: Sequence[Sequence[str]]) -> dict[str, Genre]:
    """Return each name's id. A corrected row still has the old one, so the usual pairing counts."""
    pairs = Counter[tuple[str, str]]()
    for row, names in zip(rows, cells, strict=True):
        cell = row.cells.get("genre_ids", "")
        ids = [id.strip() for id in (cell.split("|") if isinstance(cell, str) else cell)]
        if len(ids) == len(names):
            pairs.update(zip(names, ids, strict=True))
    terms: dict[str, Genre] = {}
    taken = set()
    for (name, id), _ in pairs.most_common():
        if name not in terms and id not in taken:
            terms[name] = Genre(name, id=id)
            taken.add(id)
    return terms


def _objection(row: Row) -> str:
    if _word(row, "status", ("ok", "partial", "failed")) == "failed":
        return FAILED
    # Emptying the cell is a natural way to hold a video back.
    if row.text("decision") and _word(row, "decision", ("accept", "review")) == "accept":
        return ""
    return NOT_ACCEPTED


def _word(row: Row, column: str, allowed: Sequence[str]) -> str:
    word = row.text(column).lower()
    if word not in allowed:
        raise row.error(column, f"{word[:40]!r} is not known. Write {' or '.join(allowed)}.")
    return word


def _times(video_id: str) -> Times | None:
    found = re.fullmatch(r"(\d+\.?\d*)(?:,(\d+\.?\d*))?", _fragment(video_id))
    return (float(found[1]), float(found[2]) if found[2] else None) if found else None


def _fragment(video_id: str) -> str:
    return video_id.partition("#t=")[2]
