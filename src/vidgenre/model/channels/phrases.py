"""Embeddings of genre descriptions and concept names: shipped, cached, or else computed."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import safetensors

from vidgenre.errors import SetupError
from vidgenre.features import Features
from vidgenre.model.channels.setup import Networks
from vidgenre.networks import Checkpoint, Runtime
from vidgenre.store.feature_cache import Cache
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

# The built-in phrases by the built-in networks, as scripts/embed_phrases.py writes them.
SHIPPED = Path(__file__).with_name("phrases.safetensors")
_BATCH = 32


def embed_phrases(
    phrases: Sequence[str], source: str, networks: Networks, runtime: Runtime
) -> np.ndarray:
    """Return float32 unit vectors (phrases, width) in the space of a source's embeddings."""
    model = networks.images if source == "frames" else networks.sentences
    # Genres' phrases differ little from each other, so rounding would cost them most.
    model = replace(model, approximate=False)
    shipped, found = shipped_vectors(model), {}
    caches = [Cache.of_phrases(), Cache.of_videos(runtime.cache)]
    for phrase in dict.fromkeys(phrases):
        if (vector := shipped.get(short_hash(phrase))) is not None:
            found[phrase] = vector
            continue
        key = _key(model, phrase, runtime)
        if entry := next(filter(None, (one.get(key) for one in caches)), None):
            found[phrase] = entry.arrays["embeddings"][0]

    if missing := [phrase for phrase in dict.fromkeys(phrases) if phrase not in found]:
        encoder = runtime.captions(model) if source == "frames" else runtime.sentences(model)
        log.info("Embedding %d new phrases with %s; this happens once.", len(missing), model.name)
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            for phrase, vector in zip(batch, encoder.embed(batch), strict=True):
                found[phrase] = vector
                _keep(caches, _key(model, phrase, runtime), vector)
            if runtime.progress and len(missing) > _BATCH:
                runtime.progress("Embedding phrases", start + len(batch), len(missing))
    return np.array([found[phrase] for phrase in phrases], np.float32)


@cache
def shipped_vectors(model: Checkpoint) -> dict[int, np.ndarray]:
    """Return the shipped float16 embeddings by a model, by the `short_hash` of each phrase."""
    name = f"{model.name}@{model.revision}"
    with safetensors.safe_open(SHIPPED, "numpy") as arrays:
        if f"{name} hashes" not in arrays.keys():  # noqa: SIM118 (it is no dictionary)
            return {}
        hashes, vectors = (arrays.get_tensor(f"{name} {part}") for part in ("hashes", "vectors"))
    return dict(zip(hashes.tolist(), vectors, strict=True))


def short_hash(phrase: str) -> int:
    return int(digest(phrase)[:15], 16)


def _key(model: Checkpoint, phrase: str, runtime: Runtime) -> str:
    return digest(digest(model.name, model.revision, phrase), runtime.number_format)


def _keep(caches: list[Cache], key: str, vector: np.ndarray) -> None:
    """Write to the first cache that can be written. With none, the next start is only slower."""
    for one in caches:
        try:
            return one.put(key, Features({"embeddings": vector[None]}))
        except SetupError:
            log.debug("The cache %s cannot keep phrases.", one.root, exc_info=True)
