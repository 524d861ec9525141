"""Fitting a recipe's codebooks to a collection: once, before extraction, and without labels."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from vidgenre import descriptors
from vidgenre.descriptors import Codebook, DescriptorSampler
from vidgenre.errors import InputError, MediaError
from vidgenre.extraction import Options, extract_all
from vidgenre.features import Features
from vidgenre.media import fingerprint
from vidgenre.networks import Runtime, usable_cores
from vidgenre.papers.extractors.descriptor_sample import DescriptorSample
from vidgenre.papers.extractors.local_words import LocalWords, Plan, device_of
from vidgenre.papers.paper_setup import CodebookSettings
from vidgenre.records import Video
from vidgenre.store.feature_cache import Cache
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

# However large the collection, only this many files are read, and this many frames or segments.
_MOST_FILES, _MOST_PARTS = 400, 800
# Each file offers this many times its share, to make up for those that lack the source.
_SPARE = 3


def sampled_files(videos: Iterable[Video]) -> dict[str, Video]:
    """Draw by hash of content, so that names, order and copies make no difference."""
    files = {}
    for video in videos:
        with suppress(MediaError):  # Extraction reports it.
            if video.path:
                files[fingerprint(video.path)] = Video(video.id, video.path)
    return {content: files[content] for content in sorted(files)[:_MOST_FILES]}


def fit_codebooks(
    wanted: Sequence[LocalWords],
    files: dict[str, Video],
    settings: CodebookSettings,
    options: Options,
) -> dict[LocalWords, Codebook]:
    """Return a codebook for each of the wanted channels that the files can feed.

    Codebooks are cached under the content of the sampled files. So every command and recipe
    gets the same ones for one collection, and with them the same cached features.
    """
    if not files:
        return {}
    cache = Cache.of_videos(options.cache)
    keys = {words: _key(words, files, settings) for words in wanted}
    entries = {words: own for words, key in keys.items() if (own := cache.get(key)) is not None}
    if missing := [words for words in wanted if words not in entries]:
        log.info("Fitting codebooks to %d of the files; this happens once.", len(files))
        samplers = _samplers(missing, list(files.values()), settings.sample, options)
        device = device_of(Runtime(options.device, usable_cores()))
        for done, words in enumerate(missing):
            options.advance("Fitting codebooks", done, len(missing))
            entries[words] = _fit(words.channel, samplers.pop(words.channel), settings, device)
            cache.put(keys[words], entries[words])
        options.advance("Fitting codebooks", len(missing), len(missing))
    return {words: Codebook.from_arrays(own.arrays) for words, own in entries.items() if own.arrays}


def _key(words: LocalWords, files: dict[str, Video], settings: CodebookSettings) -> str:
    made_from = (words.version, words.channel, _thinned(words.plan, len(files)))
    return digest("codebook", repr((*made_from, settings.words, settings.sample)), *files)


def _thinned(plan: Plan, files: int) -> Plan:
    return replace(plan, count=min(plan.count, _MOST_PARTS // files))


def _samplers(
    missing: Sequence[LocalWords], files: Sequence[Video], size: int, options: Options
) -> dict[str, DescriptorSampler]:
    extractors = [
        DescriptorSample(
            _thinned(plan, len(files)),
            tuple(words.channel for words in missing if words.plan == plan),
            -(-_SPARE * size // len(files)),
        )
        for plan in dict.fromkeys(words.plan for words in missing)
    ]
    samplers, errors = {words.channel: DescriptorSampler(size) for words in missing}, []
    # A cluster returns only what is cached, and a sample is not.
    for one in extract_all(files, extractors, replace(options, workers=None, scheduler=None)):
        if one.status == "failed":
            errors.append(one.error)
        for features in one.features.values():
            for channel, rows in features.arrays.items():
                samplers[channel].add(rows)
    if len(errors) == len(files):
        raise InputError(f"No file can be read for the codebooks. The first: {errors[0]}")
    return samplers


def _fit(
    channel: str, sampler: DescriptorSampler, settings: CodebookSettings, device: str
) -> Features:
    """Return a codebook as a cache entry, which is empty if there was no descriptor at all."""
    if not len(sample := sampler.sample()):
        return Features()
    dimensions = descriptors.pca_dimensions(channel)
    codebook = descriptors.fit_codebook(
        sample, settings.words, dimensions=dimensions, name=channel, device=device
    )
    return Features(codebook.to_arrays())
