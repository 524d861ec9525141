"""How an export is to be done."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mode:
    """The switches of `export`, which explains them."""

    write: bool = False
    undo: bool = False
    create: bool = False
    force: bool = False
    restore: bool = False
