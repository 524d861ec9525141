"""How an export is to be done."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mode:
    """The switches of `export`, which explains them.

    Attributes:
        kept: the keys of the genres of the facets that are not exported, which stay as they are.
    """

    write: bool = False
    undo: bool = False
    create: bool = False
    force: bool = False
    restore: bool = False
    kept: frozenset[str] = frozenset()
