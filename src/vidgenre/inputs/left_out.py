"""Telling the user of the videos that a search has passed over."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Sequence

from vidgenre.inputs.folders import Listing
from vidgenre.inputs.kinds import MEDIA, suffix_of
from vidgenre.remote import Location

logger = logging.getLogger(__name__)

_DISC_IMAGES = ("Disc images", "Mount or unpack each, and give its folder.")
_LINKS = ("Links to streams (.strm)", "They are not followed, so give the videos' own files.")
_UNREAD = {
    **dict.fromkeys((".iso", ".img", ".nrg", ".mdf", ".udf", ".isz", ".cdi"), _DISC_IMAGES),
    ".strm": _LINKS,
    ".mpd": ("DASH playlists", "Join each video into one file."),
}


def report_left_out(listings: Sequence[Listing]) -> None:
    """Count what is unfinished, what is ignored, and what stands for a video but is not read."""
    unfinished, ignored = [], [one.folder for one in listings if one.is_ignored]
    unread: dict[tuple[str, str], list[Location]] = defaultdict(list)
    for one in listings:
        unfinished += [one.folder / name for name in one.unfinished() - one.ignored]
        ignored += [one.folder / name for name in one.ignored if suffix_of(name) in MEDIA]
        for name in one.files:
            if (kind := _unread_kind(name, one)) and name not in one.ignored:
                unread[kind].append(one.folder / name)
    warn_of_unfinished(unfinished)
    for (what, remedy), files in unread.items():
        logger.warning(
            "%s left out: %d, such as %s. %s", what, len(files), min(map(str, files)), remedy
        )
    if first := min(map(str, ignored), default=""):
        logger.info("Left out by .ignore or .nomedia: %d, such as %s.", len(ignored), first)


def warn_of_unfinished(files: list[Location]) -> None:
    """Say how many files were left out since they are not finished."""
    if files:
        logger.warning(
            "Unfinished downloads left out: %d, such as %s.", len(files), min(map(str, files))
        )


def _unread_kind(name: str, listing: Listing) -> tuple[str, str] | None:
    suffix = suffix_of(name)
    if suffix == ".bin":
        return _DISC_IMAGES if f"{name[:-4]}.cue" in listing.files else None
    # A packager may describe the same segments in both ways.
    return None if suffix == ".mpd" and listing.streams else _UNREAD.get(suffix)
