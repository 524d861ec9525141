"""Syncing, tagging and searching 50,000 cached videos, and training on 10,000."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from typing import Annotated

import numpy as np
from psutil import Process
from typer import Option

from benchmarks.arguments import Manifests, some_of
from benchmarks.measuring import (
    VIDGENRE,
    Command,
    compare,
    fresh,
    measure,
    processor,
    seconds,
)
from benchmarks.timing.archive import make_archive
from vidgenre.inputs import read_genres
from vidgenre.library import Library
from vidgenre.networks import Runtime, usable_cores
from vidgenre.store.feature_cache import Cache


def syncing(folder: Path) -> Command:
    places = ("--state", folder / "library", "--cache", folder / "cache")
    return [*VIDGENRE, "sync", folder / "all.csv", *places]


def time_first_sync(folder: Path) -> None:
    shutil.rmtree(folder / "library", ignore_errors=True)
    compare({"first sync": partial(syncing, folder)}, 1)
    size = (folder / "library/labels.sqlite").stat().st_size
    print(f"  the library takes {size / int(folder.name) / 1000:.0f} kB a video")


def time_tagging(folder: Path) -> None:
    """Tag without evidence, which is the quickest way, and sync with nothing new."""

    def tag(name: str) -> Command:
        manifest = folder / f"{name}.csv"
        return [*VIDGENRE, "tag", manifest, "--format", "csv", "--cache", folder / "cache"]

    measure(tag("one"))  # Embeds the genres' descriptions.
    commands = {"tag a tenth": partial(tag, "tenth"), "tag all": partial(tag, "all")}
    few, many, again = compare(commands | {"sync again": partial(syncing, folder)}, 1).values()
    print(f"  ten times the videos take {many.wall_s / few.wall_s:.1f} times the time")
    print(f"  a sync with nothing new takes {again.wall_s / many.wall_s:.3f} of tagging's time")


def time_lookups(folder: Path) -> None:
    """Search in a running process, in turns with the least that any search must compute."""

    with Library(folder / "all.csv", folder / "library") as library:

        def load_index() -> np.ndarray:
            scorer = library.models.in_use()
            with library.database.reading() as connection:
                return library.models.index(connection, scorer).vectors

        print(f"  loading the index: {seconds(load_index):.1f} s")
        print(f"  memory with it, before any network: {Process().memory_info().rss / 1e6:.0f} MB")
        print(f"  discover: {seconds(library.discover):.1f} s")
        print(f"  peak memory so far: {getrusage(RUSAGE_SELF).ru_maxrss / 1e3:.0f} MB")
        networks, runtime = library.model().recipe.setup.networks, Runtime("cpu", usable_cores())
        encoders = runtime.captions(networks.images), runtime.sentences(networks.sentences)
        # One vector a video, though the library has one for each source.
        matrix = np.random.default_rng(0).random((library.count(), 768), np.float32)
        steps: dict[str, Callable[[str], object]] = {
            "search": library.search,
            "embedding": lambda text: [encoder.embed([text]) for encoder in encoders],
            "product": lambda _: matrix @ matrix[0],
            "page": lambda _: (library.list(decision="review", limit=36), library.counts()),
        }
        texts = [genre.description.split(";")[1] for genre in read_genres("general")]
        times = [[seconds(partial(step, text)) for step in steps.values()] for text in texts]
    median = dict(zip(steps, np.median(times, axis=0), strict=True))
    print("  " + ", ".join(f"{name} {1000 * value:.1f} ms" for name, value in median.items()))
    products = (median["search"] - median["embedding"]) / median["product"]
    print(f"  a search takes its query's embedding and {products:.1f} matrix products")


def time_training(folder: Path) -> None:
    train = [*VIDGENRE, "train", folder / "labelled.csv", "--cache", folder / "cache", "-o"]
    compare({"train on a fifth": lambda: [*train, fresh(folder)]}, 1)


STEPS = {
    "sync": time_first_sync,
    "tag": time_tagging,
    "search": time_lookups,
    "train": time_training,
}


def scale(
    manifests: Manifests,
    cache: Annotated[Path | None, Option(help="The feature cache of the real videos.")] = None,
    videos: int = 50_000,
    distinct: Annotated[int, Option(help="The other videos are copies.")] = 50_000,
    steps: Annotated[list[str] | None, some_of(STEPS)] = None,
    archive: Annotated[Path | None, Option(help="Keep the archive here, and use it again.")] = None,
) -> None:
    """The archive's features are blends of those of the manifests' videos.

    So the manifests must have frames, sound, speech and metadata between them. The steps `tag` and
    `search` need the library that `sync` makes.
    """
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(archive or scratch, str(videos)).absolute()
        if not (folder / "all.csv").exists():
            with ProcessPoolExecutor(1) as apart:  # Its memory must not count.
                apart.submit(make_archive, folder, manifests, cache, videos, distinct).result()
            size = Cache(folder / "cache").usage().bytes
            print(f"{videos} videos, {size / 1e6:.0f} MB of cache")
        for step in steps or STEPS:
            STEPS[step](folder)
