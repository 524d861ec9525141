"""A large made-up archive, whose features are all in its cache.

The networks do not run 50,000 times. The archive is made of small distinct files that are not
media, and of cache entries derived from the real features of the MANIFESTs' videos: each a blend of
two, with noise. So the manifests must have frames, sound, speech and metadata between them; every
made-up video then has all four. Each source tells its genre half the time, so that training has
no easier task than on real videos. A real file takes longer to recognise: up to 4 MiB are hashed.
"""

from __future__ import annotations

import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks.data_sets import write_manifest
from benchmarks.measuring import (
    fresh,
)
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.appearance import Appearance
from vidgenre.extraction.extractors.embedded_text import Container, Duration
from vidgenre.extraction.extractors.extractor import Extractor, Item, MediaExtractor, with_upstream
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


def make_in_parallel(folder: Path, donors: dict[Extractor, Donors], count: int) -> list[Row]:
    step = -(-count // usable_cores())
    parts = [range(count)[start : start + step] for start in range(0, count, step)]
    with ProcessPoolExecutor(len(parts)) as pool:
        return [
            row for rows in pool.map(partial(make_videos, folder, donors), parts) for row in rows
        ]


def make_archive(
    folder: Path, manifests: Sequence[Path], cache: Path | None, videos: int, distinct: int
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    donors = gather(manifests, cache)
    rows = make_in_parallel(folder, donors, min(videos, distinct))
    for number in range(len(rows), videos):
        path, original = video_path(folder, number), rows[number % distinct]
        path.write_text(original["id"])
        rows.append(original | {"id": str(number), "video": str(path)})
    for number, row in enumerate(rows):
        row["uploader"] = f"uploader {number // 10}"
    write_manifest(folder / "labelled.csv", rows[: len(rows) // 5])
    unlabelled = [{name: row[name] for name in row if name != "genre"} for row in rows]
    for name, share in {"one": len(rows), "hundredth": 100, "tenth": 10, "all": 1}.items():
        write_manifest(folder / f"{name}.csv", unlabelled[: len(rows) // share])
