"""Groups of like videos that the genre list misses.

Two things show that a group lacks its genre. The model cannot agree on one for it. And it leans to
some general subject further than its scores for the listed genres would explain.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from vidgenre.inputs import read_genres
from vidgenre.library import answers, embeddings, labels, listing, passages
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Group
from vidgenre.library.genres import Vocabulary, key_of
from vidgenre.library.index import Index
from vidgenre.library.models import Models
from vidgenre.library.query_encoder import concept_captions
from vidgenre.library.scorer import GenreMapping
from vidgenre.library.search import searchable
from vidgenre.model import Model
from vidgenre.model.channels.channel import unit
from vidgenre.model.channels.description import Description
from vidgenre.networks import Runtime
from vidgenre.records import Genre

SMALLEST = 5
# Clustering is quadratic, so only so many of the worst-fitting videos take part.
_MOST_VIDEOS = 4000
_SHOWN, _WORDS, _CONCEPTS, _READ = 12, 8, 5, 300
# A group that leans to a subject by this many standard deviations is named after it.
_CLEAR_LEAN = 2.0


@dataclass(frozen=True)
class Cluster:
    """Its videos' rows, the most typical first, and the subject that it clearly leans to."""

    rows: np.ndarray
    subject: int | None


def discover(models: Models, top: int) -> list[Group]:
    scorer, runtime = searchable(models, top), models.options().runtime()
    with models.database.reading() as connection:
        index, vocabulary = models.index(connection, scorer), Vocabulary(connection)
        # While answers are being renewed, most may still be an earlier model's.
        answering = answers.commonest_scorer(connection)
        found = answers.scored(connection, answering)
        has, places = index.places(np.array([row["video"] for row in found], np.int64))
        if len(places) < 2 * SMALLEST:
            return []
        names, chances = (
            GenreMapping(connection, vocabulary, answering).names,
            answers.probabilities(found, "own")[has],
        )
        listed = {term.id for term in vocabulary.live if term.added} | vocabulary.modelled
        taken = {key_of(name) for name in vocabulary.names(listed)}
        subjects = [one for one in read_genres("general") if key_of(one.name) not in taken]
        leans = unexplained(_likeness(index, subjects, scorer.model, runtime)[places], chances)
        given = labels.labelled(connection)
        settled = [n for n, ids in given.items() if listed.intersection(vocabulary.ids(ids))]
        free = ~np.isin(index.numbers[places], settled) & index.vectors[places].any(1)
        places, chances = places[free], chances[free]
        sure = Selection(connection, by="model", decision="accept").numbers("random")
        accepted = np.isin(index.numbers[places], sure)
        describer, groups = _Describer(connection, index, scorer.model, runtime), list[Group]()
        for cluster in clusters(index.vectors[places], leans[free], chances, top, accepted):
            members = index.numbers[places[cluster.rows]].tolist()
            words, concepts = describer.describe(places[cluster.rows])
            subject = None if cluster.subject is None else subjects[cluster.subject]
            group = Group(
                ids=tuple(listing.ids(connection, members)),
                numbers=tuple(members),
                words=words or concepts,
                concepts=concepts,
                genre=_proposal(subject, words, concepts, {one.genre.name for one in groups}),
                nearest=names[np.bincount(chances[cluster.rows].argmax(1)).argmax()],
                records=tuple(listing.records(connection, members[:_SHOWN])),
            )
            groups.append(group)
        return groups


