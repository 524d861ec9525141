"""An evaluation of one of the papers' recipes, laid out as their tables are."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from vidgenre.channels.bags import WordChannel
from vidgenre.channels.detected import Detected
from vidgenre.learn.staged_fusion import DETECTORS, LOW_LEVEL
from vidgenre.recipes import Recipe

_DIRECT, _DETECTED = "direct", "detectors"
_COMBINED = {LOW_LEVEL: _DIRECT, "C-AV": _DIRECT, DETECTORS: _DETECTED, "C-TV11": _DETECTED}


@dataclass(frozen=True)
class PaperTables:
    """MAPs.

    Attributes:
        features: each descriptor, then `combined`, as `direct` and through `detectors`.
        results: the text channels, the further fusions or runs, and `chance`.
    """

    features: dict[str, dict[str, float]]
    results: dict[str, float]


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
