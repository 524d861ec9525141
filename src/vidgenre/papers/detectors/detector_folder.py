"""Trained detectors as a folder."""

from __future__ import annotations

import json
from collections.abc import Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any

from vidgenre.descriptors import FRAME_CHANNELS, SOUND_CHANNELS
from vidgenre.errors import ModelError
from vidgenre.model.recipes.recipe import Recipe
from vidgenre.papers.channels.detector_channel import Detected
from vidgenre.papers.fitted_parts import FittedParts
from vidgenre.papers.paper_setup import PaperSetup, paper_setup
from vidgenre.store.saved_folder import Format

FORMAT = Format("detectors", version=1, command="vidgenre detectors train")


def save_detectors(
    folder: Path, fitted: FittedParts, setup: PaperSetup, notes: Mapping[str, Any]
) -> None:
    content = {"settings": _settings(setup, fitted), **notes}
    FORMAT.save(folder, content, fitted.to_arrays())


def load_detectors(folder: Path | str, recipe: Recipe) -> FittedParts:
    """Read detectors with their codebooks, and refuse them if they do not fit a whole recipe."""
    content, arrays = FORMAT.load(Path(folder))
    fitted = FittedParts.from_arrays(arrays)
    read = {c.descriptor for c in recipe.channels.values() if isinstance(c, Detected)}
    if not read & fitted.banks.keys():
        raise ModelError(
            f"The detectors in {folder} are for {', '.join(fitted.banks)}, and the recipe "
            f"{recipe.name} has no channel that reads those. Leave out --detectors, or choose "
            "a recipe such as visapp2012."
        )
    for name, value in _settings(paper_setup(recipe.setup), fitted).items():
        if (trained := content["settings"][name]) != value:
            raise ModelError(
                f"The detectors in {folder} do not fit the recipe {recipe.name}: they were trained "
                f"with {name} = {json.dumps(trained)}, and it has {json.dumps(value)}. Use their "
                "recipe, or train detectors with this one."
            )
    return fitted


def _settings(setup: PaperSetup, fitted: FittedParts) -> dict[str, Any]:
    """Return the settings that change what a histogram means to these detectors."""
    names = ["codebooks.words", "codebooks.sigma_scale", "codebooks.square_root"]
    if fitted.banks.keys() & set(FRAME_CHANNELS):
        names += ["frames.size", "frames.square"]
    if fitted.banks.keys() & set(SOUND_CHANNELS):
        names += ["sound.seconds"]
    return {name: attrgetter(name)(setup) for name in names}
