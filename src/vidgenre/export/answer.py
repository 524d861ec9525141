"""What is to be exported for one video, whether a library or a file of results says it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from vidgenre.records import Genre
from vidgenre.remote import Address, Location

Times = tuple[float | None, float | None]

NOT_ACCEPTED, FAILED = "not accepted", "it could not be tagged"
STALE = "it has moved or changed since the last sync. Run `vidgenre sync` first"


@dataclass(frozen=True, slots=True)
class Assigned:
    """A genre with who or what gave it, as in a `Record`, and its times if it is a segment's."""

    genre: Genre
    by: str = "model"
    who: str = ""
    part: Times | None = None


@dataclass(frozen=True, slots=True)
class Answer:
    """What is to be exported for a video.

    Attributes:
        genres: ours are made these, so none takes ours out. With None they stay as they are.
        objection: why the video has no genres to export, where that is not a person's choice.
        former_paths: where the video was before, and may have left sidecars.
        title: the one that was read for the whole file, if any.
        is_missing: the library's last sync did not find it.
        id: that of the whole video.
        has_file: it is a local file. Otherwise `video` only repeats its id.
        address: where it is, if it is a remote file.
        assigned: its genres in full, and those of its segments.
    """

    video: Path
    genres: tuple[str, ...] | None
    objection: str = ""
    former_paths: tuple[Path, ...] = ()
    title: str = ""
    is_missing: bool = False
    id: str = ""
    has_file: bool = True
    address: Address | None = None
    description: str = ""
    facet: str = ""
    assigned: tuple[Assigned, ...] = ()

    @property
    def location(self) -> Location | None:
        return self.video if self.has_file else self.address


def model_name(by: str, name: str | None) -> str:
    """Return a model's name without its folders, which a catalogue's readers need not see."""
    return re.sub(r"\S*[/\\].*[/\\]", "", name or "") if by == "model" else ""


def assigned_genres(
    names: Iterable[str], terms: Mapping[str, Genre], by: str, who: str, part: Times | None
) -> tuple[Assigned, ...]:
    return tuple(Assigned(terms.get(name, Genre(name)), by, who, part) for name in names)


def whole_id(video_id: str) -> str:
    return video_id.partition("#t=")[0]
