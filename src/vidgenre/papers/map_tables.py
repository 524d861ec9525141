"""An evaluation of one of the papers' recipes, laid out as their tables are."""

from __future__ import annotations

from collections.abc import Mapping

from vidgenre.model.recipes import Recipe
from vidgenre.papers.channels.bag_channels import WordChannel
from vidgenre.papers.channels.detector_channel import Detected
from vidgenre.papers.fusions.staged_fusion import DETECTORS, LOW_LEVEL
from vidgenre.results import PaperTables

_DIRECT, _DETECTED = "direct", "detectors"
_COMBINED = {LOW_LEVEL: _DIRECT, "C-AV": _DIRECT, DETECTORS: _DETECTED, "C-TV11": _DETECTED}


def paper_tables(
    recipe: Recipe, channels: Mapping[str, float], combinations: Mapping[str, float], chance: float
) -> PaperTables | None:
    """Return the tables, or None for a recipe whose fusion is not one of the papers'."""
    if not combinations:
        return None
    features: dict[str, dict[str, float]] = {}
    results = {}
    for name, value in channels.items():
        if isinstance(channel := recipe.channels[name], WordChannel):
            column = _DETECTED if isinstance(channel, Detected) else _DIRECT
            features.setdefault(channel.descriptor, {})[column] = value
        else:
            results[name] = value
    for name, value in combinations.items():
        if name in _COMBINED:
            features.setdefault("combined", {})[_COMBINED[name]] = value
        else:
            results[name] = value
    return PaperTables(features, results | {"chance": chance})
