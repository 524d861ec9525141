"""`vidgenre discover`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

from typer import Option

from vidgenre.cli import libraries
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.terminal import plain

if TYPE_CHECKING:
    from vidgenre.library import Group


def discover(
    collection: libraries.Input,
    top: Annotated[int, Option(metavar="N", help="How many groups to list, at most.")] = 10,
    form: out.Form = None,
    output: out.Output = None,
    report: shared.Report = None,
    state: libraries.State = None,
    facet: libraries.Facet = None,
) -> None:
    """Find groups of similar videos that no listed genre describes."""
    form = out.checked_format(form, output, collection, report=report)
    with libraries.opened(collection, state, facet) as library:
        groups = library.discover(top)
        if form in (out.Format.TABLE, out.Format.TREC):
            out.write_all((f"{plain(line)}\n" for line in _lines(groups)), output)
        else:
            rows = [
                (g.genre.name, g.genre.description, g.size, "|".join(g.words), "|".join(g.concepts))
                for g in groups
            ]
            header = ("name", "description", "size", "words", "seen")
            lines = (json.dumps(group.to_dict()) + "\n" for group in groups)
            out.write_table([header, *rows], lines, form, output)
        if report:
            from vidgenre.report import write_discovery_report

            with progress_bars() as progress:
                write_discovery_report(report, groups, library.options(progress=progress))
    if not groups:
        say("No group of like videos fits the genres badly.")


def _lines(groups: Sequence[Group]) -> Iterator[str]:
    for number, group in enumerate(groups, 1):
        now = f", now mostly {group.nearest}" if group.nearest else ""
        yield f"{number}. {libraries.plural(group.size)}{now}"
        told = {"words": group.words, "seen": group.concepts, "such as": group.ids[:3]}
        yield from (f"   {name:<9}{', '.join(values)}" for name, values in told.items() if values)
        yield f'   {"row":<9}"{group.genre.name}","{group.genre.description}"'
