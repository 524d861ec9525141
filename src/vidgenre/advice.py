"""Which videos to label next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from vidgenre.channels.base import mean_embeddings, unit
from vidgenre.learn.selection import covering, margins
from vidgenre.model import Model
from vidgenre.model.model import Found

# Each source is reduced to its leading directions, as found in at most so many videos.
_DIRECTIONS, _SAMPLE = 64, 1000
_CHUNK = 1000


def worth_labelling(
    model: Model, unlabelled: Sequence[Found], labelled: Sequence[Found], count: int
) -> list[int]:
    """Return the indices of the `count` unlabelled videos that would teach most, best first.

    Videos with nothing to judge by teach nothing, and come last.
    """
    if not unlabelled:
        return []
    vectors, chances = survey(model, [*unlabelled, *labelled])
    own = len(unlabelled)
    doubt = 1 - margins(chances[:own], model.multi_label)
    return covering(vectors[:own], vectors[own:], doubt, count)


def survey(model: Model, videos: Sequence[Found]) -> tuple[np.ndarray, np.ndarray]:
    """Return a vector of length 1 for each video (0 if it is blank), and its probabilities."""
    chances, blank = [], []
    for start in range(0, len(videos), _CHUNK):
        judged = model.judge(videos[start : start + _CHUNK])
        chances.append(judged.probabilities)
        blank.append(judged.blank)
    probabilities = np.concatenate(chances)
    # A recipe with no embeddings still places its videos, by the genres that they resemble.
    blocks = list(_sources(model, videos)) or [unit(np.sqrt(probabilities))]
    vectors = unit(np.hstack(blocks).astype(np.float32))
    vectors[np.concatenate(blank)] = 0
    return vectors, probabilities


def _sources(model: Model, videos: Sequence[Found]) -> Iterator[np.ndarray]:
    """Yield each source's centred embeddings, reduced; zeros where a video lacks the source."""
    for extractor in model.extractors:
        own = {r: f for r, video in enumerate(videos) if (f := video.get(extractor))}
        features = list(own.values())
        if len(own) < 2 or "embeddings" not in features[0].arrays:
            continue
        sample = mean_embeddings(features[:: -(-len(features) // _SAMPLE)])
        centre = sample.mean(0)
        sample -= centre
        axes = unit(np.linalg.eigh(sample @ sample.T)[1][:, -_DIRECTIONS:].T @ sample)
        block = np.zeros((len(videos), len(axes)), np.float32)
        block[list(own)] = np.concatenate(
            [
                unit((mean_embeddings(features[start : start + _CHUNK]) - centre) @ axes.T)
                for start in range(0, len(features), _CHUNK)
            ]
        )
        yield block
