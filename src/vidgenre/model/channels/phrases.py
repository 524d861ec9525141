"""Embeddings of genre descriptions and concept names, kept in the user's cache."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from vidgenre.errors import SetupError
from vidgenre.features import Features
from vidgenre.model.channels.setup import Networks
from vidgenre.networks import Runtime
from vidgenre.store.feature_cache import Cache
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

_BATCH = 32


def embed_phrases(
    phrases: Sequence[str], source: str, networks: Networks, runtime: Runtime
) -> np.ndarray:
    """Return unit vectors (phrases, width) in the space of a source's embeddings."""
    model = networks.images if source == "frames" else networks.sentences
    cache = Cache.of_phrases()

    def key(phrase: str) -> str:
        return digest(digest(model.name, model.revision, phrase), runtime.number_format)

    found = {phrase: entry for phrase in set(phrases) if (entry := cache.get(key(phrase)))}
    if missing := [phrase for phrase in dict.fromkeys(phrases) if phrase not in found]:
        log.info("Embedding %d new phrases with %s; this happens once.", len(missing), model.name)
        encoder = runtime.captions(model) if source == "frames" else runtime.sentences(model)
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            for phrase, vector in zip(batch, encoder.embed(batch), strict=True):
                found[phrase] = Features({"embeddings": vector[None]})
                with suppress(SetupError):  # A read-only home only makes the next start slower.
                    cache.put(key(phrase), found[phrase])
            if runtime.progress:
                runtime.progress("Embedding phrases", start + len(batch), len(missing))
    return np.concatenate([found[phrase].arrays["embeddings"] for phrase in phrases])
