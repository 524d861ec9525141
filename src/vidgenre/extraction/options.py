"""How a run uses the machine. Only the device's rounding can change a result."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TypedDict

from vidgenre.errors import InputError, SetupError
from vidgenre.networks import Runtime, usable_cores

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the steps done and the steps in all."""
# Dask's other protocols are refused: `inproc` opens a socket to a public address.
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[0-9a-fA-F:.]+\]):\d{1,5}")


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
        if self.scheduler and not _ADDRESS.fullmatch(self.scheduler):
            raise InputError(
                f"--scheduler {self.scheduler!r} is not a scheduler's address. "
                "Write it as tcp://HOST:PORT; the usual port is 8786."
            )
        if (self.workers or self.scheduler) and not find_spec("distributed"):
            raise SetupError(
                "--workers and --scheduler need the extra `cluster`. "
                'In a clone of vidgenre, run: pip install ".[cluster]"'
            )
        if not self.time_limit_s > 0:
            raise InputError(f"--time-limit must be over 0 seconds, not {self.time_limit_s}.")
        runtime = Runtime(self.device)
        if self.device not in ("auto", "cpu") and not self.scheduler:
            runtime.activate()  # Refuses an absent GPU now, and not after the first decode.

    def runtime(self) -> Runtime:
        """Return a runtime for work that is done once a run, on all the cores."""
        return Runtime(self.device, usable_cores(), self.progress, self.cache)

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.progress:
            self.progress(stage, done, total)
