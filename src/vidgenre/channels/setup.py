"""What all the channels of a recipe share: how to sample, and which networks to use."""

from __future__ import annotations

from dataclasses import dataclass

from vidgenre.extractors.frame_embedding import FrameEmbedding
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
class Setup:
    """A recipe's tables `frames`, `sound`, `speech`, `networks` and `svm`.

    Attributes:
        speech: the sound that is searched for speech when there are no subtitles.
        frames_alike: frames between two whose embeddings have this cosine are not embedded.
    """

    frames: FramePlan
    sound: SoundPlan
    speech: SoundPlan
    networks: Networks
    svm: SvmSettings
    frames_alike: float = 1.0

    def text(self, source: str) -> UploaderText | Speech:
        """Return the extractor of the text of `metadata` or `speech`."""
        if source == "metadata":
            return UploaderText()
        return Speech(Recognition(self.speech, self.networks.sounds))

    def embedding(self, source: str) -> FrameEmbedding | SoundEmbedding | PassageEmbedding:
        """Return the extractor of a source's array `embeddings`."""
        if source == "frames":
            return FrameEmbedding(self.frames, self.networks.images, self.frames_alike)
        if source == "sound":
            return SoundEmbedding(self.sound, self.networks.sounds)
        return PassageEmbedding(self.text(source), self.networks.sentences)
