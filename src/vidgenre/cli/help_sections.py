"""The sections of `--help`, which put what most people need first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from typer.core import TyperCommand, TyperGroup

_COMMANDS = {
    "Everyday commands": "tag sync status serve list label search export",
    "Better answers, and how good they are": "suggest audit retrain ask train evaluate",
    "More commands": "timeline discover genres extract download cache",
    "The papers": "detectors",
}
# An option that is not named here is an everyday one.
_OPTIONS = {
    "Genre lists and tables": "--depth --branch --language --column --keep-columns",
    "Servers and language models": "--server --map --llm --llm-model --llm-count --send",
    "More options": "--use --by-uploader --interval --series --state --facet",
    "This machine and clusters": "--cache --device --time-limit --workers --scheduler",
    "Recipes and the papers": "--recipe --detectors --qrels --run",
}


class SectionedGroup(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _COMMANDS.items():
            helps = ((name, self.commands[name].help or "") for name in names.split())
            _write(formatter, title, ((name, text.partition("\n\n")[0]) for name, text in helps))


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = {flag: title for title, flags in _OPTIONS.items() for flag in flags.split()}
        sections: dict[str, list[Any]] = {one: [] for one in ("Arguments", "Options", *_OPTIONS)}
        for one in self.get_params(ctx):
            usual = "Arguments" if one.param_type_name == "argument" else "Options"
            title = usual if one.required else titles.get(one.opts[0], usual)
            sections[title].append(one.get_help_record(ctx))
        for title, records in sections.items():
            _write(formatter, title, records)


def _write(formatter: Any, title: str, records: Iterable[tuple[str, str] | None]) -> None:
    if rows := list(filter(None, records)):
        with formatter.section(title):
            formatter.write_dl(rows)
