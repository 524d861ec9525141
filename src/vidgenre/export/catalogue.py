"""An export to one file of PBCore records: the user's own, a copy of them, or new ones."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export import journal, merge, pbcore
from vidgenre.export.answer import Answer, Assigned
from vidgenre.export.change import Action, Change
from vidgenre.export.export_note import RESTORE, ExportNote
from vidgenre.export.mode import Mode
from vidgenre.export.record_matching import match
from vidgenre.export.spliced_xml import Edit, Element, encode
from vidgenre.inputs.catalogues import CatalogueRecord, is_catalogue, name_of, read_records, ref_of
from vidgenre.inputs.formats.own_exports import key
from vidgenre.inputs.formats.pbcore import CatalogueGenre
from vidgenre.inputs.text import MAX_TABLE_MB, tidy
from vidgenre.records import timestamp
from vidgenre.store.files import digest
from vidgenre.store.outputs import CATALOGUE, check_replaceable

_Genres = list[CatalogueGenre]


class _Catalogue:
    """A file's records, both as they are read and as they are edited."""

    def __init__(self, path: Path | None) -> None:
        self.records: list[CatalogueRecord] = read_records(path) if path else []
        self.data = merge.read_whole(path, MAX_TABLE_MB << 20) if path else None
        self.document = pbcore.parse(self.data or pbcore.BLANK)
        elements = pbcore.records(self.document.root)
        self.elements: dict[str, Element] = {
            record.id: element for record, element in zip(self.records, elements, strict=True)
        }
        self.genres = {id: [*pbcore.genres(one).values()] for id, one in self.elements.items()}

    def ours(self, id: str) -> _Genres:
        return [genre for genre in self.genres.get(id, ()) if genre.by]

    def edited(self, ours: dict[str, _Genres], new_records: Sequence[str] = ()) -> bytes:
        """Return the file with these as our only genres."""
        document = self.document
        edits: list[Edit] = []
        for id, element in self.elements.items():
            edits += pbcore.set_ours(document, element, ours.get(id, ()))
        if new_records:
            edits.append(document.append(document.root, new_records))
        return encode(pbcore.edited_text(document, edits), document.encoding)


def export_to_catalogue(
    answers: list[Answer], output: Path, template: Path | None, mode: Mode
) -> list[Change]:
    """Make each answer's genres ours in its record. A new file starts as a copy of `template`."""
    if not is_catalogue(output):
        check_replaceable(output, CATALOGUE)
    try:
        return _export(answers, output, template, mode)
    except (InputError, OSError) as error:
        reason = str(getattr(error, "strerror", None) or error).rstrip(".")
        return [Change(output, output, "failed", note=f"left alone: {reason}")]


def _export(answers: list[Answer], output: Path, template: Path | None, mode: Mode) -> list[Change]:
    data = merge.read_whole(output, MAX_TABLE_MB << 20)
    old = base = _Catalogue(output if is_catalogue(output) else None)
    entry = journal.recall(output) if old.data else None
    is_as_written = entry is not None and entry.written == digest(data or b"")
    # A copy that nobody has edited follows its original, which may have gained records.
    is_copy = not old.data or (entry is not None and is_as_written and entry.earlier is None)
    has_our_records = old.data and pbcore.is_made_by_us(old.document)
    if template and is_copy and not (mode.undo or has_our_records):
        base = _Catalogue(template)
    held = {id: (old if id in old.elements else base).ours(id) for id in base.elements}
    rejected = set() if mode.restore or not entry else _taken_out(entry.note, held)

    may_add = pbcore.is_made_by_us(base.document)
    found = match(answers, base.records, by_name=not may_add)
    by_record: dict[str, list[Answer]] = defaultdict(list)
    changes, ours, new_records = [], dict(held), []
    for answer in answers:
        by_record[found.get(answer.id, answer.id)].append(answer)
    for id, group in by_record.items():
        theirs = [genre for genre in base.genres.get(id, ()) if not genre.by]
        wanted = _wanted(group, held.get(id, []), theirs)
        withheld = [] if mode.undo else [one for one in wanted if _claim(id, one) in rejected]
        wanted = [one for one in wanted if one not in withheld]
        change = _change(group, output, id, old.ours(id), wanted)
        if id in held:
            ours[id] = wanted
        elif wanted and may_add:
            ours[id], change = wanted, replace(change, action="create")
            whole = min(group, key=lambda one: not one.title)
            new_records += pbcore.new_record(whole, wanted)
        elif change.action != "skipped":
            reason = "the file has no record with its id or its file's name"
            change = Change(change.video, None, "skipped", note="no genre" if may_add else reason)
        if withheld:
            names = ", ".join(map(_shown, withheld))
            change = replace(change, note=f"somebody took out {names}: {RESTORE}")
        changes.append(change)

    if entry and is_as_written:
        earlier = entry.earlier
    else:
        earlier = old.edited({}) if any(map(old.ours, old.elements)) else data
    is_undone = mode.undo and not any(ours.values())
    result = earlier if is_undone or not ours else base.edited(ours, new_records)
    if result == data:
        if is_undone and mode.write:
            journal.remember(output, None)
        return changes
    merge.check_writable(output)
    if mode.write:
        claims = [_claim(id, one) for id in ours for one in ours[id] if not one.is_timed]
        note = ExportNote(tuple(claims), () if mode.undo else tuple(sorted(rejected)))
        written = journal.Entry("", note, digest(result or b""), earlier)
        merge.commit(output, result, None if is_undone else written)
    action: Action = "delete" if result is None else "create" if data is None else "update"
    if action != "update" or not any(one.added or one.removed for one in changes):
        changes.append(Change(output, output, action))
    return changes


