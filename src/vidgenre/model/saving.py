"""A model as a folder: `model.json` and one safetensors file. Nothing is pickled."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from vidgenre.errors import InputError, ModelError
from vidgenre.learn.decision import Thresholds
from vidgenre.learn.targets import State
from vidgenre.model.background import Background
from vidgenre.model.blend import Blend
from vidgenre.model.items import Items
from vidgenre.model.migrations import migrate
from vidgenre.model.model import Model
from vidgenre.model.recipes import recipe_from_data
from vidgenre.records import SOURCES, Genre
from vidgenre.store.saved_folder import Format

FORMAT = Format("model", version=3, command="vidgenre train")
_EARLIER = "earlier/"


def save(model: Model, folder: Path | str) -> None:
    """Write a model. An earlier one in the folder stays whole until the new one is."""
    FORMAT.save(Path(folder), *_to_data(model))


def load(folder: Path | str) -> Model:
    """Read a model that `train` saved.

    Raises:
        ModelError: it is missing, damaged, or from a newer vidgenre.
    """
    content, arrays = FORMAT.load(Path(folder))
    migrate(content, arrays)
    try:
        return _from_data(content, arrays)
    except InputError as error:
        raise ModelError(f"The model in {folder} needs a newer vidgenre ({error})") from error


def _to_data(model: Model) -> tuple[dict[str, Any], State]:
    background = model.background
    states = {f"channels/{name}": state for name, state in model.channels.items()}
    states |= {f"background/{name}": state for name, state in background.channels.items()}
    states |= {"fusion": model.fusion, "calibration": model.calibration, "blanks": model.blanks}
    content = {
        "genres": [asdict(genre) for genre in model.genres],
        "examples": model.examples,
        "multi_label": model.independent,
        "several": model.several,
        "thresholds": asdict(model.thresholds),
        "background": {"coverage": background.coverage.tolist(), "softness": background.softness},
        "recipe_name": model.recipe.name,
        "recipe": model.recipe.to_data(),
        # The fusion's rows follow this order, which a JSON object need not keep.
        "channel_order": list(model.recipe.channels),
        "muted": sorted(model.muted),
        "library_ids": model.library_ids,
        "items": asdict(model.items),
        "earlier": None,
    }
    arrays = {f"{part}/{key}": a for part, state in states.items() for key, a in state.items()}
    arrays |= model.recipe.to_arrays() | {"contents": np.array(sorted(model.contents), np.int64)}
    if isinstance(model, Blend):
        inner, own = _to_data(model.earlier)
        blend = {"columns": model.columns.tolist(), "weight": model.weight}
        content["earlier"] = {**blend, "model": inner}
        arrays |= {_EARLIER + name: array for name, array in own.items()}
    return content, arrays


def _from_data(content: dict[str, Any], arrays: State) -> Model:
    states: dict[str, State] = {}
    for name, array in arrays.items():
        part, _, key = name.rpartition("/")
        states.setdefault(part, {})[key] = array
    tables = content["recipe"]
    tables["channels"] = {name: tables["channels"][name] for name in content["channel_order"]}
    recipe = recipe_from_data(content["recipe_name"], tables)
    subjects = {n: states[part] for n in recipe.channels if (part := f"background/{n}") in states}
    background = content["background"]
    # A single row, as version 1 has, holds for every source.
    coverage = background["coverage"] * np.ones((len(SOURCES), 1))
    model = Model(
        genres=tuple(Genre(**fields) for fields in content["genres"]),
        recipe=recipe.with_arrays(arrays),
        channels={name: states.get(f"channels/{name}", {}) for name in recipe.channels},
        fusion=states.get("fusion", {}),
        calibration=states.get("calibration", {}),
        background=Background(subjects, coverage, background["softness"]),
        blanks=states.get("blanks", {}),
        thresholds=Thresholds(**content["thresholds"]),
        independent=content["multi_label"],
        several=content["several"],
        examples=tuple(content["examples"]),
        contents=frozenset(arrays["contents"].tolist()),
        muted=frozenset(content["muted"]),
        library_ids=tuple(content["library_ids"]),
        items=Items(**{k: tuple(map(tuple, rows)) for k, rows in content["items"].items()}),
    )
    if not (blend := content["earlier"]):
        return model
    own = {n.removeprefix(_EARLIER): a for n, a in arrays.items() if n.startswith(_EARLIER)}
    earlier = _from_data(blend["model"], own)
    return Blend.of(model, earlier, np.array(blend["columns"]), blend["weight"])
