"""What a shell's `videos/*` names besides the videos."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, TypeVar

from vidgenre.inputs.folders import ARTWORK, Listing, absolute, fold, is_clutter
from vidgenre.inputs.formats import FORMATS
from vidgenre.inputs.kinds import IMAGES, MEDIA, suffix_of
from vidgenre.inputs.left_out import warn_of_unfinished
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.sidecars import SUBTITLE_FOLDERS
from vidgenre.inputs.walking import walk
from vidgenre.remote import Location

logger = logging.getLogger(__name__)

_OF_LIBRARIES = re.compile(
    r".*\.(?:description|ifo|bup|part|crdownload|ytdl|aria2)"
    r"|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)

Source = TypeVar("Source")


def without_companions(sources: list[Source], locator: Locator) -> list[Source]:
    """Leave out what only accompanies the videos that are named with it.

    Where all of a folder is named, in a shell's order, the folder takes the place of its names.
    Only pictures that belong to nothing there are kept beside it.
    """
    named: dict[Path, list[Path]] = defaultdict(list)
    for source in sources:
        if isinstance(source, Path) and source.name not in ("", ".."):
            named[source.parent].append(source)
    replaced: dict[Any, Any] = {}
    for folder, paths in named.items():
        if len(paths) > 1:
            replaced |= _replacements(folder, paths, locator.listing(absolute(folder)))
    return [kept for source in sources for kept in replaced.get(source, [source])]


def _replacements(folder: Path, paths: list[Path], listing: Listing) -> dict[Path, list[Path]]:
    names = [path.name for path in paths if not is_clutter(path.name)]
    videos = set(listing.media()).intersection(names)
    folders = set(listing.folders).intersection(names)
    if not videos and not any(_holds_media(listing.folder / name) for name in folders):
        return {}
    stems = {fold(name.rpartition(".")[0]) for name in videos}
    stems |= {fold(name)[: -len(".info.json")] for name in names if name.endswith(".info.json")}
    stems |= {fold(name).split(".")[0] for name in listing.unfinished()}
    paired = {name for one in FORMATS for _, name in one.pairs(listing.files)}

    def is_companion(name: str) -> bool:
        suffix = suffix_of(name)
        if name in videos or name in folders or name.startswith("."):
            return name.lower() in SUBTITLE_FOLDERS
        if suffix in MEDIA or is_clutter(name) or _OF_LIBRARIES.fullmatch(name):
            return True
        if name in paired or listing.is_part(name) or any(one.has_name(name) for one in FORMATS):
            return True
        beginnings = (fold(name[: dot.start()]) for dot in re.finditer(r"\.", name))
        return not stems.isdisjoint(beginnings) or bool(suffix in IMAGES and ARTWORK.match(name))

    kept = [path for path in paths if not is_companion(path.name)]
    if set(names) != {*listing.files, *listing.folders} or not _is_sorted(names):
        warn_of_unfinished([folder / name for name in listing.unfinished().intersection(names)])
        return {path: [] for path in set(paths).difference(kept)}
    others = [path for path in kept if path.name not in videos and path.name not in folders]
    pictures = [path for path in others if suffix_of(path.name) in IMAGES]
    if unread := set(others).difference(pictures):
        logger.warning(
            "Files left out, since all of their folder is named: %d, such as %s. "
            "Name one alone to have it read.",
            *(len(unread), min(unread)),
        )
    return {path: [] for path in paths} | {paths[0]: [folder, *pictures]}


def _holds_media(folder: Location) -> bool:
    return any(listing.error or listing.media() for listing in walk(folder))


def _is_sorted(names: list[str]) -> bool:
    """Whether names are in the order of a shell, whose locale may ignore case and punctuation."""
    letters = [re.sub(r"[^a-z0-9]", "", name.lower()) for name in names if name.isascii()]
    return any(keys == sorted(keys) for keys in (names, letters, [name.lower() for name in names]))
