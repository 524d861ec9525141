"""An evaluation as tables for people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from typer import echo

from vidgenre.cli.terminal import plain

if TYPE_CHECKING:
    from vidgenre.evaluation.runs import RunScore
    from vidgenre.evaluation.summary import Evaluation, Interval
    from vidgenre.results import PaperTables

_SUSPECTS = 10
_THRESHOLDS_BY_GENRE = (0.5, 0.6, 0.7, 0.8, 0.9)


def print_evaluation(result: Evaluation, *, in_full: bool) -> None:
    echo(f"{result.videos} videos in {result.groups} groups, judged by {result.method}")
    if result.caveat:
        echo(result.caveat)
    right = "" if result.precision is None else f"{result.precision:.1%} of them right"
    print_table(
        ("Overall", "", "95% interval"),
        [
            ("MAP", f"{result.map:.3f}", _span(result.map_interval)),
            ("MAP by chance", f"{result.chance:.3f}", ""),
            ("accuracy", f"{result.accuracy:.3f}", _span(result.accuracy_interval)),
            ("calibration error", f"{result.calibration_error:.3f}", ""),
            ("accepted", f"{result.accepted:.1%}", right),
        ],
    )
    print_table(
        ("Genre", "videos", "AP", "95% interval"),
        [
            (name, str(result.genre_videos[name]), f"{ap:.3f}", _span(result.genre_intervals[name]))
            for name, ap in result.genres.items()
        ],
    )
    if along := result.timeline:
        changes = f"{along.changes_found} found, {along.changes} labelled"
        print_table(
            ("Along the timeline", "", ""),
            [
                ("time right", f"{along.time_right:.1%}", f"of {along.seconds / 60:.0f} minutes"),
                (
                    f"F1 of changes within {along.within_s:g} s",
                    f"{along.changes_f1 or 0:.3f}",
                    changes,
                ),
                *((f"F1 of time: {name}", f"{f1:.3f}", "") for name, f1 in along.genres.items()),
            ],
        )
    if not in_full:
        return
    _print_thresholds(result)
    _print_maps("Source", result.sources)
    if result.paper:
        _print_paper(result.paper)
    else:
        _print_maps("Channel", result.channels)
    print_table(
        ("Uploaders", "videos", "MAP", "by chance", "accuracy"),
        [
            (name, str(own.videos), *(f"{v:.3f}" for v in (own.map, own.chance, own.accuracy)))
            for name, own in result.uploaders.items()
        ],
    )
    print_table(
        ("Label to check", "labelled", "looks like", "doubt"),
        [
            (one.id, " | ".join(one.labels), one.suggested, f"{one.doubt:.2f}")
            for one in result.suspects[:_SUSPECTS]
        ],
    )


def print_run(result: RunScore) -> None:
    echo(f"MAP {result.map:.4f} over {len(result.genres)} genres")
    print_table(("Genre", "AP"), [(name, f"{ap:.4f}") for name, ap in result.genres.items()])


def _print_thresholds(result: Evaluation) -> None:
    print_table(
        ("Threshold", "accepted", "precision"),
        [
            (f"{row.threshold:.2f}", f"{row.accepted:.1%}", _share(row.precision, ".1%"))
            for row in result.thresholds
        ],
    )
    rows = [row for row in result.thresholds if row.threshold in _THRESHOLDS_BY_GENRE]
    cells = {name: [row.genres[name] for row in rows] for name in result.genres}
    print_table(
        ("Accepted / precision at", *(f"{row.threshold:.2f}" for row in rows)),
        [
            (name, *(f"{one.share:.0%} / {_share(one.precision, '.0%')}" for one in own))
            for name, own in cells.items()
        ],
    )


def _share(share: float | None, form: str) -> str:
    return "-" if share is None else format(share, form)


def _print_maps(heading: str, maps: Mapping[str, float]) -> None:
    print_table((heading, "MAP"), [(name, f"{value:.3f}") for name, value in maps.items()])


def _print_paper(tables: PaperTables) -> None:
    columns = ("direct", "detectors")
    print_table(
        ("Features (MAP)", *columns),
        [
            (name, *(f"{maps[column]:.3f}" if column in maps else "-" for column in columns))
            for name, maps in tables.features.items()
        ],
    )
    _print_maps("Result", tables.results)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns after a blank line; nothing if there are no rows."""
    from rich.cells import cell_len

    lines = [[plain(cell) for cell in row] for row in (headings, *rows)]
    if len(lines) > 1:
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        echo()
        for line in lines:
            cells = (c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True))
            echo("  ".join(cells).rstrip())


def _span(interval: Interval) -> str:
    return f"{interval[0]:.3f} to {interval[1]:.3f}"
