"""The options that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from vidgenre.batch import OptionValues, Progress

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Media files, folders or manifests.")
]
LABELLED = "A manifest, or a folder whose subfolders name the genres."
Labelled = Annotated[str, Argument(metavar="INPUT", help=LABELLED)]
Model = Annotated[Path | None, Option(metavar="DIR", help="A model that `train` saved.")]
Genres = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="A genre list: general, blip, youtube, or your own file."),
]
Recipe = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="default, visapp2012, mediaeval2011, or your own file."),
]
Use = Annotated[
    str | None,
    Option(
        metavar="LIST",
        help="Only these sources (frames,sound,speech,metadata), groups or channels.",
    ),
]
Detectors = Annotated[
    Path | None,
    Option(metavar="DIR", help="What `detectors train` saved, for the papers' recipes."),
]
Precision = Annotated[
    float | None,
    Option(metavar="P", help="Accept only as many videos as keeps this share of them right."),
]
Report = Annotated[
    Path | None, Option(metavar="FILE.html", help="Also write a self-contained page to look at.")
]
Cache = Annotated[
    Path | None,
    Option(metavar="DIR", help="The feature cache; by default VIDGENRE_CACHE, else your own."),
]
Device = Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda, cuda:N or mps.")]
Workers = Annotated[int | None, Option(metavar="N", help="Start a local cluster of N processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use a running Dask cluster.")]
TimeLimit = Annotated[
    float, Option(metavar="SECONDS", help="A file that takes longer to decode fails.")
]
TIME_LIMIT_S = 120.0


def machine(
    cache: Path | None,
    device: str,
    workers: int | None,
    scheduler: str | None,
    time_limit_s: float,
    progress: Progress | None,
) -> OptionValues:
    """Gather the options that say how to use the machine."""
    return {
        "cache": cache,
        "device": device,
        "workers": workers,
        "scheduler": scheduler,
        "time_limit_s": time_limit_s,
        "progress": progress,
    }
