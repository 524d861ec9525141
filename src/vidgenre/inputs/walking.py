"""The search below a folder, less what its owner has hidden and what is part of another video."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from vidgenre.inputs.folders import Listing, is_within, list_folder, natural_key
from vidgenre.inputs.ignoring import is_ignored, read_patterns
from vidgenre.remote import Location


def walk(top: Location, above: Listing | None = None) -> Iterator[Listing]:
    """Yield the listing of `top` and of each folder below it, once, however links lead there.

    `above` is the listing that led to `top`. Without one, `top` was asked for by name, and is
    searched even if it is marked as ignored.
    """
    root = top.resolve()
    seen: set[Location] = set()
    pending = [(top, root, above)]
    while pending:
        folder, real, parent = pending.pop()
        if real in seen:
            continue
        seen.add(real)
        listing = _below(parent, folder)
        yield listing
        for name in sorted(listing.folders, key=natural_key, reverse=True):
            target = real / name
            # Path.is_symlink raises without rights.
            if isinstance(target, Path) and os.path.islink(target):  # noqa: PTH114
                target = target.resolve()
                # Inside, it is found under its own name. Above, it would bring in the neighbours.
                if is_within(target, root) or is_within(root, target):
                    continue
            pending.append((folder / name, target, listing))


def _below(parent: Listing | None, folder: Location) -> Listing:
    """List a folder under the ignore files and the playlists of those above it."""
    rules = parent.rules if parent else ()
    if is_ignored(folder, rules, is_folder=True):
        return Listing(folder, [], [], is_ignored=True)
    listing = list_folder(folder)
    own = read_patterns(folder) if ".ignore" in listing.markers else None
    if parent and (".nomedia" in listing.markers or (listing.markers and not own)):
        return Listing(folder, [], [], is_ignored=True)
    rules += (own,) if own else ()
    parts = parent.parts | listing.parts if parent and parent.parts else listing.parts
    if not rules and parts is listing.parts:
        return listing
    ignored = frozenset(name for name in listing.files if is_ignored(folder / name, rules))
    return replace(listing, rules=rules, parts=parts, ignored=ignored)
