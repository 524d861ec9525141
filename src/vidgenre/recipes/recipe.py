"""A checked recipe, to and from plain data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from vidgenre.channels import channel_kinds
from vidgenre.channels.base import Channel
from vidgenre.channels.setup import Setup
from vidgenre.errors import InputError
from vidgenre.extractors.base import Extractor
from vidgenre.learn.fixed_fusion import FixedFusion
from vidgenre.learn.fusion import Fusion, Member
from vidgenre.learn.staged_fusion import StagedFusion
from vidgenre.learn.weighted_fusion import WeightedFusion
from vidgenre.recipes.fitted import Fitted
from vidgenre.settings import build, choices

Part = TypeVar("Part")

_FUSIONS: dict[str, type[Fusion]] = {
    fusion.kind: fusion for fusion in (WeightedFusion, StagedFusion, FixedFusion)
}


@dataclass(frozen=True, eq=False)
class Recipe:
    """A recipe's settings. `fitted` is not one: it comes from a collection or from detectors."""

    name: str
    setup: Setup
    channels: Mapping[str, Channel]
    fusion: Fusion
    fitted: Fitted = field(default_factory=Fitted, repr=False)

    @classmethod
    def from_data(cls, name: str, data: Mapping[str, Any]) -> Recipe:
        """Check a recipe's tables; `name` stands for it in errors."""
        shared = dict(data)
        tables, fusion = shared.pop("channels", None), shared.pop("fusion", None)
        if not tables or not isinstance(tables, dict):
            raise InputError(f'{name} has no channels. Add some, or the line: extends = "default"')
        channels = {
            channel: _of_kind(channel_kinds(), table, f"{name}: channels.{channel}")
            for channel, table in tables.items()
        }
        setup = build(Setup, shared, f"{name}: recipe")
        return cls(name, setup, channels, _of_kind(_FUSIONS, fusion, f"{name}: fusion"))

    def to_data(self) -> dict[str, Any]:
        channels = {name: {"kind": c.kind, **asdict(c)} for name, c in self.channels.items()}
        fusion = {"kind": self.fusion.kind, **asdict(self.fusion)}
        return {**asdict(self.setup), "channels": channels, "fusion": fusion}

    @cached_property
    def extractors(self) -> dict[str, Extractor]:
        """Each channel's extractor. Several channels may share one."""
        return {
            name: self.fitted.given_to(channel.extractor(self.setup))
            for name, channel in self.channels.items()
        }

    @cached_property
    def members(self) -> dict[str, Member]:
        return {
            name: Member(channel.source, channel.group, channel.weight, channel.needs_labels)
            for name, channel in self.channels.items()
        }

    def chosen(self, use: str | Iterable[str] | None) -> set[str]:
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

    def only(self, names: Iterable[str]) -> Recipe:
        """Return the recipe with just these channels, all of them on."""
        kept = set(names)
        return replace(
            self, channels={n: replace(c, on=True) for n, c in self.channels.items() if n in kept}
        )

    def without(self, names: Iterable[str]) -> Recipe:
        return self.only(self.channels.keys() - set(names))


def _of_kind(kinds: Mapping[str, type[Part]], table: object, where: str) -> Part:
    settings = dict(table) if isinstance(table, dict) else {}
    kind = str(settings.pop("kind", ""))
    if kind not in kinds:
        raise InputError(f"{where} needs a known kind, not {kind!r}. {choices(kind, kinds)}")
    return build(kinds[kind], settings, where)
