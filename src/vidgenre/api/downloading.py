"""Fetching the networks ahead of their first use."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from typing import Unpack

from vidgenre.api.arguments import Keywords, split_keywords
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.model.spec import SpecValues
from vidgenre.networks import Checkpoint
from vidgenre.networks.encoders import all_files

log = logging.getLogger(__name__)


def download(**keywords: Unpack[SpecValues]) -> dict[str, int]:
    """Fetch every network that a model, effort or recipe may use, so that it works offline.

    Returns:
        Each network's size on disk in bytes, by its name.
    """
    spec, options = split_keywords(Keywords(**keywords))
    extractors = spec.extractors(options)
    files = {model: all_files(model) for model in dict.fromkeys(_checkpoints(extractors))}
    missing = [size for model, names in files.items() if (size := model.missing_bytes(names))]
    if missing[1:]:
        log.info("There are %s MB to download in all.", f"{sum(missing) / 1e6:,.0f}")
    for model, names in files.items():
        model.fetch(names)
    return {
        model.name: sum(model.file(name).stat().st_size for name in names)
        for model, names in files.items()
    }


def _checkpoints(settings: Iterable[object]) -> Iterator[Checkpoint]:
    """Find the networks that extractors name, themselves or in the extractors that they hold."""
    for one in settings:
        if isinstance(one, Checkpoint):
            yield one
        elif isinstance(one, Extractor | tuple):
            yield from _checkpoints(one if isinstance(one, tuple) else vars(one).values())
