"""One video's extraction: ask the cache, decode once for what is missing, store."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vidgenre.errors import MediaError, SetupError, VidgenreError
from vidgenre.extraction.extractors.appearance import Appearance, needs_sound
from vidgenre.extraction.extractors.extractor import Extractor, MediaExtractor, Reading, Shared
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.extraction.plan import Plan
from vidgenre.features import Features
from vidgenre.media import Decoder, fingerprint
from vidgenre.media.source import naming_disk_errors
from vidgenre.networks import Checkpoint, Runtime
from vidgenre.records import Sample, Video
from vidgenre.remote import Address, Location
from vidgenre.results import Status
from vidgenre.store.feature_cache import Cache
from vidgenre.store.files import digest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extracted:
    """A video's features by extractor.

    Attributes:
        video: with the title and uploader that its sidecars or tags gave.
        content: equal for videos with the same media or, lacking media, the same uploader's text,
            or else transcript. The parts of one file share it, which keeps them in one fold.
        error: why it failed, or what is damaged if it is partial.
        first_look_only: a first look at its file was enough, so nothing listened to it.
    """

    video: Video
    status: Status
    features: Mapping[Extractor, Features] = field(default_factory=dict)
    content: str = ""
    error: str | None = None
    first_look_only: bool = False


class NotCachedError(Exception):
    """An entry is missing, and computing it was not allowed."""


def extract_one(
    video: Video,
    extractors: Sequence[Extractor],
    cache: Cache | None,
    decoder: Decoder,
    runtime: Runtime,
    may_compute: Callable[[], bool] = lambda: True,
) -> Extracted:
    """Run the extractors on one video. What is wrong with it alone gives a `failed` result.

    Raises:
        VidgenreError: the fault is in the call or the machine, so no other video would pass.
        NotCachedError: `may_compute`, which is asked before each costly step, said no.
    """
    plan = Plan.of(extractors)
    try:
        item = VideoItem(video, plan.extractors, cache, decoder, runtime, may_compute)
        text = item.features(UploaderText())
        first = {one: item.features(one) for one in plan.first_look}
        is_enough = bool(plan.is_enough and plan.is_enough(first))
        for look in plan.skippable if is_enough else ():
            item.remember(look, item.features(look.first))
        features = {extractor: item.features(extractor) for extractor in plan}
        content = item.fingerprint or _text_content(video, text)
    except Exception as error:
        return failure_from(video, error)
    return Extracted(
        replace(video, title=text.notes["title"], uploader=text.notes["uploader"]),
        "partial" if item.damage else "ok",
        features,
        content,
        " ".join(item.damage) or None,
        first_look_only=is_enough and bool(video.path),
    )


def _text_content(video: Video, text: Features) -> str:
    if (video.is_part or not text) and video.transcript and video.transcript.is_file():
        return fingerprint(video.transcript)
    return digest(*text.texts) if text else ""


def failure_from(video: Video, error: Exception) -> Extracted:
    """Return the result of a video that raised `error`, or raise what no video would pass."""
    if isinstance(error, MediaError):
        return Extracted(video, "failed", error=str(error))
    if isinstance(error, VidgenreError | NotCachedError):
        raise error
    if isinstance(error, ImportError):
        raise SetupError(f"A library does not load ({error}). Install vidgenre again.") from error
    # One odd video must not end a run of thousands.
    log.debug("The extraction of %s failed.", video.id, exc_info=error)
    return failure(video, f"extraction failed ({error!r}). If it plays, report this as a bug.")


def failure(video: Video, problem: str) -> Extracted:
    """Return the result of a failed video; `problem` gives the cause and then the remedy."""
    return Extracted(video, "failed", error=f"{video.path or video.id}: {problem}")


class VideoItem:
    """The `Item` that extractors see."""

    def __init__(
        self,
        video: Video,
        wanted: Sequence[Extractor],
        cache: Cache | None,
        decoder: Decoder,
        runtime: Runtime,
        may_compute: Callable[[], bool],
    ) -> None:
        if isinstance(video.path, Address):  # The key and the decoding must be of the same file.
            video = replace(video, path=video.path.looked_up())
        self.video, self.runtime = video, runtime
        self.fingerprint = fingerprint(video.path) if video.path else ""
        self._media_key = self.fingerprint
        if video.is_part:
            self._media_key = digest(self.fingerprint, str(video.part))
        self.last_change = _last_change(video.path) if video.path else ""
        self.damage: list[str] = []
        self._wanted, self._cache, self._decoder = wanted, cache, decoder
        self._may_compute, self._media_damaged = may_compute, False
        self._remembered: dict[Hashable, Any] = {}
        self._samples: list[tuple[Reading, Sample]] = []
        self._decoded: Callable[[Reading], Sample] | None = None

    def window(
        self,
        name: str,
        wanted: Sequence[Extractor],
        known: Mapping[Extractor, Features],
        decoded: Callable[[Reading], Sample] | None,
    ) -> VideoItem:
        """Return an item for a window of this file, whose entries are cached under `name`.

        The features that are `known` and the samples that are `decoded` stand in for the file's
        own. Without the latter, whatever is costly and not cached raises `NotCachedError`.
        """
        window = copy.copy(self)
        window._media_key, window._wanted = digest(self.fingerprint, name), wanted
        window._remembered, window._decoded = dict(known.items()), decoded
        window._may_compute = lambda: decoded is not None and self._may_compute()
        window.damage, window._media_damaged = [], False
        return window

    def shared(self, name: Hashable, compute: Callable[[], Shared]) -> Shared:
        if name not in self._remembered:
            self._remembered[name] = compute()
        result: Shared = self._remembered[name]
        return result

    def remember(self, extractor: Extractor, features: Features) -> None:
        """Give these features to whatever asks for the extractor's, without running it."""
        self._remembered[extractor] = features

    def pending(self) -> list[MediaExtractor]:
        return list(self._missing(self._wanted))

    def report(self, damage: str) -> None:
        self.damage.append(damage)

    def features(self, extractor: Extractor) -> Features:
        if extractor in self._remembered:
            known: Features = self._remembered[extractor]
            return known
        if isinstance(extractor, MediaExtractor) and not self.video.path:
            return Features()
        keys = self._keys(extractor)
        found = self._stored(keys)
        if found is None:
            if keys and not self._may_compute():
                raise NotCachedError
            if keys and _uses_number_format(extractor):
                self.runtime.activate()  # The number format was a forecast until now.
                keys = self._keys(extractor)
                found = self._stored(keys)
        if found is None:
            found = self._store(extractor, keys, extractor.extract(self))
        if isinstance(extractor, MediaExtractor) and found.notes["damage"]:
            if not self._media_damaged:
                self.report(found.notes["damage"])
            self._media_damaged = True
        self._remembered[extractor] = found
        return found

    def sample(self, reading: Reading) -> Sample:
        if self._decoded:
            return self._decoded(reading)
        for decoded, sample in self._samples:
            if _joined(decoded, reading) == decoded:
                return sample
        for missing in self._missing(self._wanted):
            reading = _joined(reading, missing.reading()) or reading
        assert self.video.path
        if any(map(_uses_number_format, self._missing(self._wanted))):
            self.runtime.prepare()
        sample = self._decoder.decode(
            self.video.path, reading.frames, reading.sound, reading.subtitles, self.video.part
        )
        self._samples.append((reading, sample))
        if reading.frames:
            self._cache_appearance(Appearance(reading.frames), sample)
        return sample

    def _cache_appearance(self, appearance: Appearance, sample: Sample) -> None:
        """Describe frames that are decoded anyway, so that a later sync need not decode them."""
        if self._cache and appearance not in self._wanted and any(self._missing([appearance])):
            seen = appearance.of_frames(sample)
            if not needs_sound(seen):
                self._store(appearance, self._keys(appearance), seen)

    def _keys(self, extractor: Extractor) -> tuple[str, ...]:
        """Return the keys under which an entry may be; none if it is not cached.

        Features of damaged media go under a second key, which lapses when the file is touched:
        its missing bytes may arrive later, between the blocks that the fingerprint reads.
        """
        if self._cache is None:
            return ()
        if isinstance(extractor, MediaExtractor):
            key = digest(extractor.cache_name, self._media_key)
            keys = [key, digest(key, self.last_change)]
        else:
            subject = extractor.subject(self)
            keys = [] if subject is None else [digest(extractor.identity, subject)]
        if _uses_number_format(extractor):
            keys = [digest(key, self.runtime.number_format) for key in keys]
        return tuple(keys)

    def _stored(self, keys: Sequence[str]) -> Features | None:
        entries = (self._cache.get(key) for key in keys if self._cache)
        return next((entry for entry in entries if entry is not None), None)

    def _store(self, extractor: Extractor, keys: Sequence[str], found: Features) -> Features:
        damage = ""
        if isinstance(extractor, MediaExtractor):
            damage = self.sample(extractor.reading()).damage
            found = replace(found, notes={**found.notes, "damage": damage})
        if keys and self._cache:
            self._cache.put(keys[-1 if damage else 0], found)
        return found

    def _missing(self, extractors: Sequence[Extractor]) -> Iterator[MediaExtractor]:
        for extractor in extractors:
            if not isinstance(extractor, MediaExtractor):
                yield from self._missing(extractor.upstream())
            elif extractor not in self._remembered and not (
                self._cache and any(key in self._cache for key in self._keys(extractor))
            ):
                yield extractor


def _uses_number_format(extractor: Extractor) -> bool:
    """Tell whether an extractor names a network, or says that its rounding follows theirs."""
    return getattr(extractor, "uses_number_format", False) or any(
        isinstance(setting, Checkpoint) for setting in vars(extractor).values()
    )


def _last_change(path: Location) -> str:
    if isinstance(path, Address):
        return str(path.state)
    with naming_disk_errors(path):
        status = path.stat()
    return f"{status.st_mtime_ns} {status.st_ctime_ns}"


def _joined(a: Reading, b: Reading) -> Reading | None:
    """Return one reading that serves both, or None if their plans differ."""
    if (a.frames and b.frames and a.frames != b.frames) or (
        a.sound and b.sound and a.sound != b.sound
    ):
        return None
    return Reading(a.frames or b.frames, a.sound or b.sound, a.subtitles or b.subtitles)
