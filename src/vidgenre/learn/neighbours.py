"""Letting like videos inform each other.

Every `vectors` here has a row a video, centred on the collection: of length 1, or 0 for a video
with no embedding. The benchmark `library series` measures what the constants do.
"""

from __future__ import annotations

import numpy as np

from vidgenre.learn import likelihood
from vidgenre.learn.svm import Matrix

# From this cosine on, a neighbour is a copy of the video, which must not confirm its own guess.
SAME_VIDEO = 0.995
# Fewer videos tell less about a collection than the descriptions do.
LEAST_VIDEOS = 20
# These bound the work on a large collection.
_CANDIDATES, _SAMPLE, _ROWS_AT_ONCE = 2000, 1000, 256

# Two episodes are not alike at all up to the first cosine, and fully from the second.
_UNLIKE, _ALIKE = 0.1, 0.4
# At most these shares of a video's logits come from its series, and from its nearest videos.
_SERIES_SHARE, _NEAREST_SHARE, _NEAREST = 0.5, 0.4, 10
# How much of a genre's mean logit is taken off, and how much of its log frequency is added.
_BIAS_SHARE, _FREQUENCY_SHARE = 0.5, 0.2
# The most that labels add to a genre's logit, and an unlabelled episode's weight against them.
_LABEL_LOGITS, _UNLABELLED_WEIGHT = 5.0, 2.0
# Added to the neighbours' total weight, so that a few far ones move a video only a little.
_EMPTY_WEIGHT = 0.5


def informed(
    probabilities: np.ndarray,
    vectors: np.ndarray,
    series: np.ndarray,
    heard: np.ndarray,
    multi_label: bool,
    trained: bool = False,
) -> np.ndarray:
    """Return a collection's probabilities, each moved towards those of the videos most like it.

    Args:
        probabilities: the model's own, (videos, genres).
        series: int (videos,), equal for the episodes of one uploader or group; -1 for none.
        heard: the videos that are not blank. The others stay, and inform nobody.
        trained: whether labels have taught the model some of what the collection could.
    """
    rows, result = np.flatnonzero(heard & vectors.any(1)), probabilities.astype(float)
    rows, candidates = _drawn(rows, result[rows], vectors)
    episodes = rows[series[rows] >= 0]
    episodes = episodes[np.argsort(series[episodes], kind="stable")]
    result[episodes] = _by_series(
        result[episodes], vectors[episodes], series[episodes], multi_label
    )
    if len(candidates) >= LEAST_VIDEOS:
        result[rows] = _by_collection(result[rows], vectors[rows], candidates, multi_label, trained)
    return result


