"""A recipe with the papers' channels, and the codebooks and detectors that they need."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from vidgenre import descriptors
from vidgenre.errors import InputError, ModelError
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.extractor import Extractor
from vidgenre.learn.fusion import Fusion
from vidgenre.model.channels import channel_kinds
from vidgenre.model.channels.channel import Channel
from vidgenre.model.channels.setup import Setup
from vidgenre.model.recipes.recipe import Recipe, Use
from vidgenre.papers.channels.detector_channel import Detected
from vidgenre.papers.codebook_fitting import fit_codebooks, sampled_files
from vidgenre.papers.detectors.detector_folder import load_detectors
from vidgenre.papers.fitted_parts import FittedParts, words_of
from vidgenre.papers.fusions.fixed_fusion import FixedFusion
from vidgenre.papers.fusions.staged_fusion import StagedFusion
from vidgenre.papers.map_tables import paper_tables
from vidgenre.papers.paper_setup import PaperSetup
from vidgenre.records import Video
from vidgenre.results import PaperTables

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class PaperRecipe(Recipe):
    """`fitted` is no setting: it comes from a collection, or from saved detectors."""

    folder: ClassVar[Path] = Path(__file__).parent
    setup_type: ClassVar[type[Setup]] = PaperSetup
    fusion_types: ClassVar[tuple[type[Fusion], ...]] = (
        *Recipe.fusion_types,
        StagedFusion,
        FixedFusion,
    )

    setup: PaperSetup
    fitted: FittedParts = field(default_factory=FittedParts, repr=False)

    @classmethod
    def channel_kinds(cls) -> dict[str, type[Channel]]:
        return channel_kinds() | channel_kinds(f"{__package__}.channels")

    @cached_property
    def extractors(self) -> dict[str, Extractor]:
        return {
            name: self.fitted.given_to(channel.extractor(self.setup))
            for name, channel in self.channels.items()
        }

    def selected(self, use: Use, detectors: str | Path | None) -> Self:
        """Leave out the channels that have no detectors, and say so."""
        fitted = FittedParts() if detectors is None else load_detectors(detectors, self)
        chosen = self.only(self.chosen(use))
        idle = [
            name
            for name, channel in chosen.channels.items()
            if isinstance(channel, Detected) and channel.descriptor not in fitted.banks
        ]
        if len(idle) == len(chosen.channels):
            raise InputError(
                f"There are no detectors for {', '.join(idle)}. Train some with `vidgenre "
                "detectors train` and give them with --detectors, or choose other channels with "
                "--use."
            )
        if idle and fitted.banks:
            log.info("The detectors do not cover %s; the other channels run.", ", ".join(idle))
        elif idle:
            log.warning("Without --detectors, %s runs only its other channels.", self.name)
        return replace(chosen.without(idle), fitted=fitted)

    def check_detectors(self, folder: str | Path) -> None:
        own = FittedParts.used_by(self.extractors.values()).banks
        if not own or not own.items() <= load_detectors(folder, self).banks.items():
            raise ModelError(
                f"The model was not trained with the detectors in {folder}. It remembers its "
                "own: leave out --detectors, or train it again with these."
            )

    def fitted_to(self, videos: Iterable[Video], options: Options) -> Self:
        """Add every missing codebook, and leave out the channels that the videos cannot feed."""
        needs = {name: list(words_of([own])) for name, own in self.extractors.items()}
        if any(needs.values()):
            descriptors.require_opencv()
        wanted = dict.fromkeys(w for own in needs.values() for w in own if w.codebook is None)
        if not wanted:
            return self
        found = fit_codebooks(list(wanted), sampled_files(videos), self.setup.codebooks, options)
        unfed = [n for n, own in needs.items() if own and own[0] in wanted and own[0] not in found]
        if len(unfed) == len(needs):
            raise InputError(
                f"These videos have nothing that {', '.join(unfed)} can read: no picture, no "
                "corner or no sound. Choose other channels with --use."
            )
        if unfed:
            log.info("These videos give nothing for %s; the other channels run.", ", ".join(unfed))
        codebooks = {**self.fitted.codebooks, **{w.channel: own for w, own in found.items()}}
        return replace(self.without(unfed), fitted=replace(self.fitted, codebooks=codebooks))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return FittedParts.used_by(self.extractors.values()).to_arrays()

    def with_arrays(self, arrays: Mapping[str, np.ndarray]) -> Self:
        return replace(self, fitted=FittedParts.from_arrays(arrays))

    def paper_tables(
        self, channels: Mapping[str, float], combinations: Mapping[str, float], chance: float
    ) -> PaperTables | None:
        return paper_tables(self, channels, combinations, chance)
