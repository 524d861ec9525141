"""What an extractor is, and what it may ask about the video in hand."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol, TypeVar

from vidgenre.features import Features
from vidgenre.networks import Runtime
from vidgenre.records import FramePlan, Sample, SoundPlan, Video
from vidgenre.store.files import digest

Shared = TypeVar("Shared")
# Raise this when some files' sound is decoded differently.
_SOUND_VERSION = "2"
# Stored features have keys from before this setting, so it counts only where it is on.
_EXACT = ("approximate", False)


def settings_of(record: Any) -> dict[str, Any]:
    """Return a record's fields for a key."""
    return asdict(record, dict_factory=lambda pairs: dict(p for p in pairs if p != _EXACT))


@dataclass(frozen=True)
class Reading:
    """What an extractor needs decoded."""

    frames: FramePlan | None = None
    sound: SoundPlan | None = None
    subtitles: bool = False


class Item(Protocol):
    """The video in hand. Everything is fetched when first asked for, and then remembered."""

    video: Video
    runtime: Runtime

    def features(self, extractor: Extractor) -> Features:
        """Return another extractor's output, from the cache if it is there."""

    def sample(self, reading: Reading) -> Sample:
        """Return the decoded media. One decode serves all the extractors that lack an entry."""

    def shared(self, name: Hashable, compute: Callable[[], Shared]) -> Shared:
        """Return work that several extractors need, computed once for this video."""

    def pending(self) -> list[MediaExtractor]:
        """Return the wanted media extractors that have no entry yet, which may share work."""

    def report(self, damage: str) -> None:
        """Record that part of the video's files cannot be read, which makes it `partial`."""


@dataclass(frozen=True)
class Extractor(ABC):
    """A step whose fields are all the settings that its output depends on.

    Raise `version` when a change to the code changes the output.
    """

    version: ClassVar[int] = 1

    @abstractmethod
    def extract(self, item: Item) -> Features:
        """Compute the features."""

    def upstream(self) -> tuple[Extractor, ...]:
        """The extractors whose output this one may ask for."""
        return ()

    def first_look(self) -> Extractor:
        """What stands in for it in a quick first look at a video."""
        return self

    def subject(self, item: Item) -> str | None:
        """The content that the output is cached under; None where it is too cheap to cache."""
        return None

    @cached_property
    def identity(self) -> str:
        """The rest of the cache key. Override it if a field is not JSON."""
        settings = json.dumps(settings_of(self), sort_keys=True)
        return digest(type(self).__name__, str(self.version), settings)


@dataclass(frozen=True)
class MediaExtractor(Extractor):
    """An extractor of decoded media, cached under the file's content."""

    @abstractmethod
    def reading(self) -> Reading:
        """What must be decoded."""

    @cached_property
    def cache_name(self) -> str:
        """Its `identity`, and how sound is decoded if it reads any.

        The two are apart because a library keeps uploads' features, without their files, under
        the identity. Those stay of use when only the decoding has changed.
        """
        return digest(self.identity, _SOUND_VERSION) if self.reading().sound else self.identity

    def first_look(self) -> Extractor:
        return Nothing() if self.reading().sound else self


@dataclass(frozen=True)
class Nothing(Extractor):
    """Stands in for an extractor that is not run."""

    def extract(self, item: Item) -> Features:
        return Features()


def with_upstream(extractors: Iterable[Extractor]) -> Iterator[Extractor]:
    """Yield each extractor, after all those whose output it may ask for."""
    for extractor in extractors:
        yield from with_upstream(extractor.upstream())
        yield extractor
