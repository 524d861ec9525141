"""The features of one file's windows: from the cache, or else decoded and extracted."""

from __future__ import annotations

import math
from bisect import bisect_left, insort
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np

from vidgenre.extraction import Options
from vidgenre.extraction.extractors.embedded_text import Container, file_clock
from vidgenre.extraction.extractors.extractor import Extractor, MediaExtractor, Reading
from vidgenre.extraction.extractors.listening import PASS_S
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.extraction.extractors.speech import Speech, written_speech
from vidgenre.extraction.extractors.timecodes import miss_the_file, on_file_clock
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.extraction.item import NotCachedError, VideoItem
from vidgenre.features import Features
from vidgenre.media import Decoder
from vidgenre.media.source import past_the_end
from vidgenre.media.stretch import Outline, Stretch, StretchPlan
from vidgenre.model import Model
from vidgenre.model.model import VideoFeatures
from vidgenre.networks import Runtime
from vidgenre.records import SAMPLE_RATE_HZ, SOURCES, Cue, Sample, Video
from vidgenre.store.feature_cache import Cache
from vidgenre.store.files import digest
from vidgenre.timelines.boundaries import Signals
from vidgenre.timelines.decoding import decoded
from vidgenre.timelines.windows import PASSAGE_S, Window, in_order, on_grid, passages, pooled

# What is decoded at a time. It bounds the memory, and what a killed run loses.
STRETCH_S = 60.0
# Raise this when the outline or the signals change.
_VERSION = "3"
_WAITING_WINDOWS = 32
_JOINED_GAP_S = 8.0
_CONTEXT_S = 20.0
_SILENCE = 1e-4
_HEARING = "hearing"  # The source of the windows that Whisper transcribes.


@dataclass(frozen=True)
class Resources:
    """What the files of a run share: a decoder, which feeds the networks' threads."""

    cache: Cache
    decoder: Decoder
    runtime: Runtime
    pool: Executor
    options: Options


