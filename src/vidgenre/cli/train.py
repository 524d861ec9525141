"""`vidgenre train`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.figures import print_evaluation
from vidgenre.cli.libraries import Facet, State, opened


@shared.takes(shared.SPEC, shared.MACHINE)
def train(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Save the model here.")],
    labelled: Annotated[str | None, Argument(metavar="INPUT", help=shared.LABELLED)] = None,
    unlabelled: Annotated[
        list[str] | None,
        Option(metavar="INPUT", help="Also learn from these videos, which need no label."),
    ] = None,
    precision: shared.Precision = None,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename a genre of --model, or merge it into another."),
    ] = None,
    library: Annotated[
        bool, Option("--library", help="Learn from the labels in INPUT's library.")
    ] = False,
    state: State = None,
    facet: Facet = None,
    **keywords: Any,
) -> None:
    """Learn your genres from labelled videos, and print the cross-validated result.

    With --model, build on that model: its training videos are not needed.
    With --unlabelled, INPUT may be left out.
    """
    renamed = dict(pair.partition("=")[::2] for pair in rename or ())
    library = bool(library or state or facet)
    source = opened(labelled or "", state, facet) if library else nullcontext(labelled)
    with source as labels, progress_bars() as progress:
        done = vidgenre.train(
            labels,
            output,
            unlabelled=unlabelled or None,
            precision=precision,
            renamed=renamed,
            progress=progress,
            **keywords,
        )
    if done.evaluation:
        print_evaluation(done.evaluation, in_full=False)
    if precision and done.model.thresholds.reachable:
        say(
            f"For a precision of {precision:g}, the model accepts videos from a confidence of "
            f"{done.model.thresholds.accept:.0%}; expect it to accept about "
            f"{done.model.thresholds.share:.0%} of videos like these."
        )
    say(f"Saved the model in {output}.")
    if done.failed:
        raise Exit(1)
