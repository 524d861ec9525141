"""An evaluation as tables for people."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from typer import echo

from vidgenre.cli.terminal import plain
from vidgenre.evaluation.tables import Block, of_evaluation, precision_cells

if TYPE_CHECKING:
    from vidgenre.evaluation.runs import RunScore
    from vidgenre.evaluation.summary import Evaluation
    from vidgenre.evaluation.thresholds import GenreRow
    from vidgenre.results import Agreement, PaperTables

_SUSPECTS = 10
_THRESHOLDS_BY_GENRE = (0.5, 0.6, 0.7, 0.8, 0.9)


def print_evaluation(result: Evaluation, *, in_full: bool) -> None:
    print_blocks(of_evaluation(result))
    _print_rare(len(result.rare_genres))
    if result.timeline:
        _print_timeline(result.timeline, result.rare_genres)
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
    from vidgenre.evaluation.notes import FEWEST_VIDEOS

    echo(f"MAP {result.map:.4f} over {len(result.genres)} genres")
    shown = [name for name, videos in result.genre_videos.items() if videos >= FEWEST_VIDEOS]
    print_table(("Genre", "AP"), [(name, f"{result.genres[name]:.4f}") for name in shown])
    _print_rare(len(result.genres) - len(shown))


def print_blocks(blocks: Iterable[Block]) -> None:
    follows_table = False
    for block in blocks:
        if isinstance(block, str):
            echo("\n" * follows_table + plain(block))
        else:
            print_table(*block)
        follows_table = not isinstance(block, str)


def _print_rare(genres: int) -> None:
    from vidgenre.evaluation.notes import note_on_rare

    if genres:
        echo(f"\n{note_on_rare(genres)}")


def _print_timeline(along: Agreement, rare_genres: Iterable[str]) -> None:
    from vidgenre.inputs import genre_key

    rare = set(map(genre_key, rare_genres))
    genres = {name: f1 for name, f1 in along.genres.items() if genre_key(name) not in rare}
    changes = f"{along.changes_found} found, {along.changes} labelled"
    print_table(
        ("Along the timeline", "", ""),
        [
            ("time right", f"{along.time_right:.1%}", f"of {along.seconds / 60:.0f} minutes"),
            (f"F1 of changes within {along.within_s:g} s", f"{along.changes_f1 or 0:.3f}", changes),
            *((f"F1 of time: {name}", f"{f1:.3f}", "") for name, f1 in genres.items()),
        ],
    )


def _print_thresholds(result: Evaluation) -> None:
    from vidgenre.evaluation.notes import FEWEST_VIDEOS

    print_table(
        ("Threshold", "accepted", "precision", "95% interval"),
        [
            (f"{r.threshold:.2f}", f"{r.accepted:.1%}", *precision_cells(r))
            for r in result.thresholds
        ],
    )

    def cell(own: GenreRow) -> str:
        if own.accepted < FEWEST_VIDEOS or own.precision_interval is None:
            return f"{own.share:.0%} / -"
        low, high = own.precision_interval
        return f"{own.share:.0%} / {own.precision:.0%} ({100 * low:.0f}-{100 * high:.0f})"

    rows = [row for row in result.thresholds if row.threshold in _THRESHOLDS_BY_GENRE]
    cells = [(name, *(cell(row.genres[name]) for row in rows)) for name in result.shown_genres]
    print_table(("Accepted / precision at", *(f"{row.threshold:.2f}" for row in rows)), cells)
    if cells:
        echo(f"In brackets: the 95% interval. A dash: under {FEWEST_VIDEOS} videos are accepted.")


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
