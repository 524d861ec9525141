"""Extractors that run another one only for the videos that need it.

They store nothing themselves, so the cache holds the same entries whatever the condition.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from vidgenre.extraction.extractors.extractor import Extractor, Item
from vidgenre.features import Features
from vidgenre.store.files import digest


@dataclass(frozen=True)
class SecondLook(Extractor):
    """The features of `second`, unless the run's `Plan` finds that those of `first` are enough.

    If the second look `is_usual`, what it reads is decoded along with the first's, and the file is
    opened once. Otherwise that would decode the sound of many videos in vain.
    """

    first: Extractor
    second: Extractor
    is_usual: bool = False

    def upstream(self) -> tuple[Extractor, ...]:
        return (self.first, self.second) if self.is_usual else (self.first,)

    def extract(self, item: Item) -> Features:
        return item.features(self.second)

    @cached_property
    def identity(self) -> str:
        return digest(self.first.identity, self.second.identity)


def in_two_looks(extractor: Extractor, *, is_usual: bool = True) -> Extractor:
    """Put off to a second look whatever an extractor does beyond its first look."""
    first = extractor.first_look()
    return extractor if first == extractor else SecondLook(first, extractor, is_usual)


@dataclass(frozen=True)
class LastResort(Extractor):
    """The features of `costly`, for a video in which the `others` find little.

    Little is at most one picture, such as an album's cover, and fewer than `characters` of text.
    """

    costly: Extractor
    others: tuple[Extractor, ...]
    characters: int

    def upstream(self) -> tuple[Extractor, ...]:
        return self.others

    def extract(self, item: Item) -> Features:
        found = [item.features(other) for other in self.others]
        pictures = sum(len(features) for features in found if not features.texts)
        characters = sum(len(text) for features in found for text in features.texts)
        if pictures > 1 or characters >= self.characters:
            return Features()
        return item.features(self.costly)

    @cached_property
    def identity(self) -> str:
        # `characters` is left out: libraries have kept uploads' features under this key.
        return digest(self.costly.identity, *(other.identity for other in self.others))
