"""`vidgenre status`."""

from __future__ import annotations

import json
import shlex
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vidgenre.cli import libraries
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.terminal import plain
from vidgenre.store.outputs import PAGE

if TYPE_CHECKING:
    from vidgenre.library import Status


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


def status(
    collection: libraries.Input,
    form: Annotated[
        Format, Option("--format", case_sensitive=False, help="Print sentences, or a JSON record.")
    ] = Format.TABLE,
    precision: Annotated[
        float | None,
        Option(metavar="P", help="The precision to prove; by default the library's, or 0.9."),
    ] = None,
    report: shared.Report = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
) -> None:
    """Say how much of a collection is tagged, how right it is, and what to do next."""
    out.check_place(report, collection, kind=PAGE)
    with libraries.opened(collection, state, facet, any_facet=True) as library:
        now = library.status(precision)
        others = {x.facet: x.status(precision) for x in library.facets() if x is not library}
        if report:
            from vidgenre.report import write_status_report

            write_status_report(report, library, now)
    if form == Format.JSON:
        record = now.to_dict() | {"command": _command(now, state), "facet": library.facet}
        record["facets"] = {
            name: one.to_dict() | {"command": _command(one, state)}
            for name, one in sorted((others | {library.facet: now}).items())
            if name
        }
        out.write_all([json.dumps(record, indent=2) + "\n"], None)
    else:
        lines = [libraries.heading(library.facet) if others or library.facet else ""]
        lines += [now.tagged_text, now.precision_text, now.audit_text, *next_step(now, state)]
        lines += [f"{libraries.heading(name)} {one.tagged_text}" for name, one in others.items()]
        out.write_all((f"{plain(line)}\n" for line in lines if line), None)


def next_step(now: Status, state: Path | None) -> list[str]:
    return [f"Next: {now.next}", f"  {_command(now, state)}"]


def _command(now: Status, state: Path | None) -> str:
    return now.command + (f" --state {shlex.quote(str(state))}" if state else "")
