"""Reading a whole file, a stretch at a time, in memory that does not grow with its length."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property

import av
import numpy as np

from vidgenre.media import reading, signals
from vidgenre.media.container import Container
from vidgenre.media.framing import Framing
from vidgenre.media.picture import Screen
from vidgenre.media.playback import Playback, Shown
from vidgenre.media.remuxing import remux
from vidgenre.media.segmented import open_media
from vidgenre.media.sound import SoundReader
from vidgenre.media.stretch import Clip, Outline, Stretch, StretchPlan
from vidgenre.media.survey import Extent
from vidgenre.media.texts import read_all_subtitles
from vidgenre.records import FramePlan
from vidgenre.remote import Location


class Scanner:
    """One open file. Picture and sound are read apart, since a file may store them far apart."""

    def __init__(self, path: Location, media: Container | None = None) -> None:
        self._files = ExitStack()
        self._playback: Playback | None = None
        self._sound: SoundReader | None = None
        self._media = media or self._files.enter_context(open_media(path))
        self._extents = reading.checked_survey(self._media)
        self._media.keep_exact_times()
        apart = self._media.apart()
        self._heard = Scanner(path, apart) if apart else self

    def close(self) -> None:
        self._files.close()

    def outline(self, subtitles: bool) -> Outline:
        extents = self._extents
        cues = read_all_subtitles(self._media, extents) if subtitles else ()
        self._playback = None  # It has lost its place.
        tracks = bool(extents.video), bool(self._heard._extents.audio)
        return Outline(extents.duration_s, *tracks, cues, extents.damage)

    def read(self, plan: StretchPlan) -> Stretch:
        found, extents = Stretch(), self._extents
        if _reaches(extents.video, extents.zero_s + plan.start_s) and (
            plan.signals or plan.times_s
        ):
            found = self._pictures(plan)
        heard = self._heard._extents
        if _reaches(heard.audio, heard.zero_s + plan.start_s) and (plan.signals or plan.sound):
            found = self._heard._with_sound(found, plan)
        return found

    def clip(self, start_s: float) -> Clip:
        self._playback = self._sound = None  # They lose their places.
        return remux(self._media, self._extents, self._heard._media, self._heard._extents, start_s)

    def _sound_reader(self) -> SoundReader:
        extents, media = self._extents, self._media
        assert extents.audio
        if media.format == "mov" and not media.sequential:
            # Its index is large, and leads straight back to either track: one opening serves both.
            self._playback = None
            return SoundReader(media, extents.audio)
        if self._sound is None:
            own = media.again() if extents.video else media
            own.sequential = media.sequential
            self._sound = SoundReader(own, extents.audio)
        return self._sound

    @cached_property
    def _screen(self) -> Screen:
        return Screen(self._media.video)

    def _with_sound(self, found: Stretch, plan: StretchPlan) -> Stretch:
        reader, zero_s = self._sound_reader(), self._extents.zero_s
        faults = reader.faults
        sound = reader.stretch(zero_s + plan.start_s, zero_s + plan.end_s)
        levels = {"levels_db": signals.levels_db(sound)} if plan.signals else {}
        damaged = reader.faults - faults > reading.STRAY_SOUND_FAULTS
        return replace(
            found,
            sound=sound if plan.sound else None,
            signals={**found.signals, **levels},
            damage=found.damage or (reading.BAD_SOUND if damaged else ""),
        )

    def _pictures(self, plan: StretchPlan) -> Stretch:
        extent, zero_s = self._extents.video, self._extents.zero_s
        assert extent
        self._playback = playback = self._playback or Playback(self._media, extent, plan.threads)
        faults, self._media.broken = playback.faults, False
        due = [time_s for time_s in plan.times_s if time_s + zero_s <= extent.end_s]
        frames: dict[tuple[float, FramePlan], np.ndarray] = {}
        times_s, thumbnails = [], []
        shown = playback.play(zero_s + plan.start_s, zero_s + plan.end_s)
        for time_s, until_s, frame in _with_ends(shown):
            if plan.signals:
                times_s.append(time_s - zero_s)
                thumbnails.append(self._screen.thumbnail(frame, *signals.THUMBNAIL))
            while due and due[0] + zero_s < until_s:
                wanted_s = due.pop(0)
                frames |= {(wanted_s, one): self._framed(frame, one) for one in plan.frames}
        measures = _measures(times_s, np.array(thumbnails), plan.start_s) if times_s else {}
        damage = reading.BAD_PICTURES if playback.faults > faults else ""
        return Stretch(frames, None, measures, reading.BROKEN if self._media.broken else damage)

    def _framed(self, frame: av.VideoFrame, plan: FramePlan) -> np.ndarray:
        """Cut bars from each frame by itself, since the items of a programme differ in shape."""
        framing = Framing(plan)
        framing.add(self._screen.show(frame), self._screen.render)
        return framing.finish()[0]


def _reaches(track: Extent | None, time_s: float) -> bool:
    return track is not None and time_s < track.end_s


def _with_ends(frames: Iterator[Shown]) -> Iterator[tuple[float, float, av.VideoFrame]]:
    """Yield each frame with the times between which it is on screen."""
    current = next(frames, None)
    while current:
        following = next(frames, None)
        yield current[0], following[0] if following else np.inf, current[1]
        current = following


def _measures(
    times_s: list[float], thumbnails: np.ndarray, start_s: float
) -> dict[str, np.ndarray]:
    measures = {
        "times_s": np.array(times_s),
        "changes": np.append(np.float16(0), signals.changes(thumbnails)),
        "kinds": signals.kinds(thumbnails),
    }
    # The frame before the stretch served only to measure the first change.
    return {
        name: values[measures["times_s"] >= start_s - 1e-6] for name, values in measures.items()
    }
