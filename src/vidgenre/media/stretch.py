"""What is asked for, and what comes back, when a file is read through a stretch at a time."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from vidgenre.records import Cue, FramePlan

if TYPE_CHECKING:
    import numpy as np

Part = tuple[float, float]
"""A start and an end, in seconds from the start of the file."""
WHOLE: Part = (0.0, math.inf)

LEVEL_S = 0.1
PICTURE, BLACK, BARS, NO_SIGNAL = range(4)
"""What a frame shows. The last is snow, or the plain screen that a recorder shows in its place."""
STEADY_DB = 4
"""The loudness of tone, hum or hiss varies by no more than this."""


@dataclass(frozen=True, slots=True)
class Outline:
    """What a file holds. Stills have no duration.

    Attributes:
        subtitles: all of the embedded text subtitles, if they were asked for.
    """

    duration_s: float | None = None
    has_picture: bool = False
    has_sound: bool = False
    subtitles: tuple[Cue, ...] = ()
    damage: str = ""


@dataclass(frozen=True, slots=True)
class StretchPlan:
    """What to decode between two times, which count from the start of the file.

    Attributes:
        times_s: where frames are wanted, in order.
        frames: the sizes in which each is wanted; the plans' counts play no part.
        sound: whether the samples are wanted.
        signals: whether the measures of `Stretch.signals` are wanted.
        threads: the cores that decoding a large picture may use.
    """

    start_s: float
    end_s: float
    times_s: tuple[float, ...] = ()
    frames: tuple[FramePlan, ...] = ()
    sound: bool = False
    signals: bool = False
    threads: int = 1


@dataclass(frozen=True, slots=True, eq=False)
class Stretch:
    """What a `StretchPlan` gave.

    Attributes:
        frames: by time and plan, the uint8 RGB frame on screen; absent where there is none.
        sound: float32 mono samples at `SAMPLE_RATE_HZ`, from the stretch's start.
        signals: for about eight frames a second, their `times_s`, their `changes` from the one
            before (0 to 1) and what they show (`kinds`); and the sound's `levels_db`, one
            for each `LEVEL_S`. A track that the file lacks has none.
    """

    frames: Mapping[tuple[float, FramePlan], np.ndarray] = field(default_factory=dict)
    sound: np.ndarray | None = None
    signals: Mapping[str, np.ndarray] = field(default_factory=dict)
    damage: str = ""


@dataclass(frozen=True, slots=True)
class Clip:
    """Some seconds of a video as a fragmented MP4, whose own clock is `lead_s` ahead.

    `end_s` is where the next clip starts. At the video's end it is `duration_s`.
    """

    data: bytes
    media_type: str
    lead_s: float
    end_s: float
    duration_s: float
