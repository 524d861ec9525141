"""How a run uses the machine. None of it changes a result."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

from vidgenre.errors import InputError
from vidgenre.pretrained import Runtime

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""


class OptionValues(TypedDict, total=False):
    """The fields of `Options`, as the keyword arguments of `tag`, `train` and the rest."""

    cache: Path | str | None
    device: str
    workers: int | None
    scheduler: str | None
    time_limit_s: float
    progress: Progress | None


@dataclass(frozen=True, kw_only=True)
class Options:
    """Where and how features are extracted.

    Attributes:
        cache: the feature cache's folder; by default `VIDGENRE_CACHE`, else the user's own.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        workers: start a local cluster of this many processes.
        scheduler: use the running Dask cluster at this address.
        time_limit_s: a file that takes longer to decode is `failed`.
        progress: told of each step.
    """

    cache: Path | str | None = None
    device: str = "auto"
    workers: int | None = None
    scheduler: str | None = None
    time_limit_s: float = 120.0
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler:
            raise InputError("Give --workers for a local cluster or --scheduler, not both.")
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers must be at least 1, not {self.workers}.")
        if not self.time_limit_s > 0:
            raise InputError(f"--time-limit must be over 0 seconds, not {self.time_limit_s}.")
        runtime = Runtime(self.device)
        if self.device not in ("auto", "cpu") and not self.scheduler:
            runtime.claim()  # Refuses an absent GPU now, and not after the first decode.

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)
