"""The model: genres, a recipe, and what its channels and fusion have learned."""

from vidgenre.model.fitting import describe, fit
from vidgenre.model.model import Judgement, Model
from vidgenre.model.prediction import predict, predict_all
from vidgenre.model.revision import revise
from vidgenre.model.saving import load, save

__all__ = [
    "Judgement",
    "Model",
    "describe",
    "fit",
    "load",
    "predict",
    "predict_all",
    "revise",
    "save",
]
