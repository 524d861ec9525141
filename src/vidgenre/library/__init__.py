"""The lasting state of one collection: its videos, the model's answers, and people's labels."""

from vidgenre.library.entries import (
    Action,
    Asked,
    Audit,
    Changes,
    Group,
    Hit,
    LabelConflictError,
    Record,
    Retraining,
)
from vidgenre.library.library import Library
from vidgenre.library.status import Status

__all__ = [
    "Action",
    "Asked",
    "Audit",
    "Changes",
    "Group",
    "Hit",
    "LabelConflictError",
    "Library",
    "Record",
    "Retraining",
    "Status",
]
