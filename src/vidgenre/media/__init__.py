"""Pictures, sound, tags and subtitles from media files, as a player would show them.

Importing this package is cheap: FFmpeg, Pillow and NumPy load with the first decode.
"""

from __future__ import annotations

from vidgenre.media.decoder import Decoder, child_command
from vidgenre.media.source import fingerprint, naming_disk_errors
from vidgenre.media.stretch import WHOLE, Part
from vidgenre.records import FramePlan, Sample, SoundPlan
from vidgenre.remote import Location

__all__ = ["Decoder", "child_command", "container_tags", "decode", "fingerprint"]


def decode(
    path: Location,
    frames: FramePlan | None,
    sound: SoundPlan | None,
    subtitles: bool = False,
    part: Part = WHOLE,
) -> Sample:
    """Decode a video, a sound file, an image or a folder of stills, in this process.

    With neither plan, the sample still holds the tags, the duration and any damage that shows
    without decoding. `Decoder` does the same behind a time limit and a memory cap.

    With a `part`, the plans are spread over that alone; times still count from the file's start.

    Raises:
        MediaError: nothing can be decoded.
    """
    from vidgenre.media.reading import read

    return read(path, frames, sound, subtitles, part)


def container_tags(path: Location) -> dict[str, str]:
    """Return all of a file's own tags, as a media server sees them. Never use them as input text.

    Raises:
        MediaError: the file cannot be opened.
    """
    from vidgenre.media.segmented import open_media
    from vidgenre.media.texts import all_tags

    with naming_disk_errors(path), open_media(path) as one:
        return all_tags(one)