def _drawn(
    rows: np.ndarray, chances: np.ndarray, vectors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Shuffle the rows. Also return the new places of the first few that are not copies.

    A video's lot comes from its own answer, so that neither sorting the collection nor adding to
    it draws another sample.
    """
    lots = np.c_[vectors.sum(1)[rows], (chances * np.arange(chances.shape[1])).sum(1) * 1000 % 1]
    order = np.lexsort(lots.T)
    rows, distinct = rows[order], np.diff(lots[order], axis=0, prepend=-1).any(1)
    first = np.flatnonzero(distinct)[:_CANDIDATES]
    some = vectors[rows[first]]
    return rows, first[~np.tril(some @ some.T >= SAME_VIDEO, -1).any(1)]


def _by_series(
    chances: np.ndarray, vectors: np.ndarray, series: np.ndarray, multi_label: bool
) -> np.ndarray:
    """Move each episode towards the like ones of its series. The rows are sorted by series."""
    logits = _logits(chances, multi_label)
    moves = np.zeros_like(logits)
    for start in range(0, len(logits), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        peers = slice(max(start - _ROWS_AT_ONCE, 0), start + 2 * _ROWS_AT_ONCE)
        cosines = vectors[rows] @ vectors[peers].T
        others = (series[rows, None] == series[peers]) & (cosines < SAME_VIDEO)
        weights = _likeness(cosines).clip(max=1) * others
        total = weights.sum(1, keepdims=True)
        # An uploader who mixes genres makes unlike videos, and then tells little.
        alike = total / others.sum(1, keepdims=True).clip(1)
        share = _SERIES_SHARE * total.clip(max=1) * alike**0.75
        moves[rows] = share * (weights @ logits[peers] / total.clip(1e-9) - logits[rows])
    return _moved(chances, moves, multi_label)


def _by_collection(
    chances: np.ndarray, vectors: np.ndarray, among: np.ndarray, multi_label: bool, trained: bool
) -> np.ndarray:
    """Let the nearest videos, and the collection as a whole, reorder each video's genres."""
    logits = _logits(chances, multi_label)
    near, cosines = nearest(vectors, vectors[among], _NEAREST)
    total = np.square(cosines).sum(1, keepdims=True)
    moves = np.einsum("nk,nkg->ng", cosines**2, logits[among][near]) - total * logits
    moves *= _NEAREST_SHARE * (0.5 if trained else 1) / (total + _EMPTY_WEIGHT)
    if not trained:
        moves += _genre_offsets(logits[among], _moved(chances[among], moves[among], multi_label))
    moved = _moved(chances, moves, multi_label)
    # Neighbours share a video's mistakes, so their agreement makes it no more often right. Its
    # own probabilities are handed out in the new order, unless it has a new and less sure genre.
    reordered = np.take_along_axis(np.sort(chances), moved.argsort().argsort(), axis=1)
    changed = (moved.argmax(1) != chances.argmax(1)) & (moved.max(1) < chances.max(1))
    return np.where(changed[:, None], moved, reordered)


def _genre_offsets(logits: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    """Return logits against the genres whose words fit any video, and for those that often win."""
    shares = (guesses**2 / np.square(guesses).sum(1, keepdims=True)).mean(0)
    # Where one genre fills the collection, its high mean is the truth and not a bias.
    variety = max(1 - 2 * np.square(shares).sum(), 0)
    frequency = np.log(shares + 0.3 / len(shares))
    offsets: np.ndarray = _FREQUENCY_SHARE * frequency - _BIAS_SHARE * variety * logits.mean(0)
    offsets -= offsets.mean()
    return offsets


def pulled(
    probabilities: np.ndarray, vectors: np.ndarray, labels: np.ndarray, multi_label: bool
) -> np.ndarray:
    """Return one series' probabilities, each moved towards the labels of the episodes like it.

    Args:
        labels: bool (videos, genres); all false for a video with no label.
    """
    known = labels.sum(1) > 0
    if not known.any():
        return probabilities
    (labelled, each_labelled), (unlabelled, each_other) = _thinned(known), _thinned(~known)
    peers = np.r_[labelled, unlabelled]
    counts = np.where(known[peers], each_labelled, each_other)
    votes = labels[labelled] - (0.5 if multi_label else 0)
    moves = np.zeros(labels.shape)
    for start in range(0, len(moves), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(moves)))
        likeness = _likeness(vectors[rows] @ vectors[peers].T) * (rows[:, None] != peers)
        mixed = 1 - likeness.clip(max=1) @ counts / max(counts.sum() - 1, 1)
        weights, rest = np.hsplit(likeness * likeness * likeness, [len(labelled)])
        # In a series that mixes genres, people may have labelled only one of them. There the
        # like episodes with no label hold a video back, so that only its closest labels count.
        held = _UNLABELLED_WEIGHT * mixed**3 * rest.sum(1) * each_other / each_labelled
        total = weights.sum(1) + _EMPTY_WEIGHT
        reach = (total / (total + held)) ** 2
        moves[rows] = weights @ votes * (reach / total)[:, None]
    return _moved(probabilities, _LABEL_LOGITS * moves, multi_label)


def nearest(
    vectors: Matrix, among: Matrix, count: int, same: float = SAME_VIDEO
) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of each vector's neighbours and their cosines, in no order.

    A cosine that is negative, or at least `same`, is given as 0.
    """
    rows, cosines = [], []
    for start in range(0, vectors.shape[0], _ROWS_AT_ONCE):
        found = vectors[start : start + _ROWS_AT_ONCE] @ among.T
        found = found if isinstance(found, np.ndarray) else found.toarray()
        far = np.where(found < same, -found.clip(0), 0)
        rows.append(np.argpartition(far, min(count, far.shape[1] - 1))[:, :count].copy())
        cosines.append(-np.take_along_axis(far, rows[-1], axis=1))
    return np.concatenate(rows), np.concatenate(cosines)


def reduced(embeddings: np.ndarray, directions: int = 48) -> np.ndarray:
    """Return one source's embeddings, centred, along their leading directions, at length 1."""
    centre = embeddings.mean(0)
    sample = embeddings[:: -(-len(embeddings) // _SAMPLE)] - centre
    values, vectors = np.linalg.eigh(sample @ sample.T)
    axes = (vectors / np.sqrt(values.clip(1e-4)))[:, values > 1e-4][:, -directions:].T @ sample
    short: np.ndarray = embeddings @ axes.T - centre @ axes.T
    short /= np.linalg.norm(short, axis=1, keepdims=True).clip(1e-12)
    return short


def _thinned(mask: np.ndarray) -> tuple[np.ndarray, float]:
    """Return a bounded number of a mask's rows, and how many each stands for."""
    rows = np.flatnonzero(mask)
    some = rows[:: 1 + len(rows) // _SAMPLE]
    return some, len(rows) / max(len(some), 1)


def _likeness(cosines: np.ndarray) -> np.ndarray:
    return (cosines - _UNLIKE).clip(0) / (_ALIKE - _UNLIKE)


def _moved(chances: np.ndarray, moves: np.ndarray, multi_label: bool) -> np.ndarray:
    """Add to the logits. A row with nothing to add stays exactly as it is."""
    moved = likelihood.probabilities(_logits(chances, multi_label) + moves, multi_label)
    return np.where(moves.any(1, keepdims=True), moved, chances)


def _logits(probabilities: np.ndarray, multi_label: bool) -> np.ndarray:
    chances = np.clip(probabilities, 1e-9, 1 - 1e-9)
    logits: np.ndarray = np.log(chances / (1 - chances) if multi_label else chances)
    return logits
