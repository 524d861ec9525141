"""Time syncing, tagging and searching 50,000 cached videos, and training on 10,000.

    python benchmarks/scale.py MANIFEST... [--cache DIR] [--videos 50000] [--steps STEP...]

The networks do not run 50,000 times. The archive is made of small distinct files that are not
media, and of cache entries derived from the real features of the MANIFESTs' videos: each a blend of
two, with noise. So the manifests must have frames, sound, speech and metadata between them; every
made-up video then has all four. Each source tells its genre half the time, so that training has
no easier task than on real videos. A real file takes longer to recognise: up to 4 MiB are hashed.
"""

from __future__ import annotations

import argparse
import csv
import shutil
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from unittest import mock

import numpy as np
from measuring import VIDGENRE, Command, compare, fresh, measure, processor
from psutil import Process

from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.appearance import Appearance
from vidgenre.extraction.extractors.embedded_text import Container, Duration
from vidgenre.extraction.extractors.extractor import Extractor, Item, MediaExtractor
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.extraction.item import extract_one
from vidgenre.features import Features
from vidgenre.inputs import read_genres, read_videos
from vidgenre.library import Library
from vidgenre.media import Decoder
from vidgenre.model.spec import Spec
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import Sample, Video
from vidgenre.store.feature_cache import Cache

GENRES = [genre.name for genre in read_genres("general")]
DONORS_A_MANIFEST = 500
Row = dict[str, str]


@dataclass(frozen=True)
class Donors:
    """One extractor's real features, grouped by their videos' real genres."""

    groups: list[list[Features]]

    def derive(self, number: int, salt: str) -> Features:
        """Return features for the made-up video `number`, of the size of a real one's."""
        random = np.random.default_rng([number, zlib.crc32(salt.encode())])
        own, other = (self.groups[i] for i in random.integers(len(self.groups), size=2))
        if random.random() < 0.5:
            own = self.groups[number % len(GENRES) % len(self.groups)]
        main, second = own[random.integers(len(own))], other[random.integers(len(other))]
        texts = tuple(f"{text} {number}" for text in main.texts)
        if "embeddings" not in main.arrays:
            return replace(main, texts=texts)
        real = main.arrays["embeddings"]
        rows = real.astype(np.float32)
        blend = rows + np.float32(0.4) * second.arrays["embeddings"][0]
        blend += 0.2 * rows.std() * random.standard_normal(rows.shape, np.float32)
        blend *= (np.linalg.norm(rows, axis=1) / np.linalg.norm(blend, axis=1))[:, None]
        arrays = {**main.arrays, "embeddings": blend.astype(real.dtype)}
        return replace(main, arrays=arrays, texts=texts)


def with_upstream(extractors: Sequence[Extractor]) -> Iterator[Extractor]:
    for extractor in extractors:
        yield extractor
        yield from with_upstream(extractor.upstream())


def is_costly(extractor: Extractor) -> bool:
    is_cached = (
        isinstance(extractor, MediaExtractor) or type(extractor).subject is not Extractor.subject
    )
    return is_cached and not isinstance(extractor, Container | Duration)


def gather(manifests: Sequence[Path], cache: Path | None) -> dict[Extractor, Donors]:
    """Extract the real videos, for every costly extractor and for the uploader's text."""
    wanted = dict.fromkeys(with_upstream(list(Spec().chosen_recipe().extractors.values())))
    extractors = [UploaderText(), *filter(is_costly, wanted)]
    examples = [one for path in manifests for one in read_videos([path])[:DONORS_A_MANIFEST]]
    # Transcripts stand in for recognised speech.
    speech = Spec().chosen_recipe().setup.text("speech")
    read = {one: speech if one == speech.recognition else one for one in extractors}
    results = extract_all([one.video for one in examples], [*read.values()], Options(cache=cache))
    found: dict[Extractor, dict[object, list[Features]]] = {
        e: defaultdict(list) for e in extractors
    }
    for example, result in zip(examples, results, strict=True):
        for extractor in extractors:
            if features := result.features.get(read[extractor]):
                found[extractor][example.genres].append(features)
    if lacking := [type(extractor).__name__ for extractor in found if not found[extractor]]:
        raise SystemExit(f"No video has features for {', '.join(lacking)}. Add a manifest.")
    return {extractor: Donors(list(groups.values())) for extractor, groups in found.items()}


