"""The plain types that describe a collection, and what is read from its files."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vidgenre.remote import Location, locate

if TYPE_CHECKING:
    import numpy as np

SOURCES = ("frames", "sound", "speech", "metadata")
TEXT_SOURCES = ("speech", "metadata")
SAMPLE_RATE_HZ = 16_000


@dataclass(frozen=True, slots=True)
class Video:
    """One item to tag. It carries no label, so extraction cannot leak one.

    Attributes:
        id: the name under which its result is reported.
        path: a video, a sound file, an image or a folder of stills, or the address of a file;
            None for text alone.
        title, description, tags: the uploader's text. Each overrides a sidecar's.
        metadata: sidecars with the uploader's text, the most trusted first.
        transcript: a subtitle or transcript file.
        uploader, group: videos that share either never span folds.
        file_name: the name that the uploader gave the file, where `path` is a temporary copy.
        start_s, end_s: the part of the video or transcript that is meant; None for its own
            start or end.
        transcript_was_found: nobody named `transcript`. It lay beside the video, and may be a note.
    """

    id: str
    path: Location | None = None
    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    metadata: tuple[Location, ...] = ()
    transcript: Location | None = None
    uploader: str = ""
    group: str = ""
    file_name: str = ""
    start_s: float | None = None
    end_s: float | None = None
    transcript_was_found: bool = False

    def __post_init__(self) -> None:
        # Python callers also give tags as one text or a list, and paths as text.
        tags = re.split("[,|]", self.tags) if isinstance(self.tags, str) else self.tags or ()
        sidecars = [self.metadata] if isinstance(self.metadata, str | Location) else self.metadata
        object.__setattr__(self, "tags", tuple(filter(None, map(str.strip, tags))))
        object.__setattr__(self, "metadata", tuple(map(locate, sidecars or ())))
        for name in ("path", "transcript"):
            if isinstance(path := getattr(self, name), str):
                object.__setattr__(self, name, locate(path) if path else None)

    @property
    def is_part(self) -> bool:
        return self.start_s is not None or self.end_s is not None

    @property
    def part(self) -> tuple[float, float]:
        """The start and the end that are meant; the end may be infinite."""
        return float(self.start_s or 0), math.inf if self.end_s is None else float(self.end_s)

    def includes(self, cue: Cue) -> bool:
        """Tell whether a cue's middle lies in the part that is meant. One without times does."""
        if cue.start_s is None or not self.is_part:
            return True
        return self.part[0] <= (cue.start_s + (cue.end_s or cue.start_s)) / 2 < self.part[1]


@dataclass(frozen=True, slots=True)
class Example:
    """A video with its genres, of which it has none if it is unlabelled.

    Attributes:
        fold: its fixed outer fold, if any.
        extra: the cells of a manifest's other columns, by heading.
        has_id: its id was given to it, and is neither its path nor its row's number.
        genre_ids: what a manifest's column of that name says, beside or in place of `genres`.
    """

    video: Video
    genres: tuple[str, ...] = ()
    fold: str = ""
    extra: Mapping[str, str] = field(default_factory=dict, compare=False)
    has_id: bool = field(default=False, compare=False)
    genre_ids: tuple[str, ...] = field(default=(), compare=False)

    def __post_init__(self) -> None:
        # One name, given as text, must not be read as its letters.
        genres = self.genres.split("|") if isinstance(self.genres, str) else self.genres or ()
        object.__setattr__(self, "genres", tuple(filter(None, map(str.strip, genres))))


@dataclass(frozen=True, slots=True)
class Genre:
    """One term of a genre list. No two of a list have the same `name`, or the same `id`.

    Attributes:
        description: what it means: a few phrases, or a definition and a scope note.
        parent: the name of the genre above it.
        id: the term's id in the user's vocabulary, if that has ids.
        other_names: synonyms, and its names in other languages. A label may give any of them.
        scheme: the address or title of the vocabulary that it comes from.
        narrower: the ids and names of the terms below it that `--depth` cut. A label that gives
            one of them counts for this genre.
    """

    name: str
    description: str = ""
    parent: str = ""
    id: str = ""
    other_names: tuple[str, ...] = ()
    scheme: str = ""
    narrower: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("other_names", "narrower"):  # JSON has no tuples.
            object.__setattr__(self, name, tuple(getattr(self, name)))


@dataclass(frozen=True, slots=True)
class Metadata:
    """The uploader's text, free of markup and of anything that is a label.

    `document` is the whole text of a blip.tv file less its XML tags, as the papers read it.
    """

    title: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    uploader: str = ""
    document: str = ""


@dataclass(frozen=True, slots=True)
class Cue:
    """A stretch of speech. Plain-text transcripts have no times."""

    text: str
    start_s: float | None = None
    end_s: float | None = None


@dataclass(frozen=True, slots=True)
class FramePlan:
    """Which pictures to decode.

    Attributes:
        count: equidistant frames, each from the middle of its share of the video.
        size: the longer side in pixels, at most; or both sides exactly, if `square`.
        square: stretch every frame to `size` × `size`, as image encoders expect.
        slack: a key frame may stand in for a target this close, as a share of the spacing.
    """

    count: int
    size: int
    square: bool = False
    slack: float = 0.0

    def __post_init__(self) -> None:
        if not (1 <= self.count <= 1000 and 1 <= self.size <= 4096 and 0 <= self.slack <= 0.5):
            raise ValueError("count must be 1 to 1000, size 1 to 4096, and slack 0 to 0.5")


@dataclass(frozen=True, slots=True)
class SoundPlan:
    """Which sound to decode: `count` equidistant windows of `seconds` each.

    With `overlap`, windows overlap as needed. Without, a sound too short for them all is cut
    into consecutive windows. A sound shorter than one window is a single, short window.
    """

    count: int
    seconds: float
    overlap: bool = False

    def __post_init__(self) -> None:
        if not (1 <= self.count <= 1000 and 0.1 <= self.seconds <= 600):
            raise ValueError("count must be 1 to 1000, and seconds 0.1 to 600")


@dataclass(frozen=True, slots=True)
class FileClock:
    """A whole file's length, and the timecode that it states for its start."""

    duration_s: float
    timecode_s: float = 0.0


@dataclass(frozen=True, slots=True, eq=False)
class Sample:
    """What one decode of a media file gave, as a player would show it.

    Attributes:
        frames: uint8 RGB arrays (height, width, 3); none if there is no picture.
        frame_times_s: from the start of the video; None for stills.
        windows: float32 mono arrays at `SAMPLE_RATE_HZ`; none if there is only silence.
        window_starts_s: from the start of the video.
        metadata: the container's own tags.
        subtitles: its embedded text subtitles, if they were asked for.
        duration_s: None for stills.
        damage: what is wrong with a file that decodes only in part, else empty.
        clock: of the whole file, even if this is a part; None for stills.
    """

    frames: tuple[np.ndarray, ...] = ()
    frame_times_s: tuple[float, ...] | None = None
    windows: tuple[np.ndarray, ...] = ()
    window_starts_s: tuple[float, ...] = ()
    metadata: Metadata = Metadata()
    subtitles: tuple[Cue, ...] = ()
    duration_s: float | None = None
    damage: str = ""
    clock: FileClock | None = None


def timestamp(time_s: float) -> str:
    """Write a time as WebVTT and PBCore do, such as 01:02:03.450."""
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds:03}"
