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
class TimelineSettings:
    """A recipe's table `timeline`: how the votes of a file's windows become its segments.

    Attributes:
        change_cost_s: a change on a clear cut must put so many more seconds right, as expected.
        off_cut_cost_s: and so many more, away from any cut, pause or cue.
        short_cost_s: and up to so many more, for a segment that is short for its file.
        long_item_s: a segment of this length is no stray shot, and costs no more unless labelled
            parts show that its genre lasts longer.
        misfit_margin: one window often seems to fit no genre, so its log odds of that are lowered.
        doubt_power: speech counts as the doubt that the picture leaves, to this power.
        same_scene: from this cosine, two frames show the same scene.
        around_s: a frame is compared with those up to so long before and after it.
        full_novelty: a frame counts in full if this share of that time looks different.
        clear_majority: an accepted segment's genre has so many times the votes of any other. One
            that is short for its file needs more, since it may be a stray shot.
    """

    change_cost_s: float = 5.0
    off_cut_cost_s: float = 3.0
    short_cost_s: float = 10.0
    long_item_s: float = 60.0
    misfit_margin: float = 2.0
    doubt_power: float = 2.0
    same_scene: float = 0.87
    around_s: float = 120.0
    full_novelty: float = 0.5
    clear_majority: float = 7 / 3

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 0 or min(self.change_cost_s, self.around_s) < 1:
            raise ValueError("none can be negative, nor change_cost_s or around_s under 1")
        if not (0 < self.same_scene < 1 and 0 < self.full_novelty < 1):
            raise ValueError("same_scene and full_novelty must be over 0 and under 1")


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
    timeline: TimelineSettings = TimelineSettings()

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
