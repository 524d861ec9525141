"""Turning a sentence that is searched for into a vector for each source."""

from __future__ import annotations

import threading

import numpy as np

from vidgenre.library.index import Index
from vidgenre.model import Model
from vidgenre.model.channels.channel import unit
from vidgenre.model.channels.concept_histograms import named_concepts
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.networks import Runtime
from vidgenre.networks.encoders import TextEncoder

# Taking part of the average text from a query keeps what matches anything from the top.
_AVERAGE_SHARE = 0.5


class QueryEncoder:
    """Embeds queries, and keeps the networks for the next. Queries are never cached on disk."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._captions: tuple[object, TextEncoder, np.ndarray] | None = None

    def embed(
        self, text: str, index: Index, model: Model, runtime: Runtime
    ) -> dict[str, np.ndarray]:
        """Return the query's vector for each source of the index."""
        networks, vectors = model.recipe.setup.networks, {}
        if "frames" in index.matrices:
            with self._turn:
                if not self._captions or self._captions[0] != networks.images:
                    average = concept_captions(model, runtime)[1].mean(0)
                    self._captions = networks.images, runtime.captions(networks.images), average
                _, encoder, average = self._captions
            runtime.activate()
            vectors["frames"] = unit(encoder.embed([text])[0] - _AVERAGE_SHARE * average)
        if written := index.matrices.keys() - {"frames"}:
            [own] = runtime.sentences(networks.sentences).embed([text])
            vectors |= {s: unit(own - _AVERAGE_SHARE * index.matrices[s].centre) for s in written}
        return vectors


def concept_captions(model: Model, runtime: Runtime) -> tuple[list[str], np.ndarray]:
    """Return the named concepts, and their captions' embeddings."""
    setup = model.recipe.setup
    names = named_concepts(setup, runtime)["names"].tobytes().decode().split("\n")
    return names, embed_phrases(names, "frames", setup.networks, runtime)
