"""Reading the models of earlier format versions, so that they score and decide as they did."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from vidgenre.learn.targets import State
from vidgenre.model.channels.setup import TimelineSettings

# Version 1 stored no calibration for a model without labels, and used this row throughout.
_UNTRAINED_CALIBRATION = np.tile([0.0, -0.35, 0.0, 0.0], (16, 1))
# It compared only the best genre with the best background subject.
_BEST_ONLY = 1e-6

# Version 2 had these in its code. They are spelt out, so that a new default changes no old model.
_SETUP_2 = {
    "blank_concepts": 10,
    "blank_characters": 40,
    "large_frames": {"count": 3, "size": 640, "square": False, "slack": 0.15},  # Never read.
    "last_resort_characters": 400,
    "calibration": {
        "log_scale": 0.15,
        "saturation": -0.5,
        "noise": 0.1,
        "usual_lead": 3,
        "usual_genres": 16,
        "shortness_power": 0.75,
        "knots": [-2, 0, 2],
    },
    "decision": {
        "likely_child": 0.5,
        "rival_share": 0.2,
        "clear_misfit": 1.5,
        "misfit_repetition": -0.5,
    },
}
_NO_FIRST_LOOK = {"frames": 0, "more_frames": 2, "lead": 1.0}
_TEXTS_2 = {"half_trusted_characters": 40}
_KINDS_2: dict[str, dict[str, Any]] = {
    "weighted": {"repetition": -0.4},
    "description": {**_TEXTS_2, "best_frame_share": 0.5},
    "sound-description": {**_TEXTS_2, "best_frame_share": 0.5},
    "embedding": _TEXTS_2,
    "sound-excerpts": _TEXTS_2,
    "concept-votes": {"temperature": 0.01},
    "words": {"most_characters": 20_000},
    "neighbours": {"count": 12, "sharpness": 3, "empty_votes": 2, "same_video": 0.995, "scale": 8},
}


def migrate(content: dict[str, Any], arrays: State) -> None:
    """Bring a stored model's content and arrays to the newest version, in place."""
    for step in (_from_version_1, _from_version_2)[content["format_version"] - 1 :]:
        step(content, arrays)
    _add_items(content)


def _from_version_1(content: dict[str, Any], arrays: State) -> None:
    arrays["contents"] = np.zeros(0, int)
    table = arrays.get("calibration/table", _UNTRAINED_CALIBRATION).copy()
    arrays["calibration/table"] = table
    table[:, 3] = 1 / (1 + 9 * np.exp(-table[:, 3]))  # The noise was a log odds ratio to 10%.
    if "calibration/bend" in arrays:
        arrays["calibration/curve"] = arrays.pop("calibration/bend")
    tables, subjects = content["recipe"], 0
    for name in tables["channels"]:
        if (rivals := arrays.pop(f"channels/{name}/rivals", None)) is not None:
            both = np.vstack([arrays[f"channels/{name}/genres"], rivals])
            arrays[f"background/{name}/genres"], subjects = both, len(rivals)
    if not any("descriptor" in channel for channel in tables["channels"].values()):
        tables.pop("codebooks", None)  # It stored this table with every recipe.
    background = {"coverage": [0.0] * subjects, "softness": _BEST_ONLY}
    content |= {"background": background, "several": False, "muted": [], "earlier": None}
    if not content["multi_label"]:
        content["thresholds"].pop("genre")  # It had no meaning there, and now serves `several`.


def _from_version_2(content: dict[str, Any], arrays: State) -> None:
    tables = content["recipe"]
    tables |= _SETUP_2
    tables["timeline"] = asdict(TimelineSettings())  # It was no part of a model until now.
    for table in (tables["fusion"], *tables["channels"].values()):
        table |= _KINDS_2.get(table["kind"], {})
    tables["first_look"] = {"listen_later": False, **tables.get("first_look", _NO_FIRST_LOOK)}
    for network in tables["networks"].values():
        network["approximate"] = False
    content.setdefault("library_ids", [])
    if content["earlier"]:
        _from_version_2(content["earlier"]["model"], arrays)


def _add_items(content: dict[str, Any]) -> None:
    """Early models of version 3 have only a length for each genre, or 0; older ones have none."""
    lengths_s = content.pop("item_lengths_s", ())
    content.setdefault("items", {"lengths_s": [pair for pair in enumerate(lengths_s) if pair[1]]})
    if content["earlier"]:
        _add_items(content["earlier"]["model"])
