"""What to extract from each video of a run, and what may be skipped."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vidgenre.extraction.extractors.conditional import SecondLook
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.features import Features


@dataclass(frozen=True, eq=False)
class Plan(Sequence[Extractor]):
    """Distinct extractors, and the caller's test of whether a first look at a video is enough.

    A plain list of extractors takes every second look, so add to a plan with `+`: unpacking it
    into a list loses the test.

    Attributes:
        first_look: the extractors whose features `is_enough` is given.
        is_enough: it is pickled, and sent to a cluster's workers.
        skippable: these give their first look's features if that is enough.
    """

    extractors: tuple[Extractor, ...] = ()
    first_look: tuple[Extractor, ...] = ()
    is_enough: Callable[[Mapping[Extractor, Features]], bool] | None = None
    skippable: tuple[SecondLook, ...] = ()

    @classmethod
    def of(cls, wanted: Iterable[Extractor]) -> Plan:
        return wanted if isinstance(wanted, Plan) else cls(tuple(dict.fromkeys(wanted)))

    def __len__(self) -> int:
        return len(self.extractors)

    def __getitem__(self, index: Any) -> Any:
        return self.extractors[index]

    def __add__(self, more: Iterable[Extractor]) -> Plan:
        """Also extract `more`. If both are plans with a test, this one's decides for both."""
        other = Plan.of(more)
        new = [look for look in other.skippable if look not in self.extractors]
        return replace(
            self if self.is_enough else other,
            extractors=tuple(dict.fromkeys([*self, *other])),
            skippable=(*self.skippable, *new),
        )
