"""The options that several commands share."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

Command = TypeVar("Command", bound=Callable[..., None])

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Media files, folders or manifests.")
]
LABELLED = "A manifest, or a folder whose subfolders name the genres."
Labelled = Annotated[str, Argument(metavar="INPUT", help=LABELLED)]
Model = Annotated[Path | None, Option(metavar="DIR", help="A model that `train` saved.")]
Genres = Annotated[
    str | None,
    Option(
        metavar="NAME|FILE",
        help="The genres: a built-in list (general, form, blip, youtube), a file, or news,sport.",
    ),
]
Depth = Annotated[
    int | None, Option(metavar="N", help="Keep only this many levels of the genre list.")
]
Branch = Annotated[
    str | None, Option(metavar="NAME|ID", help="Keep only the genres below this term.")
]
Language = Annotated[
    str | None, Option(metavar="CODE", help="The language to read a vocabulary in, such as de.")
]
Recipe = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="default, visapp2012, mediaeval2011, or your own file."),
]
Use = Annotated[
    str | None,
    Option(
        metavar="LIST",
        help="Only these sources (frames,sound,speech,metadata), groups or channels.",
    ),
]
Detectors = Annotated[
    Path | None,
    Option(metavar="DIR", help="What `detectors train` saved, for the papers' recipes."),
]
Effort = Annotated[
    str | None, Option(metavar="LEVEL", help="How closely to look: quick, normal or best.")
]
Several = Annotated[
    bool | None, Option("--several/--no-several", help="Whether a video may have several genres.")
]
Threshold = Annotated[
    float | None,
    Option(metavar="P", help="Accept answers that reach this confidence, from 0 to 1."),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="COLUMN=HEADING",
        help="What your table calls a column, as in genre=Rubrik. May be repeated.",
    ),
]
Precision = Annotated[
    float | None,
    Option(metavar="P", help="Set the threshold so that this share of accepted answers is right."),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a report as one HTML file.")
]
Cache = Annotated[
    Path | None,
    Option(metavar="DIR", help="The feature cache; by default VIDGENRE_CACHE, else your own."),
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Workers = Annotated[int | None, Option(metavar="N", help="Start a local cluster of N processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use a running Dask cluster.")]
TimeLimit = Annotated[
    float,
    Option("--time-limit", metavar="SECONDS", help="A file that takes longer to decode fails."),
]

# Groups of options: each one's keyword in the Python functions, its type and its default.
Group = Mapping[str, tuple[Any, Any]]
MODEL: Group = {"model": (Model, None)}
VOCABULARY: Group = {"depth": (Depth, None), "branch": (Branch, None), "language": (Language, None)}
GENRES: Group = {
    "genres": (Genres, None),
    **VOCABULARY,
    "several": (Several, None),
    "threshold": (Threshold, None),
}
RECIPE: Group = {
    "effort": (Effort, None),
    "recipe": (Recipe, None),
    "use": (Use, None),
    "detectors": (Detectors, None),
}
COLUMNS: Group = {"columns": (Columns, None)}
SPEC: Group = {**MODEL, **GENRES, **RECIPE, **COLUMNS}
LOCAL: Group = {
    "cache": (Cache, None),
    "device": (Device, "auto"),
    "time_limit_s": (TimeLimit, 120.0),
}
CLUSTER: Group = {"workers": (Workers, None), "scheduler": (Scheduler, None)}
MACHINE: Group = {**LOCAL, **CLUSTER}


def takes(*groups: Group) -> Callable[[Command], Command]:
    """Give a command these options. It receives them in its `**keywords`, to pass on."""

    def decorate(command: Command) -> Command:
        *own, _keywords = inspect.signature(command, eval_str=True).parameters.values()
        shared = [
            inspect.Parameter(name, _keywords.KEYWORD_ONLY, default=default, annotation=annotation)
            for group in groups
            for name, (annotation, default) in group.items()
        ]
        # Typer reads a command's options from its signature and annotations.
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in (*own, *shared)}
        return command

    return decorate


def only(group: Group, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of one group of options."""
    return {name: keywords[name] for name in group}
