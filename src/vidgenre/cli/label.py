"""`vidgenre label`."""

from __future__ import annotations

import json
import re
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import vidgenre
from vidgenre.cli import formats, libraries
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import say
from vidgenre.cli.libraries import plural
from vidgenre.errors import InputError

if TYPE_CHECKING:
    from vidgenre.library import Action
    from vidgenre.library.entries import Ref

_MOST_ACTIONS = 100


@shared.takes(shared.COLUMNS)
def label(
    collection: libraries.Input,
    labels: Annotated[
        list[str] | None,
        Argument(
            metavar="[LABELS]...",
            help="A manifest or edited results, - for standard input, or with --genre videos.",
        ),
    ] = None,
    genre: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Give every video named this genre. May be repeated."),
    ] = None,
    none: Annotated[
        bool, Option("--none", help="Say that no genre fits the named videos.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Remove the named videos' labels.")] = False,
    from_sidecars: Annotated[
        bool,
        Option("--from-sidecars", help="Take the categories in .info.json and other sidecars."),
    ] = False,
    every_row: Annotated[
        bool,
        Option("--all", help="Take every row of results as a label, and not only edited rows."),
    ] = False,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Also replace labels given since the table was written.")
    ] = False,
    new_genres: Annotated[
        bool, Option("--new-genres", help="Take a new genre even if it looks like a misspelling.")
    ] = False,
    who: Annotated[
        str | None, Option(metavar="NAME", help="Whose labels these are; by default your login.")
    ] = None,
    undo: Annotated[
        bool, Option("--undo", help="Take back the labels that you gave last.")
    ] = False,
    action: Annotated[
        int | None, Option(metavar="N", help="With --undo, a number that --history lists.")
    ] = None,
    history: Annotated[
        bool, Option("--history", help="List the latest changes of labels, or one video's.")
    ] = False,
    form: out.Form = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **keywords: Any,
) -> None:
    """Give a library people's labels, which outrank the model's answers."""
    labels = labels or []
    if sum(map(bool, (genre, none, remove, undo, history, from_sidecars))) > 1:
        raise InputError(
            "Give only one of --genre, --none, --remove, --from-sidecars, --undo and --history."
        )
    if (not history and (undo or from_sidecars) == bool(labels)) or (action and not undo):
        raise InputError(
            "Name a file of labels, or videos with --genre; or give --undo or --from-sidecars "
            "alone."
        )
    are_tables = not (genre or none or remove or undo or history or from_sidecars)
    with libraries.opened(collection, state, facet, any_facet=are_tables) as library:
        if history:
            _show_history(library, labels[0] if labels else None, who, form)
            return
        before = {each: {one.name for one in each.genres()} for each in library.facets()}
        labelled, new = [library], new_genres or None
        if undo:
            undone = library.undo(action, who=who)
            say(
                f"Undone: {undone.text}. {undone.note}".strip()
                if undone
                else "You have nothing to undo."
            )
        elif from_sidecars:
            if not (taken := library.label_from_sidecars(who=who, new_genres=new_genres)):
                raise InputError(
                    "No unlabelled video has a sidecar that names one of the genres. With "
                    "--new-genres, other categories become genres."
                )
            _report(taken)
        elif genre or none or remove:
            videos = [v for one in labels for v in _videos(library, one, keywords["columns"])]
            names = None if remove else [name for one in genre or () for name in one.split("|")]
            _report(library.label(dict.fromkeys(videos, names), who=who, new_genres=new))
        else:
            keywords |= {"every_row": every_row, "overwrite": overwrite, "new_genres": new}
            with ExitStack() as stack:
                paths = [stack.enter_context(_as_file(one)) for one in labels]
                labelled = _take_tables(library, facet, paths, who=who, **keywords)
        for each in labelled:
            if not undo and (
                added := [x.name for x in each.genres() if x.name not in before[each]]
            ):
                say(f"New genres: {', '.join(added)}. The model learns them when it retrains.")
            if (now := each.status(advice=False)).audit or now.outdated_audit:
                say(now.audit_text)


