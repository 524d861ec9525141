"""Trained detectors as a folder, and their place in a recipe."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from vidgenre.channels.detected import Detected
from vidgenre.channels.setup import Setup
from vidgenre.descriptors import FRAME_CHANNELS, SOUND_CHANNELS
from vidgenre.errors import InputError, ModelError
from vidgenre.recipes.fitted import Fitted
from vidgenre.recipes.recipe import Recipe
from vidgenre.storage import Format

log = logging.getLogger(__name__)

FORMAT = Format("detectors", version=1, command="vidgenre detectors train")


def save_detectors(folder: Path, fitted: Fitted, setup: Setup, quality: Mapping[str, Any]) -> None:
    content = {"settings": _settings(setup, fitted), "channels": quality}
    FORMAT.save(folder, content, fitted.to_arrays())


def load_detectors(folder: Path | str, recipe: Recipe) -> Fitted:
    """Read detectors with their codebooks, and refuse them if they do not fit a whole recipe."""
    content, arrays = FORMAT.load(Path(folder))
    fitted = Fitted.from_arrays(arrays)
    read = {c.descriptor for c in recipe.channels.values() if isinstance(c, Detected)}
    if not read & fitted.banks.keys():
        raise ModelError(
            f"The detectors in {folder} are for {', '.join(fitted.banks)}, and the recipe "
            f"{recipe.name} has no channel that reads those. Leave out --detectors, or choose "
            "a recipe such as visapp2012."
        )
    for name, value in _settings(recipe.setup, fitted).items():
        if (trained := content["settings"][name]) != value:
            raise ModelError(
                f"The detectors in {folder} do not fit the recipe {recipe.name}: they were trained "
                f"with {name} = {json.dumps(trained)}, and it has {json.dumps(value)}. Use their "
                "recipe, or train detectors with this one."
            )
    return fitted


def with_detectors(recipe: Recipe, fitted: Fitted) -> Recipe:
    """Return the recipe with these detectors, less the channels that have none, and say so."""
    idle = [
        name
        for name, channel in recipe.channels.items()
        if isinstance(channel, Detected) and channel.descriptor not in fitted.banks
    ]
    if len(idle) == len(recipe.channels):
        raise InputError(
            f"There are no detectors for {', '.join(idle)}. Train some with `vidgenre detectors "
            "train` and give them with --detectors, or choose other channels with --use."
        )
    if idle and fitted.banks:
        log.info("The detectors do not cover %s; the other channels run.", ", ".join(idle))
    elif idle:
        log.warning("Without --detectors, %s runs only its other channels.", recipe.name)
    return replace(recipe.without(idle), fitted=fitted)


def _settings(setup: Setup, fitted: Fitted) -> dict[str, Any]:
    """Return the settings that change what a histogram means to these detectors."""
    names = ["codebooks.words", "codebooks.sigma_scale", "codebooks.square_root"]
    if fitted.banks.keys() & set(FRAME_CHANNELS):
        names += ["frames.size", "frames.square"]
    if fitted.banks.keys() & set(SOUND_CHANNELS):
        names += ["sound.seconds"]
    return {name: attrgetter(name)(setup) for name in names}
