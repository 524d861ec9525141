"""Write the manual's reference of commands and of Python from the help texts and docstrings.

python scripts/write_reference.py
"""

from __future__ import annotations

import dataclasses
import inspect
import pkgutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import typer

import vidgenre
from vidgenre.cli import app

FOLDER = Path(__file__).parents[1] / "docs" / "reference"
NOTICE = "<!-- Written by scripts/write_reference.py. -->"

COMMANDS_INTRODUCTION = """\
`vidgenre COMMAND --help` says more about each command, and `vidgenre --version` prints the version.
INPUT stands for [files, folders or manifests](files.md). Options that several commands take are
explained once, [at the end](#shared-options)."""
PYTHON_INTRODUCTION = """\
These names are in the module `vidgenre`, and `help()` says more about each. `**keywords` stands for
the fields of `Spec` and `Options`, which match the [commands' options](commands.md#shared-options).
`genres` may also be a dict of names and descriptions, and `progress` is a function that is called
with a stage's name, the steps done and the steps in all. Nothing is printed; messages go to the
logger `vidgenre`."""

# The other methods of `Library` are only named.
MAIN_METHODS = "sync list label undo suggest audit status retrain search similar discover ask"
# These are not in `vidgenre.__all__`, but users call them or get them back.
MODULES = ("vidgenre.export", "vidgenre.report", "vidgenre.descriptors")
OTHER_FUNCTIONS = ("vidgenre.export:export", "vidgenre.inputs:read_sidecar_genres")
OTHER_RECORDS = (
    "vidgenre.export:Change",
    "vidgenre.library.entries:Audit",
    "vidgenre.library.entries:Group",
    "vidgenre.library.entries:Hit",
    "vidgenre.library.entries:Record",
    "vidgenre.library.status:Status",
    "vidgenre.results:Agreement",
)


def summary(text: str | None) -> str:
    """Return the first paragraph on one line."""
    return " ".join((text or "").strip().partition("\n\n")[0].split())


def names(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def commands(group: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yield every command that can be run, with its full name."""
    for name, command in sorted(getattr(group, "commands", {}).items()):
        if command.params:
            yield path + name, command
        yield from commands(command, f"{path}{name} ")


def option_line(option: Any) -> str:
    typed, text = option.get_help_record(typer.Context(typer.core.TyperCommand("")))
    return f"- `{typed}`: {' '.join(text.split())}"


def commands_page() -> Iterator[str]:
    found = dict(commands(typer.main.get_command(app)))
    options = {
        name: [one for one in command.params if one.param_type_name == "option"]
        for name, command in found.items()
    }
    uses = Counter(option_line(one) for own in options.values() for one in own)
    # A flag such as -o has several meanings, of which only the commonest can be the shared one.
    flags_by_line = {option_line(one): one.opts[0] for own in options.values() for one in own}
    commonest = {flags_by_line[line]: line for line, n in reversed(uses.most_common()) if n > 1}
    shared = set(commonest.values())
    yield from ("# Commands", NOTICE, COMMANDS_INTRODUCTION)
    for name, command in found.items():
        arguments = [one.metavar for one in command.params if one.param_type_name == "argument"]
        yield f"## {' '.join([name, *arguments])}"
        yield summary(command.help)
        lines = {option_line(one): one.opts[0] for one in options[name]}
        if own := [line for line in lines if line not in shared]:
            yield "\n".join(own)
        if flags := [flag for line, flag in lines.items() if line in shared]:
            yield f"Shared options: {names(flags)}."
    yield from ("## Shared options", "\n".join(sorted(shared)))


def function_line(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    return f"- `{name}{inspect.Signature(bare)}`: {summary(inspect.getdoc(function))}"


def class_line(kind: type) -> str:
    """Name a record's own fields, and describe any other class."""
    if not dataclasses.is_dataclass(kind) or kind is vidgenre.Model:
        return f"- `{kind.__name__}`: {summary(kind.__doc__)}"
    bases = [base.__name__ for base in kind.__bases__ if dataclasses.is_dataclass(base)]
    extends = f"the fields of {names(bases)}, and " if bases else ""
    own = [one.name for one in dataclasses.fields(kind) if one.name in kind.__annotations__]
    return f"- `{kind.__name__}` has {extends}{names(own)}."


def python_page() -> Iterator[str]:
    public = {name: getattr(vidgenre, name) for name in vidgenre.__all__}
    functions = {name: one for name, one in public.items() if inspect.isfunction(one)}
    for path in OTHER_FUNCTIONS:
        functions[path.removeprefix("vidgenre.").replace(":", ".")] = pkgutil.resolve_name(path)
    classes = [one for one in public.values() if inspect.isclass(one)]
    classes.remove(vidgenre.Library)
    classes += map(pkgutil.resolve_name, OTHER_RECORDS)
    methods = {name: one for name, one in vars(vidgenre.Library).items() if name[0] != "_"}

    yield from ("# Python", NOTICE, PYTHON_INTRODUCTION, "## Functions")
    yield "\n".join(function_line(*item) for item in functions.items())
    yield "## Library"
    yield function_line("Library", vidgenre.Library).removeprefix("- ")
    yield "\n".join(function_line(name, methods.pop(name)) for name in MAIN_METHODS.split())
    yield f"The other members of `Library` are {names(sorted(methods))}."
    yield from ("## Classes", "The page on [records](records.md) explains the main fields.")
    yield "\n".join(map(class_line, sorted(classes, key=lambda kind: kind.__name__)))
    yield from ("## Other modules", "Each needs its own import, as does `vidgenre.inputs`.")
    offered = {name: pkgutil.resolve_name(name).__all__ for name in MODULES}
    yield "\n".join(f"- `{name}` has {names(members)}." for name, members in offered.items())


def pages() -> dict[Path, str]:
    """Return the text that each generated page should have."""
    made = {"commands.md": commands_page(), "python.md": python_page()}
    return {FOLDER / name: "\n\n".join(blocks) + "\n" for name, blocks in made.items()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