class Recording:
    """One file, read once through and then looked at more closely where it is asked.

    Attributes:
        start_s, end_s: what the timeline covers. They are equal if nothing has times.
        cues: the timed speech.
        whole: the features that speak for all of it: the uploader's text, stills, plain text.
        found: the features of each window that has been looked at.
        damage: what could not be read.
    """

    def __init__(self, video: Video, model: Model, resources: Resources) -> None:
        self.video, self._resources = video, resources
        self._extractors = extractors_by_source(model)
        within = [*_within(map(tuple, self._extractors.values()))]
        self._speech = [one for one in within if isinstance(one, Speech)]
        recognition = next((one for one in within if isinstance(one, Recognition)), None)
        self._extractors[_HEARING] = [recognition] if recognition else []
        readings = (one.reading() for one in within if isinstance(one, MediaExtractor))
        self._frame_plans = tuple(dict.fromkeys(r.frames for r in readings if r.frames))
        self._item = VideoItem(
            video, [], resources.cache, resources.decoder, resources.runtime, lambda: True
        )
        self.damage = self._item.damage
        self.found: dict[Window, VideoFeatures] = {}
        self._seen: dict[str, list[Window]] = {source: [] for source in self._extractors}
        self._waiting: deque[tuple[Window, Future[VideoFeatures]]] = deque()

        self.title: str = self._item.features(UploaderText()).notes["title"]
        cues = written_speech(self._item, recognition, needs_times=True) if recognition else ()
        self._outline = outline = self._read_outline(not cues and self._reads_own_subtitles())
        is_plain = any(cue.start_s is None for cue in cues)
        self.cues = [] if is_plain else in_order(cues or self._own_subtitles())
        untimed = {"metadata": True, "speech": is_plain, "frames": outline.duration_s is None}
        self.whole = {
            extractor: self._item.features(extractor)
            for source in filter(untimed.get, untimed)
            for extractor in self._extractors[source]
        }
        if cues or self.cues or not outline.has_sound:
            self._extractors[_HEARING] = []
        self.duration_s = outline.duration_s or (self.cues[-1].end_s if self.cues else 0) or 0.0
        self.start_s, self.end_s = video.part[0], min(video.part[1], self.duration_s)
        if self.start_s >= self.end_s > 0:
            file = video.path or video.transcript or Path(video.id)
            raise past_the_end(file, self.start_s, self.duration_s)
        self.signals = Signals()

    def read_through(self, to_hear: Sequence[Window] = ()) -> None:
        """Decode the file in one pass, and take a coarse look at its frames and subtitles.

        Args:
            to_hear: some of `unheard`. They are transcribed meanwhile, on the cores that wait.
        """
        if self.has_times:
            places = range(int(self.start_s / STRETCH_S), math.ceil(self.end_s / STRETCH_S))
            self.signals = self._read_stretches([place * STRETCH_S for place in places], to_hear)
        written, self.cues = self.cues, []
        self._add_speech(written)
        self._add_heard(to_hear)

    def unheard(self, start_s: float = 0.0, end_s: float = math.inf) -> list[Window]:
        """Return the stretches between two times whose speech could yet be transcribed."""
        if not self._extractors[_HEARING]:
            return []
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        places = range(int(start_s / PASS_S), math.ceil(end_s / PASS_S))
        times_s = ((at * PASS_S, min((at + 1) * PASS_S, self.duration_s)) for at in places)
        return [one for a, b in times_s if (one := Window(a, b, _HEARING)) not in self.found]

    def _add_speech(self, cues: Sequence[Cue]) -> None:
        cues = [c for c in cues if self.video.includes(c) and (c.start_s or 0) < self.end_s]
        self.cues = sorted([*self.cues, *cues], key=attrgetter("start_s"))
        self.look(passages(cues, PASSAGE_S))

    def _add_heard(self, windows: Iterable[Window]) -> None:
        for window in windows:
            (heard,) = self.found[window].values()
            cues = in_order(Cue(*cue) for cue in zip(heard.texts, heard.times_s, strict=True))
            self._add_speech([replace(c, end_s=min(c.end_s or 0, window.end_s)) for c in cues])

    @property
    def has_times(self) -> bool:
        """Whether there is a picture or a sound that runs in time, and not a transcript alone."""
        return self._outline.duration_s is not None

    def hears_sound(self) -> bool:
        """Tell whether the model has made anything of the sound."""
        return any(any(self.found[window].values()) for window in self._seen["sound"])

    def grid(self, source: str, start_s: float, end_s: float, coarse: bool = False) -> list[Window]:
        """Return the windows of frames or sound between two times, if the file has any."""
        has = self._outline.has_picture if source == "frames" else self._outline.has_sound
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        wanted = has and self._extractors[source]
        return on_grid(source, start_s, end_s, self.duration_s, coarse=coarse) if wanted else []

    def seen(self, source: str, start_s: float = 0.0, end_s: float = math.inf) -> list[Window]:
        """Return, in order, the windows looked at so far whose middles lie between two times."""
        windows, middle = self._seen[source], attrgetter("middle_s")
        first, last = (bisect_left(windows, time_s, key=middle) for time_s in (start_s, end_s))
        return windows[first:last]

    def look(self, windows: Iterable[Window]) -> bool:
        """Get these windows' features, and tell whether any of them is new."""
        new = sorted({window for window in windows if window not in self.found})
        for window in self._not_cached(w for w in new if w.source == "speech"):
            self._submit(window, Stretch(), 0.0)
        # Whether the sound is needed may depend on what the other sources hold around it.
        for source in ("frames", _HEARING, "sound"):
            own = [window for window in new if window.source == source]
            runs = _runs(self._not_cached(own))
            wanted = {StretchPlan(run[0].start_s, run[-1].end_s): run for run in runs}
            self._decode(wanted, "Transcribing" if source == _HEARING else None)
            if source == _HEARING:
                self._add_heard(own)
        return bool(new)

    def _reads_own_subtitles(self) -> bool:
        """Tell whether `tag` takes the file's subtitles for its speech. Forced ones are not."""
        embedded = self._item.features(Container())
        return bool(embedded) and any(self._item.features(s) is embedded for s in self._speech)

    def _own_subtitles(self) -> Sequence[Cue]:
        """Return the file's subtitles, unless their times are of no use."""
        clock = file_clock(self._item)
        cues = on_file_clock(self._outline.subtitles, clock)
        return () if miss_the_file(cues, clock) else cues

    def _read_outline(self, subtitles: bool) -> Outline:
        if not (path := self.video.path):
            return Outline()

        def read() -> Features:
            one = self._resources.decoder.outline(path, subtitles)
            cues = [(cue.text, cue.start_s, cue.end_s) for cue in one.subtitles]
            facts = [one.duration_s, one.has_picture, one.has_sound]
            return Features(notes={"facts": facts, "cues": cues, "damage": one.damage})

        name = f"outline {subtitles}"
        notes = (self._stored(name) or self._store(name, read())).notes
        duration_s, has_picture, has_sound = notes["facts"]
        return Outline(duration_s, has_picture, has_sound, tuple(Cue(*c) for c in notes["cues"]))

    def _read_stretches(self, starts_s: Sequence[float], to_hear: Sequence[Window]) -> Signals:
        """Take the first look at consecutive stretches, and return their signals."""
        stored = {start_s: self._stored(f"signals {start_s}") for start_s in starts_s}
        wanted = {}
        for start_s, signals in stored.items():
            end_s = min(start_s + STRETCH_S, self.duration_s)
            heard = [window for window in to_hear if start_s <= window.start_s < end_s]
            missing = self._not_cached([*self.grid("frames", start_s, end_s, coarse=True), *heard])
            if signals is None or missing:
                wanted[StretchPlan(start_s, end_s, signals=signals is None)] = missing
        stored |= self._decode(wanted, "Minutes read")
        arrays = [one.arrays for one in stored.values() if one is not None]
        return Signals.joined(arrays, starts_s[0])

    def _keys(self, name: str) -> tuple[str, str]:
        """As for an extractor: what is damaged is kept only until the file is touched."""
        key = digest("timeline", _VERSION, name, self._item.fingerprint)
        return key, digest(key, self._item.last_change)

    def _stored(self, name: str) -> Features | None:
        for key in self._keys(name):
            if (entry := self._resources.cache.get(key)) is not None:
                self._report([entry.notes["damage"]])
                return entry
        return None

    def _store(self, name: str, entry: Features) -> Features:
        self._resources.cache.put(self._keys(name)[bool(entry.notes["damage"])], entry)
        self._report([entry.notes["damage"]])
        return entry

    def _report(self, damage: Iterable[str]) -> None:
        self.damage += [problem for problem in damage if problem and problem not in self.damage]

    def _not_cached(self, windows: Iterable[Window]) -> list[Window]:
        """Take from the cache the windows that it has, and return the others."""
        missing = []
        for window in windows:
            try:
                self._keep(window, self._extract(window, self._known(window), None))
            except NotCachedError:
                missing.append(window)
        return missing

    def _decode(
        self, wanted: Mapping[StretchPlan, Sequence[Window]], stage: str | None
    ) -> dict[float, Features]:
        """Decode stretches, get their windows' features, and return any signals by their starts."""
        signals, options = {}, self._resources.options
        if wanted:
            assert self.video.path
            plans = [self._with_windows(plan, windows) for plan, windows in wanted.items()]
            reading = decoded(self.video.path, plans, self._resources.decoder, options.time_limit_s)
            with closing(reading):
                for done, (plan, windows) in enumerate(wanted.items()):
                    if stage:
                        options.advance(stage, done, len(plans))
                    stretch = next(reading)
                    for window in windows:
                        self._submit(window, stretch, plan.start_s)
                    if plan.signals:
                        found = Features(stretch.signals, notes={"damage": stretch.damage})
                        signals[plan.start_s] = self._store(f"signals {plan.start_s}", found)
        self._collect()
        if stage and wanted:
            options.advance(stage, len(wanted), len(wanted))
        return signals

    def _with_windows(self, plan: StretchPlan, windows: Sequence[Window]) -> StretchPlan:
        times_s = tuple(window.middle_s for window in windows if window.source == "frames")
        sound = any(window.source != "frames" for window in windows)
        return replace(plan, times_s=times_s, frames=self._frame_plans, sound=sound)

    def _submit(self, window: Window, stretch: Stretch, start_s: float) -> None:
        sample = partial(_sample, window, stretch, start_s)
        done = self._resources.pool.submit(self._extract, window, self._known(window), sample)
        self._waiting.append((window, done))
        self._collect(leave=_WAITING_WINDOWS)

    def _collect(self, leave: int = 0) -> None:
        while len(self._waiting) > leave:
            window, done = self._waiting.popleft()
            self._keep(window, done.result())

    def _keep(self, window: Window, features: VideoFeatures) -> None:
        self._report(one.notes.get("damage", "") for one in features.values())
        self.found[window] = features
        insort(self._seen[window.source], window, key=attrgetter("middle_s"))

    def _known(self, window: Window) -> dict[Extractor, Features]:
        """Return what a window's extractors get when they ask for others' features."""
        if window.source == "speech":
            times_s = tuple(cue.start_s for cue in window.cues)
            spoken = Features(texts=tuple(cue.text for cue in window.cues), times_s=times_s)
            return dict.fromkeys(self._speech, spoken)
        known: dict[Extractor, Features] = {}
        if window.source == "sound":
            for source in ("frames", "speech", "metadata"):
                near = self.seen(source, window.start_s - _CONTEXT_S, window.end_s + _CONTEXT_S)
                known |= dict.fromkeys(self._extractors[source], Features())
                known |= pooled([self.found[one] for one in without_overlaps(near)])
        return known

    def _extract(
        self, window: Window, known: VideoFeatures, sample: Callable[[Reading], Sample] | None
    ) -> VideoFeatures:
        wanted = self._extractors[window.source]
        item = self._item.window(window.name, wanted, known, sample)
        return {extractor: item.features(extractor) for extractor in wanted}


