"""A model as a folder: `model.json` and one safetensors file. Nothing is pickled."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path

from vidgenre.errors import InputError, ModelError
from vidgenre.learn.decision import Thresholds
from vidgenre.learn.targets import State
from vidgenre.model.model import Model
from vidgenre.model.recipes import recipe_from_data
from vidgenre.records import Genre
from vidgenre.store.saved_folder import Format

FORMAT = Format("model", version=1, command="vidgenre train")


def save(model: Model, folder: Path | str) -> None:
    """Write a model. An earlier one in the folder stays whole until the new one is."""
    states = {f"channels/{name}": state for name, state in model.channels.items()}
    states |= {"fusion": model.fusion, "calibration": model.calibration}
    content = {
        "genres": [asdict(genre) for genre in model.genres],
        "examples": model.examples,
        "multi_label": model.multi_label,
        "thresholds": asdict(model.thresholds),
        "recipe_name": model.recipe.name,
        "recipe": model.recipe.to_data(),
        # The fusion's rows follow this order, which a JSON object need not keep.
        "channel_order": list(model.recipe.channels),
    }
    arrays = {f"{part}/{key}": a for part, state in states.items() for key, a in state.items()}
    arrays |= model.recipe.to_arrays()
    FORMAT.save(Path(folder), content, arrays)


def load(folder: Path | str) -> Model:
    """Read a model that `train` saved.

    Raises:
        ModelError: it is missing, damaged, or from a newer vidgenre.
    """
    content, arrays = FORMAT.load(Path(folder))
    states: dict[str, State] = {}
    for name, array in arrays.items():
        part, _, key = name.rpartition("/")
        states.setdefault(part, {})[key] = array
    tables = content["recipe"]
    tables["channels"] = {name: tables["channels"][name] for name in content["channel_order"]}
    if not any("descriptor" in channel for channel in tables["channels"].values()):
        tables.pop("codebooks", None)  # Version 1 stored this table with every recipe.
    try:
        recipe = recipe_from_data(content["recipe_name"], tables)
    except InputError as error:
        raise ModelError(f"The model in {folder} needs a newer vidgenre ({error})") from error
    return Model(
        genres=tuple(Genre(**genre) for genre in content["genres"]),
        recipe=recipe.with_arrays(arrays),
        channels={name: states.get(f"channels/{name}", {}) for name in recipe.channels},
        fusion=states.get("fusion", {}),
        calibration=states.get("calibration", {}),
        thresholds=Thresholds(**content["thresholds"]),
        multi_label=content["multi_label"],
        examples=tuple(content["examples"]),
    )
