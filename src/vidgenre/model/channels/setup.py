"""What all the channels of a recipe share: how to sample, which networks, and how to decide."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from vidgenre.extraction.extractors.frame_embedding import FewFrames, FrameEmbedding
from vidgenre.extraction.extractors.passages import PassageEmbedding, PassagePlan
from vidgenre.extraction.extractors.recognition import Recognition
from vidgenre.extraction.extractors.sound_embedding import SoundEmbedding
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.learn.calibration import Calibration
from vidgenre.learn.decision import DecisionSettings
from vidgenre.learn.svm_search import SvmSettings
from vidgenre.networks import Checkpoint
from vidgenre.records import FramePlan, SoundPlan

_LARGE_FRAMES = FramePlan(3, 640, slack=0.15)


@dataclass(frozen=True)
class Networks:
    """The pretrained networks: a SigLIP, a sentence encoder and a Whisper."""

    images: Checkpoint
    sentences: Checkpoint
    sounds: Checkpoint


@dataclass(frozen=True)
class FirstLook:
    """A recipe's table `first_look`: judge by little, and read on only where that leaves doubt.

    The first look takes frames and the text that is at hand. The second listens, and may add
    frames.

    Attributes:
        frames: how many the first look embeds; 0 for all.
        more_frames: how many the second look adds.
        lead: no doubt is left if one genre leads all others by this many logits.
        listen_later: put off the sound, even though the first look takes all the frames.
    """

    frames: int = 0
    more_frames: int = 2
    lead: float = 1.0
    listen_later: bool = False

    @property
    def is_taken(self) -> bool:
        """If not, every video is read in full at once."""
        return bool(self.frames or self.listen_later)

    def __post_init__(self) -> None:
        if min(self.frames, self.more_frames, self.lead) < 0:
            raise ValueError("frames, more_frames and lead cannot be negative")


@dataclass(frozen=True)
class Setup:
    """A recipe's tables other than `channels` and `fusion`.

    Attributes:
        large_frames: those for close-ups and words on screen, which need more pixels.
        speech: the sound that is searched for speech when there are no subtitles.
        speech_seconds: the most speech that is written down.
        metadata_tokens: the length of a passage of metadata, if not that of `passages`.
        frames_alike: a frame whose colours are this like an embedded one's is passed over.
        frames_merged: the share of a frame's patches that may be merged for speed.
        blank_margin: how clearly a frame must look blank. It depends on the picture encoder.
        blank_concepts: a blank frame must look more blank than like all but so many concepts.
        blank_characters: beside a blank picture, less text is a file's name or a stray word.
        last_resort_characters: with this much text, no last resort runs. The default is about
            what is said in half a minute.
    """

    frames: FramePlan
    sound: SoundPlan
    speech: SoundPlan
    networks: Networks
    svm: SvmSettings
    large_frames: FramePlan = _LARGE_FRAMES
    frames_alike: float = 1.0
    frames_merged: float = 0.0
    blank_margin: float = 0.01
    blank_concepts: int = 10
    blank_characters: int = 40
    last_resort_characters: int = 400
    speech_seconds: float = 30.0
    passages: PassagePlan = field(default_factory=PassagePlan)
    metadata_tokens: int = 0
    first_look: FirstLook = FirstLook()
    calibration: Calibration = field(default_factory=Calibration)
    decision: DecisionSettings = field(default_factory=DecisionSettings)

    def __post_init__(self) -> None:
        if not 1 <= self.blank_concepts <= 100:
            raise ValueError("blank_concepts must be from 1 to 100")
        if not 0 <= self.frames_merged <= 0.9:
            raise ValueError("frames_merged must be from 0 to 0.9")
        if self.metadata_tokens and not 16 <= self.metadata_tokens <= 512:
            raise ValueError("metadata_tokens must be from 16 to 512")
        if not 1 <= self.speech_seconds <= 3600:
            raise ValueError("speech_seconds must be from 1 to 3600")

    def text(self, source: str) -> UploaderText | Speech:
        """Return the extractor of the text of `metadata` or `speech`."""
        if source == "metadata":
            return UploaderText()
        return Speech(Recognition(self.speech, self.networks.sounds, self.speech_seconds))

    def embedding(self, source: str) -> FrameEmbedding | SoundEmbedding | PassageEmbedding:
        """Return the extractor of a source's array `embeddings`."""
        if source == "frames":
            settings = self.frames, self.networks.images, self.frames_alike, self.frames_merged
            if seen := self.first_look.frames:
                return FewFrames(*settings, seen + self.first_look.more_frames, seen)
            return FrameEmbedding(*settings)
        if source == "sound":
            return SoundEmbedding(self.sound, self.networks.sounds)
        plan = self.passages
        if source == "metadata" and self.metadata_tokens:
            plan = replace(plan, tokens=self.metadata_tokens)
        return PassageEmbedding(self.text(source), self.networks.sentences, plan)
