"""Time tagging 5,000 and 50,000 cached videos, and training on 10,000.

    python benchmarks/scale.py MANIFEST... [--cache DIR] [--videos 50000] [--archive DIR]

The networks do not run 50,000 times. The archive is made of small distinct files that are not
media, and of cache entries derived from the real features of the MANIFESTs' videos: each a blend of
two, with noise. So the manifests must have frames, sound, speech and metadata between them; every
made-up video then has all four. Each source tells its genre half the time, so that training has
no easier task than on real videos. A real file takes longer to recognise: up to 4 MiB are hashed.
"""

from __future__ import annotations

import argparse
import csv
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np
from measuring import VIDGENRE, compare, fresh, measure, processor, tagging

from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.embedded_text import Container
from vidgenre.extraction.extractors.extractor import Extractor, Item, MediaExtractor
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.extraction.item import extract_one
from vidgenre.features import Features
from vidgenre.inputs import read_genres, read_videos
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
    return is_cached and extractor != Container()


def gather(manifests: Sequence[Path], cache: Path | None) -> dict[Extractor, Donors]:
    """Extract the real videos, for every costly extractor and for the uploader's text."""
    wanted = dict.fromkeys(with_upstream(list(Spec().chosen_recipe().extractors.values())))
    extractors = [UploaderText(), *filter(is_costly, wanted)]
    examples = [one for path in manifests for one in read_videos([path])[:DONORS_A_MANIFEST]]
    results = extract_all([one.video for one in examples], extractors, Options(cache=cache))
    found: dict[Extractor, dict[object, list[Features]]] = {
        e: defaultdict(list) for e in extractors
    }
    for example, result in zip(examples, results, strict=True):
        for extractor, features in result.features.items():
            if features:
                found[extractor][example.genres].append(features)
    if lacking := [type(extractor).__name__ for extractor in found if not found[extractor]]:
        raise SystemExit(f"No video has features for {', '.join(lacking)}. Add a manifest.")
    return {extractor: Donors(list(groups.values())) for extractor, groups in found.items()}


class NoDecoder(Decoder):
    """Finds a healthy video without tags in any file."""

    def decode(self, *_: object, **__: object) -> Sample:
        return Sample(duration_s=60.0)


def make_videos(folder: Path, donors: dict[Extractor, Donors], numbers: range) -> list[Row]:
    """Write files and their entries by the real code, with `derive` in the networks' place."""

    def derived(extractor: Extractor, item: Item) -> Features:
        return donors[extractor].derive(int(item.video.id), extractor.identity)

    rows, cache, decoder, runtime = [], Cache(folder / "cache"), NoDecoder(1), Runtime()
    with ExitStack() as stack:
        for extractor in filter(is_costly, donors):
            stack.enter_context(mock.patch.object(type(extractor), "extract", derived))
        for number in numbers:
            path = folder / f"{number // 1000}/{number}.mp4"
            path.parent.mkdir(exist_ok=True)
            path.write_text(str(number))
            title, tags, about = donors[UploaderText()].derive(number, "text").texts
            row = {"id": str(number), "video": str(path), "genre": GENRES[number % len(GENRES)]}
            rows.append(row | {"title": title, "tags": tags, "description": about})
        # As the commands will read them: the manifest's reader tidies text.
        manifest = write_manifest(fresh(folder) / "part.csv", rows)
        videos: list[Video] = [example.video for example in read_videos([manifest])]
        for video in videos:
            if error := extract_one(video, list(donors), cache, decoder, runtime).error:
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


def report(folder: Path, count: int, rounds: int) -> None:
    cache = folder / "cache"
    measure(tagging([folder / "one.csv"], cache))  # Embeds the genres' descriptions.
    sizes = {count // 10: "tenth", count: "all"}
    commands = {
        f"tag {n}": partial(tagging, [folder / f"{m}.csv"], cache) for n, m in sizes.items()
    }
    few, many = compare(commands, rounds).values()
    print(
        f"  ten times the videos take {many.wall_s / few.wall_s:.2f} times the time and "
        f"{many.peak_mb - few.peak_mb:.0f} MB more; {1000 * many.wall_s / count:.2f} ms a video"
    )
    train = [*VIDGENRE, "train", folder / "fifth.csv", "--cache", cache, "-o"]
    (training,) = compare({f"train {count // 5}": lambda: [*train, fresh(folder)]}, 1).values()
    print(f"  training takes {5 * training.wall_s / many.wall_s:.1f} times tagging's time a video")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("manifests", type=Path, nargs="+")
    parser.add_argument("--cache", type=Path, help="the feature cache of the real videos")
    parser.add_argument("--videos", type=int, default=50_000, help="training takes a fifth")
    parser.add_argument(
        "--rounds", type=int, default=1, help="of tagging; 0 only makes the archive"
    )
    parser.add_argument("--archive", type=Path, help="keep the archive here, and use it again")
    given = parser.parse_args()
    print(processor())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(given.archive or scratch, str(given.videos)).absolute()
        if not (folder / "all.csv").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rows = make_archive(folder, gather(given.manifests, given.cache), given.videos)
            for name, share in {"one": len(rows), "tenth": 10, "fifth": 5, "all": 1}.items():
                write_manifest(folder / f"{name}.csv", rows[: len(rows) // share])
        usage = Cache(folder / "cache").usage()
        print(f"{given.videos} videos, {usage.bytes / given.videos / 1000:.0f} kB of cache each")
        if given.rounds:
            report(folder, given.videos, given.rounds)


if __name__ == "__main__":
    main()
