"""`.ignore` and `.nomedia`, by which an owner keeps files from Jellyfin, Kodi and Android."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from vidgenre.errors import InputError
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text
from vidgenre.remote import Location

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MARKERS = (".ignore", ".nomedia")


@dataclass(frozen=True, slots=True)
class Patterns:
    """The lines of one folder's `.ignore`, which are git's but for ignoring case."""

    folder: Location
    spec: GitIgnoreSpec


def read_patterns(folder: Location) -> Patterns | None:
    """Return the patterns of a folder's `.ignore`, or None if none can be read from it."""
    from pathspec import GitIgnoreSpec

    valid: list[str] = []
    with suppress(InputError):
        for line in read_text(folder / ".ignore", MAX_SIDECAR_MB).lower().splitlines():
            with suppress(ValueError):
                GitIgnoreSpec.from_lines([line.strip()])
                valid += filter(None, [line.strip()])
    return Patterns(folder, GitIgnoreSpec.from_lines(valid)) if valid else None


def is_ignored(path: Location, rules: Sequence[Patterns], *, is_folder: bool = False) -> bool:
    """Whether the nearest `.ignore` that has a pattern for a path leaves it out."""
    for patterns in reversed(rules):
        name = "/".join(path.parts[len(patterns.folder.parts) :]).lower() + "/" * is_folder
        if (verdict := patterns.spec.check_file(name).include) is not None:
            return verdict
    return False
