"""Features for many videos, in order, from the cache, this machine or a cluster."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing

from vidgenre.extraction.dispatch import on_cluster
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.extraction.item import Extracted
from vidgenre.extraction.local import ExtractionPool
from vidgenre.extraction.options import Options, OptionValues, Progress
from vidgenre.extraction.plan import Plan
from vidgenre.records import Video
from vidgenre.store.feature_cache import Cache

__all__ = [
    "Extracted",
    "ExtractionPool",
    "OptionValues",
    "Options",
    "Plan",
    "Progress",
    "extract_all",
]


def extract_all(
    videos: Sequence[Video], extractors: Sequence[Extractor], options: Options
) -> Iterator[Extracted]:
    """Yield each video's features in order. Memory does not grow with their number."""
    cache = Cache.of_videos(options.cache)
    extract = on_cluster if options.workers or options.scheduler else _here
    options.advance("Reading videos", 0, len(videos))
    with closing(extract(videos, Plan.of(extractors), cache, options)) as results:
        for done, extracted in enumerate(results, 1):
            options.advance("Reading videos", done, len(videos))
            yield extracted


def _here(
    videos: Sequence[Video], plan: Plan, cache: Cache, options: Options
) -> Generator[Extracted, None, None]:
    with ExtractionPool(cache, options.device, options.time_limit_s, len(videos)) as pool:
        yield from pool.extract_all(videos, plan)
