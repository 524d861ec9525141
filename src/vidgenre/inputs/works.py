"""How one work is spread over files: its parts, versions and extras, or a disc's folder.

The rules are those of Jellyfin's and Kodi's manuals for naming files.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from vidgenre.inputs.kinds import VIDEOS, suffix_of
from vidgenre.remote import Location, size_of

Folder = TypeVar("Folder", bound=Location)

_EXTRA = re.compile(
    r"(?:^|[-._ ])(?:trailer|sample)[ _-]?\d{0,2}$|^theme$|^sample-"
    r"|-(?:scene|clip|interview|behindthescenes|deleted(?:scene)?|featurette|short|other|extra"
    r"|teaser)\d{0,2}$",
    re.IGNORECASE,
)
_PART_NAME = r"[(\[]?(?:cd|dvd|part|pt|dis[ck])[ ._-]?(?:\d+|[a-d])[)\]]?$"
_PART = re.compile(rf"(?:[ ._-]+|(?<=[)\]])|^){_PART_NAME}", re.IGNORECASE)
_PART_FOLDER = re.compile(r"(?:cd|dvd|dis[ck])[ ._-]?\d+", re.IGNORECASE)
_DVD_FILE = re.compile(r"video_ts\.vob|(vts_\d\d)_(\d)\.vob", re.IGNORECASE)


def is_extra(stem: str) -> bool:
    """Whether a file is a trailer, a sample, a theme or the like."""
    return _EXTRA.search(stem) is not None


def without_part(stem: str) -> str:
    """Return the name of the whole work: "Film" for "Film-cd1"."""
    return _PART.sub("", stem)


def only_work(folder: Location, media: Collection[str]) -> list[str]:
    """Return the parts and versions ("Film - 1080p") of a folder's work, if it holds just one."""
    # A sound file beside a film is its theme, or a dubbed track.
    videos = [name for name in media if suffix_of(name) in VIDEOS] or media
    found, works, version = [], set(), f"{folder.name} - "
    for name in videos:
        if not is_extra(stem := name.rpartition(".")[0]):
            found.append(name)
            works.add(folder.name if stem.startswith(version) else without_part(stem))
            if len(works) > 1:
                return []
    return found or (list(videos) if len(videos) == 1 else [])


def work_folders(folder: Folder) -> list[Folder]:
    """Return a folder, and those above it up to the work's own, if it is a disc's or a part's."""
    folders: list[Any] = [folder]
    if _is_blu_ray(folder):
        folders += [folder.parent, folder.parent.parent]
    elif folder.name.upper() == "VIDEO_TS":
        folders.append(folder.parent)
    if _PART_FOLDER.fullmatch(folders[-1].name):
        folders.append(folders[-1].parent)
    return folders


def is_disc(video: Location) -> bool:
    """Whether a file is one of a DVD's or a Blu-ray's."""
    return _is_blu_ray(video.parent) or _DVD_FILE.fullmatch(video.name) is not None


def rest_of_disc(folder: Location, names: Iterable[str]) -> set[str]:
    """Return a disc's files, less the one that stands for it: the first of its longest title."""
    if _is_blu_ray(folder):
        disc = titles = {name: name for name in names if suffix_of(name) == ".m2ts"}
    else:
        dvd = {name: match for name in names if (match := _DVD_FILE.fullmatch(name))}
        disc = {name: (match[1] or "").lower() for name, match in dvd.items()}
        # VIDEO_TS.VOB and VTS_01_0.VOB are menus.
        titles = {name: disc[name] for name in dvd if dvd[name][2] not in (None, "0")} or disc
    sizes: Counter[str] = Counter(dict.fromkeys(sorted(titles.values()), 0))
    for name, title in titles.items():
        with suppress(OSError):
            sizes[title] += size_of(folder / name)
    main = [name for title, _ in sizes.most_common(1) for name in titles if titles[name] == title]
    return set(disc) - set(sorted(main, key=str.lower)[:1])


def _is_blu_ray(folder: Location) -> bool:
    # A camcorder's card has the same folders, but each of its files is a clip of its own.
    if folder.name.upper() != "STREAM":
        return False
    return folder.parent.name.upper() == "BDMV" and folder.parent.parent.name.upper() != "AVCHD"
