"""`vidgenre evaluate`."""

from __future__ import annotations

import json
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, echo

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars
from vidgenre.cli.figures import print_blocks, print_evaluation, print_run
from vidgenre.cli.output import check_place
from vidgenre.errors import InputError
from vidgenre.evaluation.tables import of_comparison
from vidgenre.store.outputs import PAGE


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"


Models = Annotated[
    list[Path] | None,
    Option(metavar="DIR", help="A model that `train` saved. Give it twice to compare two."),
]


@shared.takes({**shared.SPEC, "model": (Models, None)}, shared.MACHINE)
def evaluate(
    labelled: Annotated[str | None, Argument(metavar="INPUT", help=shared.LABELLED)] = None,
    zero_shot: Annotated[
        bool, Option("--zero-shot", help="Judge by the genres' descriptions alone.")
    ] = False,
    precision: shared.Precision = None,
    qrels: Annotated[
        Path | None, Option(metavar="FILE", help="Take the labels from trec_eval's qrels.")
    ] = None,
    run: Annotated[
        Path | None, Option(metavar="FILE", help="Score this run file against --qrels; no INPUT.")
    ] = None,
    by_uploader: Annotated[
        bool, Option("--by-uploader", help="Also compare uploaders seen in training with new ones.")
    ] = False,
    form: Annotated[
        Format, Option("--format", case_sensitive=False, help="Print tables, or a JSON record.")
    ] = Format.TABLE,
    report: shared.Report = None,
    **keywords: Any,
) -> None:
    """Measure accuracy on labelled videos: by cross-validation, or of one model or two.

    Every video is judged anew, and those that trained --model are left out. To measure the answers
    that a library has given, use `vidgenre audit`.

    With --model A --model B, both judge the videos that trained neither, and a paired test says
    whether their accuracy differs by more than chance. It counts each uploader or group once.
    """
    if run is not None:
        others = (labelled, zero_shot, precision, by_uploader, report)
        if qrels is None or any(others) or any(shared.only(shared.SPEC, keywords).values()):
            raise InputError("--run needs --qrels, and takes no INPUT and no option but --format.")
        return _score_run(run, qrels, form)
    if labelled is None:
        raise InputError("Give an INPUT of labelled videos, or --run FILE with --qrels FILE.")
    models = keywords["model"] or [None]
    keywords["model"] = models if models[1:] else models[0]
    if report and models[1:]:
        raise InputError("--report shows one model. Leave it out, or give one --model.")
    check_place(report, labelled, keywords["genres"], keywords["recipe"], qrels, kind=PAGE)
    with progress_bars() as progress:
        result: vidgenre.Evaluation | vidgenre.Comparison = vidgenre.evaluate(
            labelled,
            zero_shot=zero_shot,
            precision=precision,
            qrels=qrels,
            by_uploader=by_uploader,
            progress=progress,
            **keywords,
        )
    if form == Format.JSON:
        echo(json.dumps(result.to_dict(), indent=2))
    elif isinstance(result, vidgenre.Comparison):
        print_blocks(of_comparison(result))
    else:
        print_evaluation(result, in_full=True)
    evaluations = result.evaluations if isinstance(result, vidgenre.Comparison) else (result,)
    if report:
        from vidgenre.report import write_evaluation_report

        write_evaluation_report(
            report, evaluations[0], vidgenre.Options(**shared.only(shared.LOCAL, keywords))
        )
    if any(one.failed for one in evaluations):
        raise Exit(1)


def _score_run(run: Path, qrels: Path, form: Format) -> None:
    result = vidgenre.score_run(run, qrels)
    if form == Format.JSON:
        echo(json.dumps(asdict(result), indent=2))
    else:
        print_run(result)
