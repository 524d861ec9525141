"""The script that a user would write instead, scored over a manifest's own folds.

It joins the mean SigLIP 2 embedding of 8 frames to sublinear TF-IDF of the metadata and of the
transcript, and gives them to a logistic regression. It borrows vidgenre's readers and its
SigLIP 2, which the tests hold equal to transformers', and nothing of its method.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

from vidgenre import Video
from vidgenre.inputs import read_examples, read_metadata, read_transcript
from vidgenre.media import decode
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Runtime, usable_cores
from vidgenre.records import FramePlan


def pictures(videos: Sequence[Video]) -> np.ndarray:
    means = np.zeros((len(videos), 768), np.float32)
    model = read_recipe("default").setup.networks.images
    for mean, video in zip(means, videos, strict=True):
        if video.path:
            frames = decode(video.path, FramePlan(8, 224, square=True), None).frames
            mean[:] = Runtime(threads=usable_cores()).images(model).embed(frames).mean(0)
    return means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-9)


def metadata(video: Video) -> str:
    text = read_metadata(video.metadata[0]) if video.metadata else video
    return " ".join([text.title, text.description, *text.tags]).strip()


def transcript(video: Video) -> str:
    return (
        " ".join(cue.text for cue in read_transcript(video.transcript)) if video.transcript else ""
    )


def score_baseline(manifest: Path, kept_embeddings: Path) -> tuple[float, float]:
    """Return the pooled MAP and the accuracy."""
    examples = read_examples(manifest)
    videos = [example.video for example in examples]
    genres = np.array([example.genres[0] for example in examples])
    names, folds = np.unique(genres), np.array([example.fold for example in examples])
    if not kept_embeddings.exists():
        np.save(kept_embeddings, pictures(videos))
    embeddings = sparse.csr_array(np.load(kept_embeddings))
    texts = [np.array(list(map(read, videos)), object) for read in (metadata, transcript)]

    scores = np.zeros((len(videos), len(names)))
    for fold in np.unique(folds):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        words = [
            TfidfVectorizer(sublinear_tf=True).fit(text[train]).transform(text)
            for text in texts
            if any(text)
        ]
        x = sparse.hstack([embeddings, *words], format="csr")
        model = LogisticRegression(C=10, max_iter=1000).fit(x[train], genres[train])
        scores[np.ix_(test, np.searchsorted(names, model.classes_))] = model.predict_proba(x[test])
    labels = genres[:, None] == names
    return average_precision_score(labels, scores), np.mean(names[scores.argmax(1)] == genres)
