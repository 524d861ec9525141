"""One decode of one path, from its bytes to a sample."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import av

from vidgenre.errors import MediaError
from vidgenre.media import stills
from vidgenre.media.choosing import Step, choose
from vidgenre.media.container import MAX_VIDEO_PIXELS, Container
from vidgenre.media.frames import FrameReader
from vidgenre.media.framing import Framing
from vidgenre.media.hls import is_hls
from vidgenre.media.picture import Screen
from vidgenre.media.scrambling import SCRAMBLED
from vidgenre.media.segmented import open_media
from vidgenre.media.sound import SoundReader
from vidgenre.media.source import naming_disk_errors, open_regular, past_the_end, refusal
from vidgenre.media.stretch import WHOLE, Part
from vidgenre.media.survey import Extent, Survey, survey
from vidgenre.media.texts import read_subtitles, read_tags, read_timecode_s
from vidgenre.records import FileClock, FramePlan, Sample, SoundPlan
from vidgenre.remote import Location

STRAY_SOUND_FAULTS = 2  # Tags and padding between packets fail to decode in healthy files.
_REFRESH_S = 11.0  # x264 takes up to 250 frames.
BAD_PICTURES = "some of the pictures do not decode. Copy it again."
BAD_SOUND = "some of the sound does not decode. Copy it again."
BROKEN = "parts of the file are broken or cut off. Copy it again."
_CONVERT = "Check that it plays, and convert it to MP4."


def read(
    path: Location,
    frames: FramePlan | None,
    sound: SoundPlan | None,
    subtitles: bool,
    part: Part = WHOLE,
) -> Sample:
    """Do the work of `vidgenre.media.decode`."""
    with naming_errors(path):
        if not is_timed(path):
            if isinstance(path, Path) and path.is_dir():
                return stills.read_folder(path, frames)
            return stills.read_image(path, frames)
        with open_media(path) as media:
            sample = _read_tracks(media, frames, sound, subtitles, part)
            if not (sound and (apart := media.apart())):
                return sample
            heard = _read_tracks(apart, None, sound, False, part)
        sample = replace(sample, windows=heard.windows, window_starts_s=heard.window_starts_s)
        return _damaged(sample, heard.damage)


@contextmanager
def naming_errors(path: Location) -> Iterator[None]:
    """Turn the errors of the disk and of FFmpeg into ones that name the file and the remedy."""
    with naming_disk_errors(path):
        try:
            yield
        except av.FFmpegError as error:
            raise refusal(path, f"decoding failed ({error.strerror}). {_CONVERT}") from error


def is_timed(path: Location) -> bool:
    """Tell a video or a sound from an image or a folder of stills."""
    if path.is_dir():
        return False
    if is_hls(path):
        return True
    with open_regular(path) as file:
        head = file.read(16)
    if not head:
        raise refusal(path, "the file is empty. Copy or download it again.")
    return not stills.is_image(path, head)


def checked_survey(media: Container) -> Survey:
    """Measure a file, unless it holds nothing that can be decoded."""
    _check_tracks(media)
    extents = survey(media)
    if not extents.video and not extents.audio:
        raise _unreadable(media, "its tracks are empty, as in a cut file. Download it again.")
    return extents


def _read_tracks(
    media: Container, frames: FramePlan | None, sound: SoundPlan | None, subtitles: bool, part: Part
) -> Sample:
    metadata = read_tags(media)
    whole = checked_survey(media)
    if part != WHOLE:
        media.keep_exact_times()
    extents = whole.within(part)
    if not extents.video and not extents.audio:
        raise past_the_end(media.path, part[0], whole.duration_s)
    clock = FileClock(whole.duration_s, read_timecode_s(media))
    sample = Sample(
        metadata=metadata, duration_s=extents.duration_s, damage=extents.damage, clock=clock
    )
    if media.lacks_decoder and not (media.video and media.audio):
        sample = _damaged(sample, "a track is encrypted or in an unknown codec. Convert it to MP4.")
    if frames and extents.video:
        sample = _with_frames(sample, media, extents, extents.video, frames)
    heard = False
    if sound and extents.audio:
        sample, heard = _with_sound(sample, media, extents, extents.audio, sound)
    picture_is_lost = not extents.video or (frames and not sample.frames)
    if picture_is_lost and (not extents.audio or (sound and not heard)):
        raise _unreadable(media, f"nothing in it decodes: it is damaged or encrypted. {_CONVERT}")
    if subtitles:
        sample = replace(sample, subtitles=read_subtitles(media, extents))
    if media.broken:
        sample = _damaged(sample, BROKEN)
    return sample


def _check_tracks(media: Container) -> None:
    if not media.video and not media.audio:
        raise _unreadable(media, f"it holds no picture or sound in a known codec. {_CONVERT}")
    if media.is_oversized():
        limit = f"{MAX_VIDEO_PIXELS // 10**6} megapixels"
        raise refusal(media.path, f"its picture has over {limit}, or no size. Scale it down.")


def _unreadable(media: Container, problem: str) -> MediaError:
    return refusal(media.path, SCRAMBLED if media.scrambled else problem)


def _damaged(sample: Sample, damage: str) -> Sample:
    return sample if sample.damage else replace(sample, damage=damage)


def _with_frames(
    sample: Sample, media: Container, extents: Survey, extent: Extent, plan: FramePlan
) -> Sample:
    def attempt(steps: Iterable[Step | None]) -> tuple[Sample, FrameReader]:
        reader, screen, framing = FrameReader(media.video), Screen(media.video), Framing(plan)
        times = []
        for time_s, frame in reader.read(steps):
            framing.add(screen.show(frame), screen.render)
            times.append(max(0.0, time_s - extents.zero_s))
        return replace(sample, frames=framing.finish(), frame_times_s=tuple(times)), reader

    found, reader = attempt(choose(media, extent, plan))
    if reader.missed and not reader.faults:  # Its key frames only begin a gradual refresh.
        found, reader = attempt(choose(media, extent, plan, _REFRESH_S))
    if reader.faults or not found.frames:
        if not found.frames:  # Every target is damaged, but the first frames may be whole.
            found, _ = attempt(choose(media, replace(extent, packets=plan.count), plan))
        return _damaged(found, BAD_PICTURES)
    return found


def _with_sound(
    sample: Sample, media: Container, extents: Survey, extent: Extent, plan: SoundPlan
) -> tuple[Sample, bool]:
    """Return the sample with its windows, and whether any sound decoded, be it silence."""
    reader = SoundReader(media, extent)
    windows = reader.read(plan)
    if reader.faults > STRAY_SOUND_FAULTS or (not reader.decoded and extent.length_s > 0.5):
        sample = _damaged(sample, BAD_SOUND)
    starts = tuple(start_s - extents.zero_s for start_s, _ in windows)
    samples = tuple(window for _, window in windows)
    return replace(sample, windows=samples, window_starts_s=starts), reader.decoded
