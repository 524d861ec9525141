"""Write the shipped embeddings of the built-in genres' and concepts' phrases.

    python scripts/embed_phrases.py [--afresh]

Run it after changing a built-in phrase or network. The vectors come from the networks alone, in
float32. Those that are shipped already are kept, unless `--afresh` is given.
"""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import torch
from safetensors.numpy import save

from vidgenre import Genre, get_model
from vidgenre.inputs import builtin_lists
from vidgenre.model.channels import phrases
from vidgenre.model.channels.description import Description
from vidgenre.model.known_genres import builtin_genres
from vidgenre.model.spec import EFFORTS
from vidgenre.networks import Checkpoint, Runtime
from vidgenre.networks.encoders import Role, implementation
from vidgenre.networks.precision import Precision
from vidgenre.store.feature_cache import Cache


def built_in_phrases() -> dict[tuple[Role, Checkpoint], list[str]]:
    """Prepare every built-in list at every effort, noting what each encoder is asked for."""
    asked: dict[tuple[Role, Checkpoint], list[str]] = {}
    random = np.random.default_rng(0)

    def listener(role: Role, model: Checkpoint) -> SimpleNamespace:
        def embed(texts: Sequence[str]) -> np.ndarray:
            asked.setdefault((role, model), []).extend(texts)
            return random.normal(size=(len(texts), 8))

        return SimpleNamespace(embed=embed)

    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.object(Cache, "of_phrases", lambda: Cache(Path(empty))),
        mock.patch.object(phrases, "shipped_vectors", lambda _: {}),
        mock.patch.object(Runtime, "captions", lambda _, model: listener("captions", model)),
        mock.patch.object(Runtime, "sentences", lambda _, model: listener("sentences", model)),
    ):
        for effort in EFFORTS:
            for genres in (*builtin_lists(), list(builtin_genres().values())):
                setup = get_model(effort=effort, genres=genres, cache=empty).recipe.setup
            # With these, a user's names are matched to the built-in genres.
            names = [Genre(genre.name) for genre in builtin_genres().values()]
            Description(source="metadata").vectors(names, setup, Runtime(cache=empty))
    return asked


def main() -> None:
    arrays = {}
    for (role, model), texts in built_in_phrases().items():
        wanted = {phrases.short_hash(text): text for text in sorted(texts)}
        vectors = {} if "--afresh" in sys.argv else phrases.shipped_vectors(model)
        if new := [number for number in wanted if number not in vectors]:
            encoder = implementation(role, model)(model, Precision("cpu", torch.float32))
            vectors |= zip(new, encoder.embed([wanted[number] for number in new]), strict=True)
        name = f"{model.name}@{model.revision}"
        arrays[f"{name} hashes"] = np.array(list(wanted), np.int64)
        arrays[f"{name} vectors"] = np.array([vectors[number] for number in wanted], np.float16)
        print(f"{model.name}: {len(wanted)} phrases, {len(new)} of them new")
    phrases.SHIPPED.write_bytes(save(arrays))


if __name__ == "__main__":
    main()
