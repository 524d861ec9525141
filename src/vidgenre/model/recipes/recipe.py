"""A checked recipe, to and from plain data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from vidgenre.errors import InputError, ModelError
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.conditional import LastResort, in_two_looks
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.learn.fusion import Fusion, Member
from vidgenre.learn.weighted_fusion import WeightedFusion
from vidgenre.model.channels import channel_kinds
from vidgenre.model.channels.channel import Channel
from vidgenre.model.channels.setup import Setup
from vidgenre.model.recipes.validation import build, choices
from vidgenre.records import Video
from vidgenre.results import PaperTables

Part = TypeVar("Part")
Use = str | Iterable[str] | None
"""Sources, groups or channels, as a list or separated by commas; None for the usual ones."""


@dataclass(frozen=True, eq=False)
class Recipe:
    """How to sample a video, which channels score it, and how they are fused.

    A subclass adds kinds of channel and fusion, and built-in recipes in its own `folder`. It may
    also hold what is fitted before extraction, such as the papers' codebooks.
    """

    folder: ClassVar[Path] = Path(__file__).parent
    setup_type: ClassVar[type[Setup]] = Setup
    fusion_types: ClassVar[tuple[type[Fusion], ...]] = (WeightedFusion,)

    name: str
    setup: Setup
    channels: Mapping[str, Channel]
    fusion: Fusion

    @classmethod
    def channel_kinds(cls) -> dict[str, type[Channel]]:
        return channel_kinds()

    @classmethod
    def understands(cls, data: Mapping[str, Any]) -> bool:
        """Tell whether this class has every kind of channel and fusion that the tables name."""
        tables = data.get("channels")
        named = {_kind(table) for table in tables.values()} if isinstance(tables, dict) else set()
        fusions = {fusion.kind for fusion in cls.fusion_types}
        return named <= cls.channel_kinds().keys() and _kind(data.get("fusion")) in fusions

    @classmethod
    def from_data(cls, name: str, data: Mapping[str, Any]) -> Self:
        """Check a recipe's tables; `name` stands for it in errors."""
        shared = dict(data)
        tables, fusion = shared.pop("channels", None), shared.pop("fusion", None)
        if not tables or not isinstance(tables, dict):
            raise InputError(f'{name} has no channels. Add some, or the line: extends = "default"')
        channels = {
            channel: _of_kind(cls.channel_kinds(), table, f"{name}: channels.{channel}")
            for channel, table in tables.items()
        }
        setup = build(cls.setup_type, shared, f"{name}: recipe")
        fusions = {one.kind: one for one in cls.fusion_types}
        return cls(name, setup, channels, _of_kind(fusions, fusion, f"{name}: fusion"))

    def to_data(self) -> dict[str, Any]:
        channels = {name: {"kind": c.kind, **asdict(c)} for name, c in self.channels.items()}
        fusion = {"kind": self.fusion.kind, **asdict(self.fusion)}
        return {**asdict(self.setup), "channels": channels, "fusion": fusion}

    @cached_property
    def extractors(self) -> dict[str, Extractor]:
        """Each channel's extractor. Several channels may share one."""
        found = {name: self._as_run(c.extractor(self.setup)) for name, c in self.channels.items()}
        for name, channel in self.channels.items():
            if channel.last_resort:
                # Training may drop a channel that needs labels; that must not change this one.
                others = (
                    found[n]
                    for n, c in self.channels.items()
                    if c.source != channel.source and not (c.needs_labels or c.last_resort)
                )
                characters = self.setup.last_resort_characters
                found[name] = LastResort(found[name], tuple(dict.fromkeys(others)), characters)
        return found

    def embedding(self, source: str) -> Extractor:
        """Return the extractor under which a video's features hold a source's `embeddings`."""
        return self._as_run(self.setup.embedding(source))

    def _as_run(self, extractor: Extractor) -> Extractor:
        look = self.setup.first_look
        return in_two_looks(extractor, is_usual=not look.frames) if look.is_taken else extractor

    @cached_property
    def members(self) -> dict[str, Member]:
        return {
            name: Member(c.source, c.group, c.weight, c.needs_labels, c.last_resort)
            for name, c in self.channels.items()
        }

    def chosen(self, use: Use) -> set[str]:
        """Return the channels that a list of sources, groups and channel names stands for."""
        usual = {name for name, channel in self.channels.items() if channel.on}
        if use is None:
            return usual
        meanings: dict[str, set[str]] = {}
        for name, channel in self.channels.items():
            for word in filter(None, (channel.source, channel.group) if channel.on else ()):
                meanings.setdefault(word, set()).add(name)
        meanings |= {name: {name} for name in self.channels if name not in meanings}
        meanings = {word.lower(): names for word, names in meanings.items()}
        words = use.replace(",", " ").split() if isinstance(use, str) else list(use)
        for word in words or [""]:
            if word.lower() not in meanings:
                raise InputError(
                    f"--use: {word!r} is not in the recipe {self.name}. {choices(word, meanings)}"
                )
        return set().union(*(meanings[word.lower()] for word in words))

    def only(self, names: Iterable[str]) -> Self:
        """Return the recipe with just these channels, all of them on."""
        kept = set(names)
        return replace(
            self, channels={n: replace(c, on=True) for n, c in self.channels.items() if n in kept}
        )

    def without(self, names: Iterable[str]) -> Self:
        return self.only(self.channels.keys() - set(names))

    def selected(self, use: Use, detectors: str | Path | None) -> Self:
        """Return the recipe as the options `use` and `detectors` make it."""
        if detectors is not None:
            self.check_detectors(detectors)
        return self.only(self.chosen(use))

    def check_detectors(self, folder: str | Path) -> None:
        """Refuse detectors other than those that this recipe holds."""
        raise ModelError(
            f"The recipe {self.name} has no channel that reads the detectors in {folder}. Leave "
            "out --detectors, or choose a recipe such as visapp2012."
        )

    def fitted_to(self, videos: Iterable[Video], options: Options) -> Self:
        """Return the recipe with whatever it must learn from videos before it can extract."""
        return self

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return what `selected` and `fitted_to` added, for a model to store."""
        return {}

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        """Undo `to_arrays`, passing over any other arrays."""
        return self

    def paper_tables(
        self, channels: Mapping[str, float], combinations: Mapping[str, float], chance: float
    ) -> PaperTables | None:
        """Lay out an evaluation's MAPs as the paper that describes the recipe does, if one does."""
        return None


def _kind(table: object) -> str:
    return str(table.get("kind", "")) if isinstance(table, dict) else ""


def _of_kind(kinds: Mapping[str, type[Part]], table: object, where: str) -> Part:
    settings = dict(table) if isinstance(table, dict) else {}
    kind = str(settings.pop("kind", ""))
    if kind not in kinds:
        raise InputError(f"{where} needs a known kind, not {kind!r}. {choices(kind, kinds)}")
    return build(kinds[kind], settings, where)
