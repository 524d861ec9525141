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
from vidgenre.results import Evidence, Prediction

if TYPE_CHECKING:
    from vidgenre.advice import Advice, suggest
    from vidgenre.batch import Options
    from vidgenre.detector_training import train_detectors
    from vidgenre.evaluation import evaluate
    from vidgenre.model import Model, load
    from vidgenre.runs import score_run
    from vidgenre.summary import Evaluation
    from vidgenre.tagging import extract, iter_tags, tag
    from vidgenre.training import Training, train

# These load on first use, so that `vidgenre --help` does not wait for NumPy.
_HOMES = {
    "Advice": "advice",
    "Evaluation": "summary",
    "Model": "model",
    "Options": "batch",
    "Training": "training",
    "evaluate": "evaluation",
    "extract": "tagging",
    "iter_tags": "tagging",
    "load": "model",
    "score_run": "runs",
    "suggest": "advice",
    "tag": "tagging",
    "train": "training",
    "train_detectors": "detector_training",
}

__all__ = [
    "Advice",
    "Evaluation",
    "Evidence",
    "Example",
    "Genre",
    "InputError",
    "MediaError",
    "Model",
    "ModelError",
    "Options",
    "Prediction",
    "SetupError",
    "Training",
    "Video",
    "VidgenreError",
    "evaluate",
    "extract",
    "iter_tags",
    "load",
    "score_run",
    "suggest",
    "tag",
    "train",
    "train_detectors",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
