"""An evaluation's main figures as text, for the terminal and for a notebook alike."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from vidgenre import notebook

if TYPE_CHECKING:
    from vidgenre.evaluation.comparison import Comparison
    from vidgenre.evaluation.shares import Interval
    from vidgenre.evaluation.summary import Evaluation
    from vidgenre.evaluation.thresholds import ThresholdRow

TextTable = tuple[Sequence[str], Sequence[Sequence[str]]]
"""Headings and rows."""
Block = str | TextTable
"""A sentence or a table."""


def of_evaluation(result: Evaluation) -> list[Block]:
    every, accepted = f"all {result.videos}", result.accepted_videos
    overall = [
        ("MAP", f"{result.map:.3f}", span(result.map_interval), every),
        ("MAP by chance", f"{result.chance:.3f}", "", ""),
        ("accuracy", f"{result.accuracy:.3f}", span(result.accuracy_interval), every),
        ("calibration error", f"{result.calibration_error:.3f}", "", ""),
        ("accepted", f"{result.accepted:.1%}", "", f"{accepted} of {result.videos}"),
        ("precision", *precision_cells(result), f"the {accepted} accepted"),
    ]
    genres = [
        (name, str(result.genre_videos[name]), f"{ap:.3f}", span(result.genre_intervals[name]))
        for name, ap in result.shown_genres.items()
    ]
    return [
        f"{result.videos} videos in {result.groups} groups, judged by {result.method}",
        *filter(None, (*result.notes, result.caveat)),
        (("Overall", "", "95% interval", "videos"), overall),
        (("Genre", "videos", "AP", "95% interval"), genres),
    ]


def of_comparison(result: Comparison) -> list[Block]:
    both, (a, b) = result.evaluations, result.evaluations
    overall = [
        ("accuracy", *(f"{one.accuracy:.3f} ({span(one.accuracy_interval)})" for one in both)),
        ("MAP", *(f"{one.map:.3f} ({span(one.map_interval)})" for one in both)),
        ("accepted", *(f"{one.accepted:.1%}" for one in both)),
        ("precision", *(precision_cells(one)[0] for one in both)),
        ("videos that only it has right", *map(str, result.only_right)),
    ]
    genres = [
        (name, *(f"{one.genres[name]:.3f}" if name in one.genres else "-" for one in both))
        for name in a.shown_genres | b.shown_genres
    ]
    blocks: list[Block] = [
        f"{result.videos} videos in {result.groups} groups, judged by both models",
        *(f"{letter} is {name}" for letter, name in zip("AB", result.models, strict=True)),
        *result.notes,
        (("Overall (95% interval)", "A", "B"), overall),
        (("Genre (AP)", "A", "B"), genres),
    ]
    if result.map_difference_interval:
        blocks.append(
            f"On the genres that both know, B's MAP minus A's is {result.map_difference:+.3f} "
            f"(95% interval {span(result.map_difference_interval, '+.3f')})."
        )
    return [*blocks, result.verdict]


def as_html(blocks: Iterable[Block]) -> str:
    return "".join(
        notebook.paragraph(one) if isinstance(one, str) else notebook.table(*one, len(one[1]))
        for one in blocks
        if isinstance(one, str) or one[1]
    )


def precision_cells(of: Evaluation | ThresholdRow) -> tuple[str, str]:
    """Return the cells of a precision and of its interval."""
    if of.precision_interval is None:
        return "-", ""
    return f"{of.precision:.1%}", span(of.precision_interval, ".1%")


def span(interval: Interval, form: str = ".3f") -> str:
    return f"{interval[0]:{form}} to {interval[1]:{form}}"
