"""What all the channels of a recipe share: how to sample, and which networks to use."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.descriptors import CODEBOOK_WORDS, SAMPLE_SIZE, SOUND_CHANNELS
from vidgenre.extractors.frame_embedding import FrameEmbedding
from vidgenre.extractors.local_words import LocalWords
from vidgenre.extractors.metadata import UploaderText
from vidgenre.extractors.passages import PassageEmbedding
from vidgenre.extractors.recognition import Recognition
from vidgenre.extractors.sound_embedding import SoundEmbedding
from vidgenre.extractors.speech import Speech
from vidgenre.learn.search import SvmSettings
from vidgenre.pretrained import Checkpoint
from vidgenre.records import FramePlan, SoundPlan


@dataclass(frozen=True)
class Networks:
    """The pretrained networks: a SigLIP, a sentence encoder and a Whisper."""

    images: Checkpoint
    sentences: Checkpoint
    sounds: Checkpoint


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
class Setup:
    """A recipe's tables `frames`, `sound`, `speech`, `networks`, `svm` and `codebooks`.

    Attributes:
        speech: the sound that is searched for speech when there are no subtitles.
        frames_alike: a frame whose colours are this like an embedded one's is passed over.
        frames_merged: the share of a frame's patches that may be merged for speed.
    """

    frames: FramePlan
    sound: SoundPlan
    speech: SoundPlan
    networks: Networks
    svm: SvmSettings
    frames_alike: float = 1.0
    frames_merged: float = 0.0
    codebooks: CodebookSettings = CodebookSettings()

    def __post_init__(self) -> None:
        if not 0 <= self.frames_merged <= 0.9:
            raise ValueError("frames_merged must be from 0 to 0.9")

    def words(self, descriptor: str) -> LocalWords:
        """Return the extractor of one of the papers' eight channels, as yet without a codebook."""
        plan = self.sound if descriptor in SOUND_CHANNELS else self.frames
        return LocalWords(descriptor, plan, self.codebooks.sigma_scale)

    def text(self, source: str) -> UploaderText | Speech:
        """Return the extractor of the text of `metadata` or `speech`."""
        if source == "metadata":
            return UploaderText()
        return Speech(Recognition(self.speech, self.networks.sounds))

    def embedding(self, source: str) -> FrameEmbedding | SoundEmbedding | PassageEmbedding:
        """Return the extractor of a source's array `embeddings`."""
        if source == "frames":
            return FrameEmbedding(
                self.frames, self.networks.images, self.frames_alike, self.frames_merged
            )
        if source == "sound":
            return SoundEmbedding(self.sound, self.networks.sounds)
        return PassageEmbedding(self.text(source), self.networks.sentences)
