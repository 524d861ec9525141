"""The cheap steps from features to a score for each genre. One file each.

A channel is found by its `kind`: adding a file here is all that a new one needs.
"""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from vidgenre.model.channels.channel import Channel


@cache
def channel_kinds(package: str = __name__) -> dict[str, type[Channel]]:
    """Return every kind of channel that a package's modules define."""
    files = pkgutil.iter_modules(importlib.import_module(package).__path__)
    modules = (importlib.import_module(f"{package}.{file.name}") for file in files)
    return {
        found.kind: found
        for module in modules
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Channel) and "kind" in vars(found)
    }