def extractors_by_source(model: Model) -> dict[str, list[Extractor]]:
    """Return what a model's channels read of each source."""
    found: dict[str, list[Extractor]] = {source: [] for source in SOURCES}
    for one in reversed(model.generations):
        for name, extractor in one.recipe.extractors.items():
            own = found[one.recipe.channels[name].source]
            if name not in one.muted and extractor not in own:
                own.append(extractor)
    return found


def without_overlaps(windows: Iterable[Window]) -> list[Window]:
    """Drop each window that lies inside another, as a phrase does in its passage."""
    kept: list[Window] = []
    for window in sorted(windows, key=lambda window: (window.start_s, -window.end_s)):
        if not kept or window.end_s > kept[-1].end_s:
            kept.append(window)
    return kept


def _within(values: Iterable[object]) -> Iterator[Extractor]:
    """Yield the extractors among some values, and all those that their settings hold."""
    for value in values:
        if isinstance(value, Extractor):
            yield value
            yield from _within(vars(value).values())
        elif isinstance(value, tuple):
            yield from _within(value)


def _runs(windows: Sequence[Window]) -> list[list[Window]]:
    """Group windows that lie close, so that each group is decoded in one go."""
    runs: list[list[Window]] = []
    for window in windows:
        if (
            not runs
            or window.start_s - runs[-1][-1].end_s > _JOINED_GAP_S
            or window.end_s - runs[-1][0].start_s > STRETCH_S
        ):
            runs.append([])
        runs[-1].append(window)
    return runs


def _sample(window: Window, stretch: Stretch, start_s: float, reading: Reading) -> Sample:
    """Return a window as if it were a whole file's sample; `start_s` is the stretch's."""
    sample = Sample(duration_s=window.end_s, damage=stretch.damage)
    if reading.frames and (window.middle_s, reading.frames) in stretch.frames:
        frame = stretch.frames[window.middle_s, reading.frames]
        sample = replace(sample, frames=(frame,), frame_times_s=(window.middle_s,))
    if reading.sound and stretch.sound is not None:
        first, last = (
            round((s - start_s) * SAMPLE_RATE_HZ) for s in (window.start_s, window.end_s)
        )
        sound = stretch.sound[first:last]
        if np.abs(sound).max(initial=0) > _SILENCE:
            sample = replace(sample, windows=(sound,), window_starts_s=(window.start_s,))
    return sample
