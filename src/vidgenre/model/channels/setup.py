"""What all the channels of a recipe share: how to sample, and which networks to use."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.extraction.extractors.frame_embedding import FrameEmbedding
from vidgenre.extraction.extractors.passages import PassageEmbedding
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.extraction.extractors.sound_embedding import SoundEmbedding
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.learn.search import SvmSettings
from vidgenre.networks import Checkpoint
from vidgenre.records import FramePlan, SoundPlan


@dataclass(frozen=True)
class Networks:
    """The pretrained networks: a SigLIP, a sentence encoder and a Whisper."""

    images: Checkpoint
    sentences: Checkpoint
    sounds: Checkpoint


@dataclass(frozen=True)
class Setup:
    """A recipe's tables `frames`, `sound`, `speech`, `networks` and `svm`.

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

    def __post_init__(self) -> None:
        if not 0 <= self.frames_merged <= 0.9:
            raise ValueError("frames_merged must be from 0 to 0.9")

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
