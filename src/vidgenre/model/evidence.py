"""Why a video got its genre, from the model's own arithmetic.

Sources, words and concepts are terms of the score. Moments and quotes are measured: the video is
scored again without each.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from typing import TypeVar

import numpy as np

from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.learn.fusion import present
from vidgenre.model.model import Judgement, Model, VideoFeatures
from vidgenre.records import SOURCES
from vidgenre.results import Evidence, Moment, Quote, Term

Piece = TypeVar("Piece", Moment, Quote, Term)

_MOMENTS, _QUOTES, _WORDS, _CONCEPTS = 3, 3, 6, 5
# Scoring again without each part is quadratic in the parts, so a long run is sampled.
_MOST_PARTS = 16


def explain(model: Model, video: VideoFeatures, judged: Judgement) -> Evidence:
    """Explain each genre that a judgement of this one video gave, the surest first."""
    chances, explained = judged.probabilities[0], []
    for column in model.rule.ranked(chances, judged.given[0]):
        # A branch is given for what its likeliest member shows.
        alone = np.arange(len(chances))[None] == column
        branch = model.rule.hierarchy.with_descendants(alone)[0]
        top = int((chances * branch).argmax())
        part, its_judgement, its_column = model.deciding_part(judged, top)
        found = _explain_genre(part, video, its_judgement, its_column)
        explained.append(replace(found, genre=model.genres[top].name))
    return replace(explained[0], others=tuple(explained[1:]))


def _explain_genre(model: Model, video: VideoFeatures, judged: Judgement, top: int) -> Evidence:
    genres = len(model.genres)
    # The judgement may have passed over a source, such as a blank picture.
    heard = [name for name, scores in judged.scores.items() if present(scores)[0]]
    # Under a softmax only a genre's lead over the others matters.
    contrast = (np.arange(genres) == top) - (0.0 if model.independent else 1 / genres)
    score = float(judged.terms.logits()[0] @ contrast)
    sources = {source: 0.0 for source in SOURCES if np.any(judged.having.get(source))}
    named: dict[str, list[Term]] = {"words": [], "concepts": []}
    for name in heard:
        channel = model.recipe.channels[name]
        if features := model.features(name, video):
            sources[channel.source] += float(judged.terms.channels[name][0] @ contrast)
            if channel.names:
                slopes = _slopes(model, judged, name, contrast)
                found = channel.terms(features, model.channels[name], slopes)
                named[channel.names] += [Term(channel.source, *term) for term in found.items()]

    parts = list(_parts(model, video, judged, contrast, score))
    return Evidence(
        genre=model.genres[top].name,
        score=score,
        prior=float(judged.terms.bias[0] @ contrast),
        sources=sources,
        moments=_strongest([part for part in parts if isinstance(part, Moment)], _MOMENTS),
        quotes=_strongest([part for part in parts if isinstance(part, Quote)], _QUOTES),
        words=_strongest(named["words"], _WORDS),
        concepts=_strongest(named["concepts"], _CONCEPTS),
    )


def _slopes(model: Model, judged: Judgement, name: str, contrast: np.ndarray) -> np.ndarray:
    """Return what a unit of each of a channel's scores adds to the explained score."""
    genres = len(contrast)
    probes = {n: np.repeat(scores, genres + 1, axis=0) for n, scores in judged.scores.items()}
    probes[name] = np.eye(genres + 1, genres)
    fused = model.recipe.fusion.terms(probes, model.recipe.members, model.fusion)
    reached = fused.channels[name] * judged.terms.scale @ contrast
    slopes: np.ndarray = reached[:-1] - reached[-1]
    return slopes


def _parts(
    model: Model, video: VideoFeatures, judged: Judgement, contrast: np.ndarray, score: float
) -> Iterator[Moment | Quote]:
    readers: dict[Extractor, list[str]] = {}
    for name, extractor in model.recipe.extractors.items():
        features = model.features(name, video)
        if features and features.arrays and present(judged.scores[name])[0]:
            readers.setdefault(extractor, []).append(name)

    for extractor, names in readers.items():
        features, source = video[extractor], model.recipe.channels[names[0]].source
        if not features.times_s:
            continue
        tried = range(0, len(features), -(-len(features) // _MOST_PARTS))
        lesser = [{extractor: features.without(part)} for part in tried]
        scores = {name: np.repeat(own, len(tried), axis=0) for name, own in judged.scores.items()}
        scores |= {name: model.channel_scores(name, lesser) for name in names}
        effects = score - model.terms(scores).logits() @ contrast
        for part, effect in zip(tried, effects.tolist(), strict=True):
            if features.texts:
                yield Quote(source, features.texts[part], features.times_s[part], effect)
            else:
                index = features.arrays["indices"][part] if "indices" in features.arrays else part
                yield Moment(source, int(index), features.times_s[part], effect)


def _merged(pieces: list[Piece]) -> list[Piece]:
    """Add up the effects of a frame, word or concept that several channels read."""
    effects: dict[Piece, float] = defaultdict(float)
    for piece in pieces:
        effects[replace(piece, effect=0.0)] += piece.effect
    return [replace(piece, effect=effect) for piece, effect in effects.items()]


def _strongest(pieces: list[Piece], most: int) -> tuple[Piece, ...]:
    helping = (piece for piece in _merged(pieces) if piece.effect > 0)
    return tuple(sorted(helping, key=attrgetter("effect"), reverse=True)[:most])