def unexplained(likeness: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Return what a ridge regression on the model's scores leaves of each likeness to a subject."""
    if not likeness.size:
        return np.zeros((len(chances), 1))
    logits = np.log(np.maximum(chances, 1e-9))
    logits -= logits.mean(1, keepdims=True)
    logits -= logits.mean(0)
    products = logits.T @ logits
    products += np.eye(len(products)) * (0.01 * products.diagonal().mean() + 1e-6)
    likeness = likeness - likeness.mean(0)
    rest: np.ndarray = likeness - logits @ np.linalg.solve(products, logits.T @ likeness)
    return rest / max(rest.std(), 1e-6)


def clusters(
    vectors: np.ndarray, leans: np.ndarray, chances: np.ndarray, top: int, accepted: np.ndarray
) -> list[Cluster]:
    """Return the branches of a dendrogram that are large, tight and ill-fitting, none in another.

    Args:
        vectors: (videos, width), of length 1.
        leans: (videos, subjects), from `unexplained`.
        chances: the model's probabilities, (videos, genres).
        accepted: whether each video's answer is accepted.
    """
    from scipy.cluster.hierarchy import linkage

    if len(vectors) < SMALLEST:
        return []
    sureness = chances.max(1)
    kept = np.argsort(-_misfit(leans, chances, sureness.mean()), kind="stable")[:_MOST_VIDEOS]
    leans, chances = leans[kept], chances[kept]
    # Leaning to one subject makes a horse and a parrot alike, though they do not look it.
    leaning = unit(np.maximum(leans, 0) ** 2) * np.clip(leans.max(1, keepdims=True) / 3, 0, 1)
    vectors = unit(np.hstack([vectors[kept], 0.5 * leaning]))
    distances = np.maximum(1 - vectors @ vectors.T, 0)[np.triu(np.ones((len(kept),) * 2, bool), 1)]
    tree = linkage(distances, "average")
    children, sizes = tree[:, :2].astype(int), tree[:, 3]

    def means(values: np.ndarray) -> np.ndarray:
        sums = np.concatenate([values, np.zeros((len(tree), values.shape[1]))])
        for branch, (left, right) in enumerate(children, len(values)):
            sums[branch] = sums[left] + sums[right]
        branches: np.ndarray = sums[len(values) :] / sizes[:, None]
        return branches

    centres, lean = means(vectors), means(leans)
    tightness = np.maximum((np.square(centres).sum(1) * sizes - 1) / (sizes - 1), 0)  # Mean cosine.
    worth = _misfit(lean, means(chances), sureness.mean()) * sizes * tightness**1.5
    # Some branch always fits worse than the average. If most of its answers are accepted and no
    # other subject stands out, it still fits well.
    worth[(means(accepted[kept, None])[:, 0] > 0.5) & (lean.max(1) < _CLEAR_LEAN)] = 0
    found, taken = list[Cluster](), np.zeros(len(kept), bool)
    for branch in np.argsort(-worth, kind="stable"):
        if worth[branch] <= 0 or len(found) == top:
            break
        if sizes[branch] >= SMALLEST and not taken[rows := [*_leaves(children, branch)]].any():
            taken[rows] = True
            typical = np.array(rows)[np.argsort(-vectors[rows] @ centres[branch], kind="stable")]
            subject = int(lean[branch].argmax()) if lean[branch].max() >= _CLEAR_LEAN else None
            found.append(Cluster(kept[typical], subject))
    return found


def _misfit(leans: np.ndarray, chances: np.ndarray, usual_sureness: float) -> np.ndarray:
    misfit: np.ndarray = np.maximum(leans.max(1) - 1, 0) + 2 * (1 - chances.max(1) / usual_sureness)
    return misfit


def _leaves(children: np.ndarray, branch: int) -> Iterator[int]:
    count, pending = len(children) + 1, children[branch].tolist()
    while pending:
        if (node := pending.pop()) < count:
            yield node
        else:
            pending += children[node - count].tolist()


def _likeness(
    index: Index, subjects: Sequence[Genre], model: Model, runtime: Runtime
) -> np.ndarray:
    """Return each video's likeness to each subject, over the sources that it has."""
    total, sources = np.zeros((len(index.numbers), len(subjects))), np.zeros(len(index.numbers))
    for source, matrix in index.matrices.items() if len(subjects) > 1 else ():
        channel = Description(source=source)  # type: ignore[arg-type]
        vectors = channel.prepare(subjects, model.recipe.setup, runtime)["genres"].astype("f4")
        rows = matrix.videos[: matrix.whole]
        total[rows] += matrix.means[: matrix.whole] @ vectors.T - matrix.centre @ vectors.T
        sources[rows] += 1
    return total / np.sqrt(np.maximum(sources, 1))[:, None]


class _Describer:
    """Tells what sets some videos apart from the rest of the library."""

    def __init__(
        self, connection: Connection, index: Index, model: Model, runtime: Runtime
    ) -> None:
        self._connection, self._index = connection, index
        self._frames = index.matrices.get("frames")
        self._concepts = concept_captions(model, runtime) if self._frames else None
        sample = np.arange(len(index.numbers))[:: -(-len(index.numbers) // (3 * _READ))]
        self._usual, self._sampled = self._holders(sample), len(sample)

    def describe(self, places: np.ndarray) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the telling words, and the telling concepts."""
        own, size = self._holders(places[:_READ]), min(len(places), _READ)
        # A word's term in the divergence of the group from the library.
        telling = {
            word: count / size * np.log(lift)
            for word, count in own.items()
            if count >= max(2, size / 10)
            and (lift := count / size * self._sampled / (self._usual[word] + 1)) > 2
        }
        return tuple(sorted(telling, key=lambda w: (-telling[w], w))[:_WORDS]), self._seen(places)

    def _seen(self, places: np.ndarray) -> tuple[str, ...]:
        if not self._frames or not self._concepts:
            return ()
        (names, captions), frames = self._concepts, self._frames
        rows = np.flatnonzero(np.isin(frames.videos[: frames.whole], places))
        if len(rows) < len(places) / 2:
            return ()
        responses = (captions - captions.mean(0)) @ (frames.means[rows].mean(0) - frames.centre)
        return tuple(names[concept] for concept in np.argsort(-responses)[:_CONCEPTS])

    def _holders(self, places: np.ndarray) -> Counter[str]:
        """Count the videos whose embedded passages hold each word."""
        words: dict[int, set[str]] = {}
        for source, matrix in self._index.matrices.items():
            rows = np.flatnonzero(np.isin(matrix.videos[: matrix.whole], places))
            owners = dict(zip(matrix.serials[rows].tolist(), matrix.videos[rows], strict=True))
            found = embeddings.parts(self._connection, [*owners]) if source != "frames" else {}
            for serial, parts in found.items():
                said = passages.WORD.findall(" ".join(parts.texts).casefold())
                words.setdefault(owners[serial], set()).update(said)
        return Counter(w for own in words.values() for w in own if _could_tell(w))


def _could_tell(word: str) -> bool:
    return not word.isdigit() and len(word) >= (3 if word.isascii() else 2)


def _proposal(
    subject: Genre | None, words: Sequence[str], concepts: Sequence[str], taken: set[str]
) -> Genre:
    phrases = [*concepts[:3], *[", ".join(words)] * bool(words)]
    if subject and subject.name not in taken:
        return Genre(subject.name, "; ".join([subject.description.partition(";")[0], *phrases]))
    seen = (concept.removeprefix("a ").removeprefix("an ") for concept in concepts)
    names = (name for name in (*words[:1], *seen, *words[1:]) if name not in taken)
    return Genre(next(names, f"group {len(taken) + 1}"), "; ".join(phrases))
