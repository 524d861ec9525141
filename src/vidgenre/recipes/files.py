"""Reading a built-in recipe, or a user's file that changes one."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs.text import read_text
from vidgenre.recipes.recipe import Recipe
from vidgenre.settings import choices

_FOLDER = Path(__file__).parent
_LIMIT_MB = 1
# A recipe that does not say otherwise hears speech as the default one does, and shares its cache.
_INHERITED = ("speech", "networks")


def builtin_recipes() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def read_recipe(name_or_path: str | Path) -> Recipe:
    """Return a built-in recipe by name, or the one in a TOML file."""
    name = str(name_or_path)
    if name.lower() in builtin_recipes():
        name, path = name.lower(), _FOLDER / f"{name.lower()}.toml"
    elif (path := Path(name)).is_file():
        name = path.name
    else:
        raise InputError(
            f"{name!r} is neither a file nor a built-in recipe. {choices(name, builtin_recipes())}"
        )
    usual = _tables(_FOLDER / "default.toml")
    return Recipe.from_data(name, _merged({key: usual[key] for key in _INHERITED}, _tables(path)))


def _tables(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(path, _LIMIT_MB))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Mend that line.") from error
    base = data.pop("extends", None)
    if base is None:
        return data
    base = str(base).lower()
    if base not in builtin_recipes():
        raise InputError(
            f"{path} extends {base!r}, which is not a built-in recipe. "
            + choices(base, builtin_recipes())
        )
    return _merged(_tables(_FOLDER / f"{base}.toml"), data)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay tables over tables, key by key. A table of another `kind` replaces the earlier one."""
    if changes.get("kind", base.get("kind")) != base.get("kind"):
        return changes
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
