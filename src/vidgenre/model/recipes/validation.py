"""Frozen settings dataclasses, built from the plain data of a recipe file and checked."""

from __future__ import annotations

import dataclasses
import difflib
import math
from collections.abc import Iterable
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from vidgenre.errors import InputError

Settings = TypeVar("Settings")

_WORDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def choices(given: str, known: Iterable[str]) -> str:
    """Return the end of a message about a name that is not known."""
    names = list(known)
    near = difflib.get_close_matches(given, names, n=1)
    return (f"Did you mean {near[0]}? " if near else "") + f"The choices are {', '.join(names)}."


def build(cls: type[Settings], data: object, where: str) -> Settings:
    """Make a dataclass from a table; `where` names the table in errors."""
    if not isinstance(data, dict):
        raise InputError(f"{where} must be a table of settings, not {data!r}.")
    fields = {field.name: field for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
    for name in data.keys() - fields.keys():
        raise InputError(f"{where} has no setting {name!r}. {choices(name, fields)}")
    for name, field in fields.items():
        if name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{where} lacks the setting {name!r}; add it.")
    hints = get_type_hints(cls)
    values = {name: _value(hints[name], data[name], f"{where}.{name}") for name in data}
    try:
        return cls(**values)
    except ValueError as error:
        raise InputError(f"{where}: {error}.") from error


def _value(hint: Any, value: Any, where: str) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return build(hint, value, where)
    if origin is Literal:
        if value not in arguments:
            raise InputError(f"{where} cannot be {value!r}. {choices(str(value), arguments)}")
        return value
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_value(arguments[0], item, where) for item in items)
    if origin is dict:
        if not isinstance(value, dict):
            raise InputError(f"{where} must be a table, not {value!r}.")
        return {key: _value(arguments[1], item, f"{where}.{key}") for key, item in value.items()}
    if hint is float and type(value) is int:
        value = float(value)
    if type(value) is not hint or (hint is float and not math.isfinite(value)):
        raise InputError(f"{where} must be {_WORDS[hint]}, not {value!r}.")
    return value
