"""The cheap steps from features to a score for each genre. One file each.

A channel is found by its `kind`: adding a file here is all that a new one needs.
"""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from vidgenre.channels.base import Channel


@cache
def channel_kinds() -> dict[str, type[Channel]]:
    """Return every kind of channel that a recipe can name."""
    modules = (
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    )
    return {
        found.kind: found
        for module in modules
        for found in vars(module).values()
        if isinstance(found, type) and issubclass(found, Channel) and "kind" in vars(found)
    }