class NoDecoder(Decoder):
    """Finds a healthy video without tags in any file."""

    def decode(self, *_: object, **__: object) -> Sample:
        return Sample(duration_s=60.0)


def video_path(folder: Path, number: int) -> Path:
    (folder / str(number // 1000)).mkdir(exist_ok=True)
    return folder / f"{number // 1000}/{number}.mp4"


def make_videos(folder: Path, donors: dict[Extractor, Donors], numbers: range) -> list[Row]:
    """Write files and their entries by the real code, with `derive` in the networks' place."""

    def derived(extractor: Extractor, item: Item) -> Features:
        return donors[extractor].derive(int(item.video.id), extractor.identity)

    rows, cache, decoder, runtime = [], Cache(folder / "cache"), NoDecoder(1), Runtime()
    with ExitStack() as stack:
        for extractor in filter(is_costly, donors):
            stack.enter_context(mock.patch.object(type(extractor), "extract", derived))
        for number in numbers:
            path = video_path(folder, number)
            path.write_text(str(number))
            title, tags, about = donors[UploaderText()].derive(number, "text").texts
            row = {"id": str(number), "video": str(path), "genre": GENRES[number % len(GENRES)]}
            rows.append(row | {"title": title, "tags": tags, "description": about})
        # As the commands will read them: the manifest's reader tidies text.
        manifest = write_manifest(fresh(folder) / "part.csv", rows)
        videos: list[Video] = [example.video for example in read_videos([manifest])]
        recipe = Spec().chosen_recipe()
        extractors = [*dict.fromkeys(recipe.extractors.values()), Appearance(recipe.setup.frames)]
        for video in videos:
            if error := extract_one(video, extractors, cache, decoder, runtime).error:
                raise SystemExit(error)
    return rows


def write_manifest(path: Path, rows: Sequence[Row]) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def make_archive(folder: Path, donors: dict[Extractor, Donors], count: int) -> list[Row]:
    step = -(-count // usable_cores())
    parts = [range(count)[start : start + step] for start in range(0, count, step)]
    with ProcessPoolExecutor(len(parts)) as pool:
        return [
            row for rows in pool.map(partial(make_videos, folder, donors), parts) for row in rows
        ]


def make(folder: Path, given: argparse.Namespace) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    donors = gather(given.manifests, given.cache)
    rows = make_archive(folder, donors, min(given.videos, given.distinct))
    for number in range(len(rows), given.videos):
        path, original = video_path(folder, number), rows[number % given.distinct]
        path.write_text(original["id"])
        rows.append(original | {"id": str(number), "video": str(path)})
    for number, row in enumerate(rows):
        row["uploader"] = f"uploader {number // 10}"
    write_manifest(folder / "labelled.csv", rows[: len(rows) // 5])
    unlabelled = [{name: row[name] for name in row if name != "genre"} for row in rows]
    for name, share in {"one": len(rows), "hundredth": 100, "tenth": 10, "all": 1}.items():
        write_manifest(folder / f"{name}.csv", unlabelled[: len(rows) // share])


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

    def seconds(work: Callable[[], object]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, help="the feature cache of the real videos")
    parser.add_argument("--videos", type=int, default=50_000)
    parser.add_argument("--distinct", type=int, default=50_000, help="the others are copies")
    parser.add_argument(
        "--steps", nargs="*", choices=STEPS, default=list(STEPS), help="tag and search need sync's"
    )
    parser.add_argument("--archive", type=Path, help="keep the archive here, and use it again")
    given = parser.parse_args()
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(given.archive or scratch, str(given.videos)).absolute()
        if not (folder / "all.csv").exists():
            with ProcessPoolExecutor(1) as apart:  # Its memory must not count.
                apart.submit(make, folder, given).result()
            size = Cache(folder / "cache").usage().bytes
            print(f"{given.videos} videos, {size / 1e6:.0f} MB of cache")
        for step in given.steps:
            STEPS[step](folder)


if __name__ == "__main__":
    main()
