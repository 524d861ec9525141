"""What a video's name and folders say that a server takes it for.

The rules are those of Jellyfin's and Kodi's manuals for naming files. A doubtful name counts as
marked, since an NFO too few loses nothing.
"""

from __future__ import annotations

import re
from pathlib import Path

from vidgenre.inputs import works

EPISODE = re.compile(
    r"(?<![a-z0-9])(?:s(\d{1,4})[ ._x-]{0,3}e(\d{1,4})|(\d{1,2})x(\d{2}))(?!\d)", re.IGNORECASE
)

_EPISODE_WORD = re.compile(
    r"(?<![^\W_])(?:(?:[eé]pisod(?:e|io)|ep|folge|aflevering)[ ._-]*\d{1,4}|e\d{2,3})(?![^\W_])",
    re.IGNORECASE,
)
# "Show - 012", "01 - Pilot", "[Group] Show [04]" and "Show.2020.03.04".
_NUMBERED = re.compile(
    r"\S - \d{2,4}(?:v\d)?(?:$| - | ?[(\[])|^\d{1,3} - \S|^\[.+\].*\[\d{1,3}\]"
    r"|[^\W\d_]\.(?:19|20)\d\d[.-]\d\d[.-]\d\d(?!\d)"
)
_SEASON = re.compile(
    r"(?<![^\W_])(?:(?:season|series|staffel|saison|temporada|stagione|seizoen|säsong|sezon|сезон)"
    r"[ ._-]*\d{1,4}|s\d\d)(?![^\W_])|^(?:s[ ._-]?\d{1,4}|specials)$",
    re.IGNORECASE,
)
_SHELF_OF_SHOWS = re.compile(r"(?:tv[ ._-]?)?(?:shows|series)|tv|anime", re.IGNORECASE)
_PROVIDER_ID = re.compile(
    r"[\[{(](?:imdb|tmdb|tvdb|tvmaze|anidb|anilist)(?:id)?[-=]|\btt\d{7,8}\b", re.IGNORECASE
)
_YEAR_OF_RELEASE = re.compile(r".[(\[](?:19|20)\d\d(?:[-\u2013](?:\d{4})?)?[)\]]")
# Servers take any year after a title for the film's, unless it is part of a date.
_YEAR = re.compile(
    r"[^\W_].*?(?<!\d\d[.-]\d\d)(?<!\d{8})[ ._,-](?:19|20)\d\d(?![^\W_]|[-._ ]\d\d[-._ ]\d\d)"
)
_RELEASE = re.compile(
    r"(?<![^\W_])(?:blu-?ray|(?:bd|br|dvd|hd|web)-?rip|web-?dl|hdtv|remux)(?![^\W_])|\{edition-",
    re.IGNORECASE,
)
_EXTRAS = re.compile(
    r"behind the scenes|deleted scenes|featurettes?|extras?|trailers|backdrops", re.IGNORECASE
)
_EXTRAS_OR_OWN = re.compile(r"interviews|scenes|samples?|shorts|clips|other", re.IGNORECASE)
_EXTRA_SUFFIX = re.compile(
    r"[-._](?:trailer|teaser|featurette|behindthescenes|deleted(?:scene)?)\d{0,2}$", re.IGNORECASE
)
# As in Show/Season 1/Extras. A folder further up is a shelf, whatever its name.
_DEPTH = 3


def folders_of(video: Path) -> list[Path]:
    """Return the folders that may be named for a video's film or series, the nearest first."""
    own = works.work_folders(video.absolute().parent)[-1]
    return [own, *own.parents][:_DEPTH]


def identity(*names: str) -> str:
    """Return what in these names lets a server look a work up for certain, if anything does."""
    if any(map(_PROVIDER_ID.search, names)):
        return "a provider's id"
    return "a film with a year" if any(map(_YEAR_OF_RELEASE.search, names)) else ""


def has_year(name: str) -> bool:
    """Whether a server would read a film's year in a name."""
    return _YEAR.match(name) is not None


def is_episode(video: Path) -> bool:
    """Whether a video's name or its season's folder makes it an episode."""
    return bool(EPISODE.search(video.stem) or _SEASON.search(folders_of(video)[0].name))


def may_be_episode(video: Path) -> bool:
    """Whether a video is numbered or dated as episodes are, or is shelved among series."""
    own, *above = folders_of(video)
    return bool(
        _EPISODE_WORD.search(video.stem)
        or _NUMBERED.search(video.stem)
        or any(_SEASON.search(up.name) for up in above[:1])
        or any(_SHELF_OF_SHOWS.fullmatch(up.name) for up in above)
        or (_after(own.name, video.stem) or "")[:1].isdigit()
    )


def may_be_film(video: Path, *, is_whole: bool) -> str:
    """Return the sign that a video is a film, short of its identity. `is_whole`: it is alone."""
    folder = folders_of(video)[0].name
    names = [video.stem, *([folder] if is_whole else [])]
    if any(map(has_year, names)):
        return "a film with a year"
    if any(map(_RELEASE.search, (video.stem, folder))):
        return "a release's name"
    rest = _after(folder, works.without_part(video.stem) or folder)
    is_version = video.stem.startswith(f"{folder} - ")
    if rest == "" or (rest and (is_whole or is_version)):
        return "a film in a folder of its name"
    return ""


def is_extra(video: Path) -> bool:
    """Whether a video's name or folder is one that only extras have."""
    folders = folders_of(video)[:2]
    return bool(_EXTRA_SUFFIX.search(video.stem)) or any(_EXTRAS.fullmatch(f.name) for f in folders)


def may_hold_extras(folder: Path) -> bool:
    """Whether a folder holds extras if it is in a film's, though people use its name too."""
    return _EXTRAS_OR_OWN.fullmatch(folder.name) is not None


def _after(start: str, name: str) -> str | None:
    """Return the words of a name that follow those of `start`; None if it starts otherwise."""
    first, words = (re.findall(r"[^\W_]+", text.casefold()) for text in (start, name))
    return " ".join(words[len(first) :]) if first and words[: len(first)] == first else None
