"""Messages and progress, on standard error."""

from __future__ import annotations

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import typer

from vidgenre.cli.terminal import plain_lines
from vidgenre.results import Prediction, Timeline
from vidgenre.store.files import clean_up_now

if TYPE_CHECKING:
    from rich.console import Console

    from vidgenre.extraction import Progress

Counted = TypeVar("Counted", Prediction, Timeline)

_INTERRUPTED = 130


@cache
def _console() -> Console:
    from rich.console import Console

    return Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str, style: str | None = None) -> None:
    _console().print(plain_lines(message), style=style)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow" if record.levelno >= logging.WARNING else None)


def show_log() -> None:
    """Print what the library logs."""
    logger = logging.getLogger("vidgenre")
    logger.setLevel(logging.INFO)
    if not any(isinstance(handler, _Handler) for handler in logger.handlers):
        logger.addHandler(_Handler())


@contextmanager
def leaving_at_once() -> Iterator[None]:
    """After Ctrl-C, end the process without waiting for threads that download or compute."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit) as stop:
        if getattr(stop, "code", _INTERRUPTED) != _INTERRUPTED:
            raise
        with suppress(OSError, KeyboardInterrupt):
            clean_up_now()
            sys.stdout.flush()
        os._exit(_INTERRUPTED)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Show a bar with the time left for each stage, if standard error is a terminal."""
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left"),
        console=_console(),
        transient=True,
        # On a shared terminal, results must be printed above the bar and not through it.
        redirect_stdout=sys.stdout.isatty(),
        disable=not _console().is_terminal,
    )
    tasks: dict[str, progress.TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            bars.start()
            tasks[stage] = bars.add_task(stage, total=total)
        bars.update(tasks[stage], completed=done, total=total)

    try:
        yield advance
    finally:
        if tasks and not bars.disable:
            bars.stop()


class RunSummary:
    """Counts records as they pass, to sum up a run."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def count(self, records: Iterable[Counted]) -> Iterator[Counted]:
        for record in records:
            self._counts[record.status] += 1
            if record.error:
                named = record.path and record.path in record.error
                say(f"{record.status}: {'' if named else f'{record.id}: '}{record.error}", "yellow")
            yield record

    def finish(self) -> None:
        """Print the counts, and exit with 1 if any video failed."""
        total = self._counts.total()
        counts = ", ".join(f"{self._counts[s]} {s}" for s in ("ok", "partial", "failed"))
        say(f"{total} {'video' if total == 1 else 'videos'}: {counts}.")
        if self._counts["failed"]:
            raise typer.Exit(1)
