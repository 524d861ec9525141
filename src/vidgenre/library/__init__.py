"""The lasting state of one collection: its videos, the model's answers, and people's labels."""

from vidgenre.library.entries import (
    Action,
    Changes,
    Group,
    Hit,
    LabelConflictError,
    Record,
    Retraining,
)
from vidgenre.library.library import Library

__all__ = [
    "Action",
    "Changes",
    "Group",
    "Hit",
    "LabelConflictError",
    "Library",
    "Record",
    "Retraining",
]
