"""One video's extraction: ask the cache, decode once for what is missing, store."""

from __future__ import annotations

import logging
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from vidgenre.cache import Cache
from vidgenre.errors import MediaError, SetupError, VidgenreError
from vidgenre.extractors.base import Extractor, MediaExtractor, Reading, Shared
from vidgenre.extractors.metadata import UploaderText
from vidgenre.features import Features
from vidgenre.files import digest
from vidgenre.media import Decoder, fingerprint
from vidgenre.pretrained import Runtime
from vidgenre.records import Sample, Video
from vidgenre.results import Status

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Extracted:
    """A video's features by extractor.

    Attributes:
        video: with the title and uploader that its sidecars or tags gave.
        content: equal for videos with the same media or, lacking media, the same text.
        error: why it failed, or what is damaged if it is partial.
    """

    video: Video
    status: Status
    features: Mapping[Extractor, Features] = field(default_factory=dict)
    content: str = ""
    error: str | None = None


class NotCachedError(Exception):
    """An entry is missing, and computing it was not allowed."""

    def __init__(self, key: str) -> None:
        self.key = key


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
    try:
        item = _Item(video, extractors, cache, decoder, runtime, may_compute)
        text = item.features(UploaderText())
        features = {extractor: item.features(extractor) for extractor in extractors}
    except MediaError as error:
        return Extracted(video, "failed", error=str(error))
    except (VidgenreError, NotCachedError):
        raise
    except ImportError as error:
        raise SetupError(f"A library does not load ({error}). Install vidgenre again.") from error
    except Exception as error:  # One odd video must not end a run of thousands.
        log.debug("The extraction of %s failed.", video.id, exc_info=True)
        return failure(video, f"extraction failed ({error!r}). If it plays, report this as a bug.")
    return Extracted(
        replace(video, title=text.notes["title"], uploader=text.notes["uploader"]),
        "partial" if item.damage else "ok",
        features,
        item.fingerprint or (digest(*text.texts) if text else ""),
        " ".join(item.damage) or None,
    )


def failure(video: Video, problem: str) -> Extracted:
    """Return the result of a failed video; `problem` gives the cause and then the remedy."""
    return Extracted(video, "failed", error=f"{video.path or video.id}: {problem}")


class _Item:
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
        self.video, self.runtime = video, runtime
        self.fingerprint = fingerprint(video.path) if video.path else ""
        self.damage: list[str] = []
        self._wanted, self._cache, self._decoder = wanted, cache, decoder
        self._may_compute, self._media_damaged = may_compute, False
        self._remembered: dict[Hashable, Any] = {}
        self._samples: list[tuple[Reading, Sample]] = []

    def shared(self, name: Hashable, compute: Callable[[], Shared]) -> Shared:
        if name not in self._remembered:
            self._remembered[name] = compute()
        result: Shared = self._remembered[name]
        return result

    def pending(self) -> list[MediaExtractor]:
        return list(self._missing(self._wanted))

    def report(self, damage: str) -> None:
        self.damage.append(damage)

    def features(self, extractor: Extractor) -> Features:
        return self.shared(extractor, lambda: self._fetch(extractor))

    def sample(self, reading: Reading) -> Sample:
        for decoded, sample in self._samples:
            if _joined(decoded, reading) == decoded:
                return sample
        for missing in self._missing(self._wanted):
            reading = _joined(reading, missing.reading()) or reading
        assert self.video.path
        sample = self._decoder.decode(
            self.video.path, reading.frames, reading.sound, reading.subtitles
        )
        self._samples.append((reading, sample))
        return sample

    def _fetch(self, extractor: Extractor) -> Features:
        if not isinstance(extractor, MediaExtractor):
            return self._cached(extractor, extractor.subject(self), extractor.extract)
        if not self.video.path:
            return Features()

        def extract(item: _Item) -> Features:
            found = extractor.extract(item)
            return replace(
                found, notes={**found.notes, "damage": self.sample(extractor.reading()).damage}
            )

        features = self._cached(extractor, self.fingerprint, extract)
        if features.notes["damage"] and not self._media_damaged:
            self._media_damaged = True
            self.report(features.notes["damage"])
        return features

    def _cached(
        self, extractor: Extractor, subject: str | None, extract: Callable[[_Item], Features]
    ) -> Features:
        if subject is None or self._cache is None:
            return extract(self)
        key = digest(extractor.identity, subject)
        features = self._cache.get(key)
        if features is None:
            if not self._may_compute():
                raise NotCachedError(key)
            features = extract(self)
            self._cache.put(key, features)
        return features

    def _missing(self, extractors: Sequence[Extractor]) -> Iterator[MediaExtractor]:
        for extractor in extractors:
            if not isinstance(extractor, MediaExtractor):
                yield from self._missing(extractor.upstream())
            elif extractor not in self._remembered and (
                self._cache is None
                or digest(extractor.identity, self.fingerprint) not in self._cache
            ):
                yield extractor


def _joined(a: Reading, b: Reading) -> Reading | None:
    """Return one reading that serves both, or None if their plans differ."""
    if (a.frames and b.frames and a.frames != b.frames) or (
        a.sound and b.sound and a.sound != b.sound
    ):
        return None
    return Reading(a.frames or b.frames, a.sound or b.sound, a.subtitles or b.subtitles)
