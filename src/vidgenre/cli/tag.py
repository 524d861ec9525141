"""`vidgenre tag`."""

from __future__ import annotations

from itertools import tee
from typing import Any

import vidgenre
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import RunSummary, progress_bars
from vidgenre.cli.formats import Layout
from vidgenre.cli.output import Format


@shared.takes(shared.SPEC, shared.MACHINE)
def tag(
    inputs: shared.Inputs,
    form: out.Form = None,
    output: out.Output = None,
    explain: out.Explain = False,
    keep_columns: out.KeepColumns = False,
    report: shared.Report = None,
    **keywords: Any,
) -> None:
    """Give each video a genre, from descriptions alone or from a trained model."""
    from vidgenre.api.arguments import with_site_genres

    read = (*inputs, keywords["genres"], keywords["recipe"])
    form = out.checked_format(form, output, *read, report=report)
    examples, summary = vidgenre.find_examples(inputs, keywords["columns"]), RunSummary()
    videos, machine = [one.video for one in examples], shared.only(shared.MACHINE, keywords)
    carried = {one.video.id: one.extra for one in examples if keep_columns}
    del examples
    with progress_bars() as progress:
        model = vidgenre.get_model(videos, progress=progress, **with_site_genres(keywords, inputs))
        evidence = explain or bool(report) or form in (Format.JSONL, Format.JSON)
        records = summary.count(
            vidgenre.iter_tags(videos, model=model, evidence=evidence, progress=progress, **machine)
        )
        records, kept = tee(records) if report else (records, iter(()))
        layout = Layout(
            ids=(video.id for video in videos),
            genres=model.names,
            carried=list(dict.fromkeys(name for cells in carried.values() for name in cells)),
            cells=lambda record: carried.get(record.id, {}),
        )
        out.write_records(records, layout, form, output, explain=explain, run=model.recipe.name)
    if report:
        from vidgenre.report import write_tag_report

        with progress_bars() as progress:
            write_tag_report(
                report, list(kept), model, vidgenre.Options(progress=progress, **machine)
            )
    summary.finish()
