"""Reading a built-in recipe, or a user's file that changes one."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator, Mapping
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.inputs.text import read_text
from vidgenre.model.recipes.recipe import Recipe
from vidgenre.model.recipes.validation import choices

# Optional packages that subclass `Recipe`. They load only when a recipe may need them.
_EXTENSIONS = ("vidgenre.papers",)
_LIMIT_MB = 1
# A recipe that does not say otherwise hears speech as the default one does, and shares its cache.
_INHERITED = ("speech", "networks")


def builtin_recipes() -> list[str]:
    return sorted(path.stem for path in _builtin_files())


def recipe_from_data(name: str, data: Mapping[str, Any]) -> Recipe:
    """Check a recipe's tables with the first class that knows their kinds."""
    for recipe_type in _recipe_types():
        if recipe_type.understands(data):
            break
    # If none does, the last knows the most, and its error lists them.
    return recipe_type.from_data(name, data)


def read_recipe(name_or_path: str | Path) -> Recipe:
    """Return a built-in recipe by name, or the one in a TOML file."""
    name = str(name_or_path)
    if path := _builtin_file(name):
        name = path.stem
    elif (path := Path(name)).is_file():
        name = path.name
    else:
        raise InputError(
            f"{name!r} is neither a file nor a built-in recipe. {choices(name, builtin_recipes())}"
        )
    usual = _tables(Recipe.folder / "default.toml")
    return recipe_from_data(name, _merged({key: usual[key] for key in _INHERITED}, _tables(path)))


def _recipe_types() -> Iterator[type[Recipe]]:
    yield Recipe
    for package in filter(find_spec, _EXTENSIONS):
        import_module(package)
    yield from Recipe.__subclasses__()


def _builtin_files() -> Iterator[Path]:
    return (path for one in _recipe_types() for path in one.folder.glob("*.toml"))


def _builtin_file(name: str) -> Path | None:
    return next((path for path in _builtin_files() if path.stem == name.lower()), None)


def _tables(path: Path) -> dict[str, Any]:
    try:
        data = tomllib.loads(read_text(path, _LIMIT_MB))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}. Mend that line.") from error
    base = data.pop("extends", None)
    if base is None:
        return data
    base = str(base)
    if not (base_path := _builtin_file(base)):
        raise InputError(
            f"{path} extends {base!r}, which is not a built-in recipe. "
            + choices(base, builtin_recipes())
        )
    return _merged(_tables(base_path), data)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Lay tables over tables, key by key. A table of another `kind` replaces the earlier one."""
    if changes.get("kind", base.get("kind")) != base.get("kind"):
        return changes
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both_tables else value
    return merged
