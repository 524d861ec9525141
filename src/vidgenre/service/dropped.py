"""Which of the files that are dropped on the page are videos, and which are their sidecars."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import Base64Bytes, BaseModel, Field

from vidgenre.errors import InputError
from vidgenre.inputs import read_videos
from vidgenre.inputs.catalogues import is_catalogue
from vidgenre.inputs.kinds import KNOWN, MANIFESTS, suffix_of
from vidgenre.service.answers import refusal

MOST_FILES, START_BYTES = 2000, 8192

# One step of a path: it can neither climb out of its folder nor name a drive.
Step = Annotated[str, Field(max_length=255, pattern=r"^[^/\\\x00]*[^/\\\x00. ][^/\\\x00]*$")]


class DroppedFile(BaseModel):
    name: list[Step] = Field(min_length=1, max_length=32, description="Its folders, then its name.")
    # The limit is on the Base64 text, which is a third longer than the bytes.
    start: Base64Bytes = Field(b"", max_length=2 * START_BYTES, description="Unless it is media.")


class Drop(BaseModel):
    files: list[DroppedFile] = Field(max_length=MOST_FILES)


@dataclass(frozen=True)
class DroppedVideo:
    """A video and its sidecars, each as its place among the dropped files."""

    video: int
    metadata: list[int]
    found_transcript: int | None


def group(files: Sequence[DroppedFile]) -> list[DroppedVideo]:
    """Lay the names out in an empty folder, so that the one reader of `tag` can find the videos."""
    with tempfile.TemporaryDirectory(prefix="vidgenre-drop-") as scratch:
        folder = Path(scratch).resolve()
        places: dict[Any, int] = {folder.joinpath(*one.name): n for n, one in enumerate(files)}
        try:
            for path, place in places.items():
                path.relative_to(folder)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(files[place].start)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", "a name leaves the folder")
            raise refusal(422, f"These names cannot be laid out: {cause}.") from error
        tops = sorted(folder.iterdir())
        # A manifest or a catalogue is never read: it could name this machine's files.
        is_lone = len(tops) == 1 and suffix_of(tops[0].name) not in MANIFESTS
        is_lone = is_lone and not is_catalogue(tops[0])
        loose = [top for top in tops if top.is_file() and (is_lone or suffix_of(top.name) in KNOWN)]
        found = []
        for sources in (loose, *([top] for top in tops if top.is_dir())):
            with suppress(InputError):  # A folder with no video in it.
                found += [example.video for example in read_videos(sources)]
        return [
            DroppedVideo(
                places[video.path],
                [places[path] for path in video.metadata if path in places],
                places.get(video.transcript) if video.transcript else None,
            )
            for video in found
            if video.path and video.path in places
        ]
