"""The descriptors of the papers' eight channels, for one frame or one stretch of sound."""

from collections.abc import Collection, Iterable

import numpy as np

from vidgenre.descriptors.harris import Corners, harris_laplace
from vidgenre.descriptors.mel import mel_spectrogram
from vidgenre.descriptors.opencv import require_opencv
from vidgenre.descriptors.pyramid import Octave
from vidgenre.descriptors.sift import SIFT_SIZE, dense_sift, sift_at
from vidgenre.errors import InputError

DENSE_RADII = {"dense8": 8, "dense16": 16}
PATCHES = ("harlap", *DENSE_RADII)
FRAME_CHANNELS = tuple(f"{patches}-{kind}" for patches in PATCHES for kind in ("sift", "csift"))
SOUND_RADII = {f"spectrum-{patches}-sift": radius for patches, radius in DENSE_RADII.items()}
SOUND_CHANNELS = tuple(SOUND_RADII)
CSIFT_DIMENSIONS = 198


def pca_dimensions(channel: str) -> int | None:
    """Return what PCA reduces a channel's descriptors to, or None if they are kept whole."""
    return CSIFT_DIMENSIONS if channel.endswith("-csift") else None


def describe_frame(
    frame: np.ndarray, channels: Collection[str] = FRAME_CHANNELS
) -> dict[str, np.ndarray]:
    """Describe a uint8 RGB frame (height, width, 3), sharing the work between `channels`.

    Returns float32 (patches, 128) for each `sift` channel, and (patches, 384) for each `csift`
    one. A dense channel has at least one patch; a `harlap` channel may have none.
    """
    _check_channels(channels, FRAME_CHANNELS)
    if frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
        raise InputError(
            f"A frame must be uint8 RGB of shape (height, width, 3), not {frame.dtype} "
            f"{frame.shape}."
        )
    cv2 = require_opencv()
    in_grey = [patches for patches in PATCHES if f"{patches}-sift" in channels]
    in_colour = [patches for patches in PATCHES if f"{patches}-csift" in channels]
    grey = Octave(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
    corners = harris_laplace(grey) if "harlap" in in_grey + in_colour else []

    planes = cv2.split(frame)
    if all(np.array_equal(planes[0], plane) for plane in planes[1:]):
        sift = _describe_plane(grey, {*in_grey, *in_colour}, corners)
        colours = [sift] * len(planes)
    else:
        sift = _describe_plane(grey, in_grey, corners)
        colours = [
            _describe_plane(Octave(plane), in_colour, corners)
            for plane in (planes if in_colour else ())
        ]
    found = {f"{patches}-sift": sift[patches] for patches in in_grey}
    for patches in in_colour:
        found[f"{patches}-csift"] = np.hstack([colour[patches] for colour in colours])
    return {channel: found[channel] for channel in channels}


def describe_sound(
    samples: np.ndarray, channels: Collection[str] = SOUND_CHANNELS
) -> dict[str, np.ndarray]:
    """Describe the spectrogram of mono 16 kHz `samples`: float32 (patches, 128) a channel."""
    _check_channels(channels, SOUND_CHANNELS)
    octave = Octave(mel_spectrogram(samples))
    return {channel: dense_sift(octave, SOUND_RADII[channel]) for channel in channels}


def _describe_plane(
    octave: Octave, patches: Iterable[str], corners: list[Corners]
) -> dict[str, np.ndarray]:
    return {
        name: dense_sift(octave, DENSE_RADII[name])
        if name in DENSE_RADII
        else _describe_corners(octave, corners)
        for name in patches
    }


def _describe_corners(octave: Octave, corners: list[Corners]) -> np.ndarray:
    parts = [sift_at(octave.above(at.octave), at.centres, at.radius) for at in corners]
    return np.concatenate(parts) if parts else np.empty((0, SIFT_SIZE), np.float32)


def _check_channels(channels: Collection[str], known: tuple[str, ...]) -> None:
    if unknown := [channel for channel in channels if channel not in known]:
        raise InputError(f"Unknown channel {unknown[0]!r}. Choose from: {', '.join(known)}.")
