"""The list of all benchmarks, and the command that runs one."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from importlib import import_module

import typer

from benchmarks.arguments import ListsCommand

PARTS = {
    "accuracy": {
        "sets": ("accuracy.sets", "Evaluate on public sets, with and without labels."),
        "learning-curve": ("accuracy.training", "MAP against the number of examples a genre."),
        "unlabelled": ("accuracy.training", "What unlabelled videos add to a few labels, or none."),
        "wrong-labels": ("accuracy.training", "How many flipped labels are among the suspects."),
        "calibration": ("accuracy.calibration", "Leave out each stage of the calibration in turn."),
        "decisions": ("accuracy.decisions", "What is accepted, and how much of it is right."),
        "vocabularies": ("accuracy.vocabularies", "What definitions and notes add to bare names."),
        "hearing": ("accuracy.hearing", "How many of its subtitles' words are heard in a video."),
        "awkward-media": ("accuracy.awkward_media", "Check one clip saved in many awkward forms."),
    },
    "library": {
        "search": ("library.quality", "How often a query finds its video."),
        "discover": ("library.quality", "Whether a genre that is left out is discovered."),
        "series": ("library.quality", "What a library's like videos add to `tag`."),
        "looks": ("library.finishing", "How many videos a person must see until 90% are right."),
        "precision": ("library.finishing", "Whether a precision that is asked for is reached."),
        "audits": ("library.finishing", "How often an audit's interval holds the truth."),
        "asking": ("library.asking", "What asking a language model gains."),
    },
    "speed": {
        "table": ("timing.table", "Time and memory as ratios to baselines, beside the targets."),
        "length": ("timing.length", "Tag two hours of video, and two minutes."),
        "scale": ("timing.scale", "Sync, tag and search 50,000 cached videos; train on 10,000."),
        "vocabulary": ("timing.vocabulary", "What a long vocabulary costs to embed."),
        "remote-bytes": ("timing.remote", "How much of a remote video is fetched."),
        "remote-time": ("timing.remote", "Tag remote videos, and the same ones on a disk."),
    },
    "service": {
        "latency": ("service.latency", "An upload's time against that of `vidgenre.tag`."),
        "load": ("service.load", "Twenty clients, with broken and abandoned uploads among them."),
        "lists": ("service.lists", "The review page's lists on a large library and a small one."),
    },
    "timeline": {
        "order": ("timeline.accuracy", "Learn the items' lengths and order from labelled parts."),
        "programmes": ("timeline.accuracy", "Find the segments of programmes joined from clips."),
        "parts": ("timeline.accuracy", "Find the segments that a manifest's parts give."),
        "whole": ("timeline.accuracy", "How seldom a video of one genre is split."),
        "speed": ("timeline.speed", "Time an hour of video against a baseline."),
    },
    "papers": {
        "tables": ("papers.tables", "The papers' tables, beside their published figures."),
        "memory": ("papers.memory", "The peak memory of extraction and of training."),
    },
    "alternatives": {
        "networks": ("alternatives.networks", "Our networks against transformers and others."),
        "svm": ("alternatives.solvers", "Train with our SVM solver, and with scikit-learn's."),
        "papers-solvers": ("alternatives.solvers", "The same for k-means and logistic regression."),
        "descriptors": ("alternatives.descriptors", "Dense SIFT against OpenCV and VLFeat."),
        "dask-placement": ("alternatives.placement", "What a fatal video costs if Dask places it."),
    },
}
"""Each group's parts, with a module and a summary. A part is the module's function of its name."""

_GROUPS = {
    "accuracy": "How often the genres are right.",
    "library": "What a library finds, and what it takes to finish one.",
    "speed": "Time and memory.",
    "service": "A running `vidgenre serve`.",
    "timeline": "The genres along a video.",
    "papers": "The recipes of the two papers.",
    "alternatives": "Our own code beside the libraries that could do its work.",
}


def _not_imported() -> None:
    pass


def run(words: Sequence[str]) -> None:
    """Run the part that the first two words name.

    No other part is imported, since its libraries would count in what is measured.
    """
    app = typer.Typer(
        help="Measure vidgenre. Set VIDGENRE_CACHE to choose the feature cache.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"terminal_width": 100},
    )
    for group, parts in PARTS.items():
        commands = typer.Typer(help=_GROUPS[group], no_args_is_help=True)
        app.add_typer(commands, name=group)
        for name, (module, summary) in parts.items():
            function: Callable[..., None] = _not_imported
            if [group, name] == list(words[:2]):
                function = getattr(import_module(f"benchmarks.{module}"), name.replace("-", "_"))
            commands.command(
                name,
                cls=ListsCommand,
                help=f"{summary}\n\n{inspect.getdoc(function) or ''}",
                short_help=summary,
                context_settings={
                    "ignore_unknown_options": "serve" in inspect.signature(function).parameters
                },
            )(function)
    app(list(words), prog_name="python -m benchmarks")