def _take_tables(
    library: vidgenre.Library, facet: str | None, paths: list[Path], **keywords: Any
) -> list[vidgenre.Library]:
    """Give each library the tables that have labels for it, and return those libraries."""
    from vidgenre.inputs import read_columns
    from vidgenre.library.facet_tables import FacetTable

    every = {one.facet: one for one in library.facets()}
    meant = {library.facet: paths}
    if facet is None and len(every) > 1:
        meant, databases = {}, [one.database for one in every.values()]
        for path in paths:
            for name in FacetTable(path, read_columns(keywords["columns"]), databases).facets():
                if name is None:
                    libraries.check_named(library)
                meant.setdefault(library.facet if name is None else name, []).append(path)
    for name in [*meant][1:]:  # A wrong row in any facet must leave all as they are.
        every[name].label(meant[name], dry_run=True, **keywords)
    actions = {name: every[name].label(own, **keywords) for name, own in meant.items()}
    for name in [name for name in actions if actions[name]] or [*actions][:1]:
        _report(actions[name], name)
    return [every[name] for name in meant]


def _report(action: Action | None, facet: str = "") -> None:
    if action:
        where = f" of the facet {facet}" if facet else ""
        say(f"Saved: {plural(len(action.videos), 'label')}, as action {action.number}{where}.")
    else:
        say(
            "No label was changed: the library has these already, or no row was edited. Labels go "
            "in the column 'genre' or 'genres'; see also --all and --genre."
        )


def _videos(library: vidgenre.Library, named: str, columns: list[str] | None) -> Sequence[Ref]:
    """Return the videos that a table lists, or the one video that is named."""
    from vidgenre.inputs import read_columns
    from vidgenre.inputs.kinds import MANIFESTS, suffix_of
    from vidgenre.library.facet_tables import FacetTable

    if named != "-" and not (suffix_of(named) in MANIFESTS and Path(named).is_file()):
        return [named]
    with _as_file(named) as path:
        if named == "-":
            head, *lines = path.read_text("utf-8", "surrogateescape").split("\n")
            if not head or head.split("  ")[0] == "video" != head:  # Our table for the eye.
                return [_first_cell(library, line) for line in lines if line[:4].strip()]
        table = FacetTable(path, read_columns(columns), [x.database for x in library.facets()])
    with library.database.writing() as connection:
        return table.videos(connection)


def _first_cell(library: vidgenre.Library, line: str) -> str:
    """Two spaces end a cell, but a name may hold them too. The longest known one is meant."""
    names = [line[: gap.start()] for gap in re.finditer("  +|$", line)]
    for name in reversed(names):
        with suppress(InputError):
            library.get(name)
            return name
    return names[0]


@contextmanager
def _as_file(named: str) -> Iterator[Path]:
    from vidgenre.inputs.text import MAX_TABLE_MB

    if named != "-":
        yield Path(named)
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "standard input")
        path.write_bytes(sys.stdin.buffer.read((MAX_TABLE_MB << 20) + 1))
        yield path


def _show_history(
    library: vidgenre.Library, video: str | None, who: str | None, form: out.Format | None
) -> None:
    actions = library.history(video, who=who, limit=_MOST_ACTIONS)
    rows = [("action", "when", "who", "what")]
    rows += [(str(one.number), one.when, one.who, one.text) for one in actions]
    if (form := out.checked_format(form, None)) == out.Format.TABLE:
        widths = [formats.width("", cells) for cells in zip(*rows, strict=True)]
        out.write_all((formats.aligned(row, widths) for row in rows), None)
    else:
        records = (
            asdict(one) | {"videos": [record.id for record in library.records(one.videos)]}
            for one in actions
        )
        out.write_table(rows, (json.dumps(one) + "\n" for one in records), form, None)
