"""Reading the models of earlier format versions, so that they score and decide as they did."""

from __future__ import annotations

from typing import Any

import numpy as np

from vidgenre.learn.targets import State

# Version 1 stored no calibration for a model without labels, and used this row throughout.
_UNTRAINED_CALIBRATION = np.tile([0.0, -0.35, 0.0, 0.0], (16, 1))
# It compared only the best genre with the best background subject.
_BEST_ONLY = 1e-6


def from_version_1(content: dict[str, Any], arrays: State) -> tuple[dict[str, Any], State]:
    """Return the content and the arrays as version 2 holds them."""
    arrays = {**arrays, "contents": np.zeros(0, int)}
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
    added = {"background": background, "several": False, "muted": [], "earlier": None}
    if not content["multi_label"]:
        content["thresholds"].pop("genre")  # It had no meaning there, and now serves `several`.
    return content | added, arrays
