"""Each video's embeddings, for the user's own classifier."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Unpack

import numpy as np

from vidgenre import notebook
from vidgenre.api.arguments import Inputs, Keywords, find_videos, split_keywords
from vidgenre.errors import InputError
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.model.channels.channel import mean_embeddings
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.channels.setup import Setup
from vidgenre.model.prediction import unjudged
from vidgenre.model.spec import Spec
from vidgenre.records import SAMPLE_RATE_HZ, SOURCES
from vidgenre.results import Prediction, Results


class Embeddings(dict[str, np.ndarray]):
    """Maps each source to an array with a row for each video, which is NaN if it lacks the source.

    Attributes:
        ids: each row's video.
        records: each row's `status` and `error`, as `tag` gives them.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], records: Sequence[Prediction]) -> None:
        super().__init__(arrays)
        self.ids, self.records = [one.id for one in records], Results(records)

    def _repr_html_(self) -> str:
        rows = [
            (source, f"{(~np.isnan(own[:, 0])).sum():,} of {len(own):,}", str(own.shape[1]))
            for source, own in self.items()
        ]
        return notebook.table(("source", "videos that have it", "width"), rows, len(rows))


def embed(inputs: Inputs, **keywords: Unpack[Keywords]) -> Embeddings:
    """Return a mapping from `frames`, `sound`, `speech` and `metadata` to a row for each video.

    The rows are in input order. Each has length 1, and is the mean over the video's frames,
    stretches of sound or passages. It is NaN if the video lacks that source or cannot be read.
    Unlike `tag`, this listens to every video, so it takes longer. Rows can be compared only with
    others of the same source and recipe. Standardise the columns of `sound` before you learn from
    them, since a few are far larger than the rest.

    Args:
        inputs: as for `tag`.
        keywords: the fields of `Spec` and of `Options`. `use` chooses the sources, and `effort`,
            `recipe` or `model` the networks and how much of each video they see.
    """
    spec, options = split_keywords(keywords)
    videos = find_videos(inputs, spec.columns)
    setup, extractors = _extractors(spec, options)
    arrays: dict[str, np.ndarray] = {}
    records = []

    def blank(width: int) -> np.ndarray:
        return np.full((len(videos), width), np.nan, np.float32)

    # A plain list of extractors has no first look, which could skip some of them.
    for row, one in enumerate(extract_all(videos, list(extractors.values()), options)):
        records.append(unjudged(one))
        for source, extractor in extractors.items():
            if found := one.features.get(extractor):
                [vector] = mean_embeddings([found])
                if source not in arrays:
                    arrays[source] = blank(len(vector))
                arrays[source][row] = vector
    for source in extractors.keys() - arrays.keys():
        arrays[source] = blank(_width(source, setup, options))
    return Embeddings({source: arrays[source] for source in extractors}, records)


def _extractors(spec: Spec, options: Options) -> tuple[Setup, dict[str, Extractor]]:
    model = None if spec.model is None else spec.resolve(options)
    recipe = model.recipe if model else spec.chosen_recipe()
    setup, muted = recipe.setup, model.muted if model and spec.use else ()
    channels = [channel for name, channel in recipe.channels.items() if name not in muted]
    chosen = {channel.source for channel in channels} if spec.use else SOURCES
    extractors: dict[str, Extractor] = {s: setup.embedding(s) for s in SOURCES if s in chosen}
    if not any(channel.extractor(setup) in extractors.values() for channel in channels):
        raise InputError(
            f"The chosen channels of the recipe {recipe.name} use no network's embeddings. "
            "Leave out --recipe, --model and --use, or name sources with --use."
        )
    return setup, extractors


def _width(source: str, setup: Setup, options: Options) -> int:
    """Return the width of a source that no video has, so that the arrays of two calls match."""
    if source != "sound":
        return embed_phrases(["video"], source, setup.networks, options.runtime()).shape[1]
    silence = np.zeros(SAMPLE_RATE_HZ, np.float32)
    return options.runtime().sounds(setup.networks.sounds).hear(silence).layer_means.size