def _wanted(answers: Sequence[Answer], held: _Genres, theirs: _Genres) -> _Genres:
    """Return what should be ours in a record. A facet with no answer keeps what it wrote."""
    answered = {answer.facet for answer in answers if answer.genres is not None}
    wanted = {_identity(one): one for one in held if one.facet not in answered}
    earlier = {_identity(one): one for one in held}
    for answer in answers:
        for assigned in answer.assigned:
            genre = _as_written(assigned, answer.facet)
            if not assigned.genre.scheme:  # A file of results has ids, but not their vocabulary.
                genre = next((one for one in held if _cites_in_full(one, genre)), genre)
            if not any(_is_same(genre, assigned.genre.other_names, one) for one in theirs):
                wanted.setdefault(_identity(genre), earlier.get(_identity(genre), genre))
    return list(wanted.values())


def _identity(genre: CatalogueGenre) -> CatalogueGenre:
    """A retrained model that gives the same answer is no reason to rewrite a record."""
    return replace(genre, who="")


def _cites_in_full(held: CatalogueGenre, bare: CatalogueGenre) -> bool:
    is_same_term = bare.ref and held.ref in (bare.ref, f"{held.source}:{bare.ref}")
    cited = replace(bare, name=held.name, source=held.source, ref=held.ref)
    is_same_name = bare.name.removesuffix(f" ({bare.ref})").rpartition(" > ")[2] == held.name
    return bool(is_same_term) and is_same_name and _identity(cited) == _identity(held)


def _is_same(ours: CatalogueGenre, other_names: Iterable[str], theirs: CatalogueGenre) -> bool:
    if (ours.start, ours.end) != (theirs.start, theirs.end):
        return False
    if ours.ref and theirs.ref:
        return ours.ref == theirs.ref or ours.ref.endswith(f":{theirs.ref}")
    return key(theirs.name) in map(key, (ours.name, *other_names))


def _as_written(assigned: Assigned, facet: str) -> CatalogueGenre:
    genre, start, end = assigned.genre, "", ""
    if assigned.part:
        start_s, end_s = assigned.part
        start, end = timestamp(start_s or 0), "" if end_s is None else timestamp(end_s)
    texts = name_of(genre), genre.scheme or "vidgenre", ref_of(genre), start, end
    return CatalogueGenre(*map(tidy, (*texts, assigned.by, assigned.who, facet)))


def _claim(id: str, genre: CatalogueGenre) -> str:
    """Return how the journal names a genre that an export gave a record."""
    return json.dumps([id, genre.facet, genre.name, genre.start])


def _taken_out(note: ExportNote, held: dict[str, _Genres]) -> set[str]:
    """A file with none of our genres left is a fresh one from the catalogue, and not a verdict."""
    present = {_claim(id, genre) for id, genres in held.items() for genre in genres}
    return {*note.genres, *note.rejected} - present if present else set()


def _change(answers: list[Answer], output: Path, id: str, old: _Genres, new: _Genres) -> Change:
    video = answers[0].video
    added = tuple(_shown(one) for one in new if one not in old)
    removed = tuple(_shown(one) for one in old if one not in new)
    if added or removed:
        return Change(video, output, "update", added, removed, record=id)
    objections = [answer.objection for answer in answers]
    if all(objections):
        return Change(video, None, "skipped", note=objections[0], record=id)
    return Change(video, output, "unchanged", record=id)


def _shown(genre: CatalogueGenre) -> str:
    return f"{genre.name} ({genre.start}-{genre.end})" if genre.is_timed else genre.name
