"""Tell the genre of a video from its pictures, sound, speech and uploader's text.

>>> import vidgenre
>>> for video in vidgenre.tag("videos/"):
...     print(video.id, video.genres, video.decision)
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from vidgenre.errors import InputError, MediaError, ModelError, SetupError, VidgenreError
from vidgenre.records import Example, Genre, Video
from vidgenre.results import Evidence, Prediction, Reason, Results, Segment, Timeline

if TYPE_CHECKING:
    from vidgenre.advice import Advice, suggest
    from vidgenre.api.along_time import iter_timelines, timeline
    from vidgenre.api.arguments import find_examples, find_videos
    from vidgenre.api.downloading import download
    from vidgenre.api.embedding import Embeddings, embed
    from vidgenre.api.evaluating import evaluate
    from vidgenre.api.listing_genres import list_genres
    from vidgenre.api.tagging import extract, get_model, iter_tags, tag
    from vidgenre.api.training import Training, train
    from vidgenre.evaluation.comparison import Comparison
    from vidgenre.evaluation.runs import score_run
    from vidgenre.evaluation.summary import Evaluation
    from vidgenre.extraction import Options
    from vidgenre.library import Library
    from vidgenre.model import Model, load
    from vidgenre.model.spec import Spec
    from vidgenre.papers.detectors.detector_training import train_detectors

# These load on first use, so that `vidgenre --help` does not wait for NumPy.
_HOMES = {
    "Advice": "advice",
    "Comparison": "evaluation.comparison",
    "Embeddings": "api.embedding",
    "Evaluation": "evaluation.summary",
    "Library": "library",
    "Model": "model",
    "Options": "extraction",
    "Spec": "model.spec",
    "Training": "api.training",
    "download": "api.downloading",
    "embed": "api.embedding",
    "evaluate": "api.evaluating",
    "extract": "api.tagging",
    "find_examples": "api.arguments",
    "find_videos": "api.arguments",
    "get_model": "api.tagging",
    "iter_tags": "api.tagging",
    "iter_timelines": "api.along_time",
    "list_genres": "api.listing_genres",
    "load": "model",
    "score_run": "evaluation.runs",
    "suggest": "advice",
    "tag": "api.tagging",
    "timeline": "api.along_time",
    "train": "api.training",
    "train_detectors": "papers.detectors.detector_training",
}

__all__ = [
    "Advice",
    "Comparison",
    "Embeddings",
    "Evaluation",
    "Evidence",
    "Example",
    "Genre",
    "InputError",
    "Library",
    "MediaError",
    "Model",
    "ModelError",
    "Options",
    "Prediction",
    "Reason",
    "Results",
    "Segment",
    "SetupError",
    "Spec",
    "Timeline",
    "Training",
    "Video",
    "VidgenreError",
    "download",
    "embed",
    "evaluate",
    "extract",
    "find_examples",
    "find_videos",
    "get_model",
    "iter_tags",
    "iter_timelines",
    "list_genres",
    "load",
    "score_run",
    "suggest",
    "tag",
    "timeline",
    "train",
    "train_detectors",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
