"""The settings that the papers' channels share, beyond those of every recipe."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.descriptors import CODEBOOK_WORDS, SAMPLE_SIZE, SOUND_CHANNELS
from vidgenre.model.channels.setup import Setup
from vidgenre.papers.extractors.local_words import LocalWords


@dataclass(frozen=True)
class CodebookSettings:
    """How the papers' channels turn local descriptors into histograms.

    Attributes:
        words: in each channel's codebook.
        sample: how many descriptors k-means sees.
        sigma_scale: the kernel's width, as a share of the papers'.
        square_root: take the root of each bin before scaling to unit length.
    """

    words: int = CODEBOOK_WORDS
    sample: int = SAMPLE_SIZE
    sigma_scale: float = 1.0
    square_root: bool = False

    def __post_init__(self) -> None:
        if not (2 <= self.words <= 32_768 and 4 * self.words <= self.sample <= 5_000_000):
            raise ValueError("words must be 2 to 32768, and sample from 4 times that to 5000000")
        if not 0.01 <= self.sigma_scale <= 100:
            raise ValueError("sigma_scale must be 0.01 to 100")


@dataclass(frozen=True)
class PaperSetup(Setup):
    """Adds the recipe's table `codebooks`."""

    codebooks: CodebookSettings = CodebookSettings()

    def words(self, descriptor: str) -> LocalWords:
        """Return the extractor of one of the papers' eight channels, as yet without a codebook."""
        plan = self.sound if descriptor in SOUND_CHANNELS else self.frames
        return LocalWords(descriptor, plan, self.codebooks.sigma_scale)


def paper_setup(setup: Setup) -> PaperSetup:
    """Narrow the type: a recipe with one of the papers' channels always has their settings."""
    assert isinstance(setup, PaperSetup)
    return setup
