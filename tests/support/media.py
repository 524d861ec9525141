"""Makers of small videos and sounds, with PyAV alone."""

import heapq
from fractions import Fraction

import av
import numpy as np

RATE_HZ = 16_000
CODECS = {  # by suffix: picture, sound
    ".webm": ("libvpx", "libopus"),
    ".avi": ("mpeg4", "libmp3lame"),
    ".flv": ("flv", "aac"),
    ".wmv": ("wmv2", "wmav2"),
    ".mpg": ("mpeg2video", "mp2"),
    ".gif": ("gif", None),
    ".wav": (None, "pcm_s16le"),
    ".flac": (None, "flac"),
    ".mp3": (None, "libmp3lame"),
    ".ogg": (None, "libopus"),
}
SUBTITLE_HEADER = b"[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"


def solid(colour, count=1, size=(64, 48)):
    """`count` frames of one RGB colour; `size` is (width, height)."""
    return [np.full((size[1], size[0], 3), colour, np.uint8) for _ in range(count)]


def numbered(count, size=(64, 48)):
    """Frames that spell their own number in twelve stripes, for `number_of`."""
    for number in range(count):
        bits = (number >> (np.arange(size[0]) * 12 // size[0])) & 1
        yield np.broadcast_to((60 + 140 * bits).astype(np.uint8)[:, None], (size[1], size[0], 3))


def number_of(frame):
    stripes = frame[len(frame) // 2, ((np.arange(12) + 0.5) * frame.shape[1] / 12).astype(int), 1]
    return int(((stripes > 130) << np.arange(12)).sum())


def quadrants(size=(96, 64)):
    """A picture that looks different under every turn and mirroring."""
    colours = np.array([[[200, 40, 40], [40, 180, 40]], [[50, 50, 200], [190, 190, 190]]], np.uint8)
    return colours.repeat(size[1] // 2, axis=0).repeat(size[0] // 2, axis=1)


def tone(seconds, hertz=440.0, rate=RATE_HZ):
    """A float32 sine at a third of full scale."""
    return (np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate) / 3).astype("f4")


def write_sound(path, sound, **settings):
    """Write a sound file; the suffix chooses the format."""
    return write_video(path, None, sound=sound, **settings)


def write_video(
    path,
    frames,
    fps=10,
    sound=None,
    *,
    rate=RATE_HZ,
    codec=None,
    sound_codec=None,
    gop=10,
    start_s=0.0,
    tags=None,
    subtitles=(),
    format=None,
    muxing=None,
    prepare=None,
):
    """Write a video and return its path. The suffix chooses the container and the codecs.

    Args:
        frames: uint8 RGB arrays (height, width, 3) of even size, or PyAV frames.
        sound: float samples, (samples,) or (channels, samples), at `rate`.
        gop: frames from one key frame to the next.
        subtitles: (start_s, end_s, text) cues, for Matroska or MP4.
        muxing: the container's options.
        prepare: called with the container before anything is written.
    """
    usual = CODECS.get(path.suffix.lower(), ("libx264", "aac"))
    with av.open(f"file:{path}", "w", format=format, options=muxing or {}) as container:
        container.metadata.update(tags or {})
        tracks = []
        if frames is not None:
            tracks.append(add_picture(container, frames, fps, codec or usual[0], gop, start_s))
        if sound is not None:
            tracks.append(add_sound(container, sound, rate, sound_codec or usual[1], start_s))
        if subtitles:
            tracks.append(add_subtitles(container, subtitles))
        if prepare:
            tracks += prepare(container) or []
        container.start_encoding()
        for packet in heapq.merge(*tracks, key=lambda p: (p.dts or 0) * p.time_base):
            container.mux(packet)
    return path


def add_picture(container, frames, fps, codec, gop=10, start_s=0.0):
    """Add a track, and return a generator of its packets. So do the next two functions."""
    frames = [
        frame
        if isinstance(frame, av.VideoFrame)
        else av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "rgb24")
        for frame in frames
    ]
    options = {"g": str(gop), "sc_threshold": "1000000000", "qmax": "4", "b": "1M"}
    if codec == "libx264":
        options = {"preset": "ultrafast", "crf": "18", "g": str(gop), "sc_threshold": "0"}
    if codec in ("libx264", "mpeg2video", "mpeg4"):
        options["bf"] = "2"
    stream = container.add_stream(codec, rate=fps, options=options)
    stream.width, stream.height, stream.thread_count = frames[0].width, frames[0].height, 1
    stream.pix_fmt = "rgb8" if codec == "gif" else "yuv420p"

    def packets():
        for number, frame in enumerate(frames):
            frame.pts = round(start_s * fps) + (number if frame.pts is None else frame.pts)
            frame.time_base = 1 / Fraction(fps)
            yield from stream.encode(frame)
        yield from stream.encode()

    return packets()


def add_sound(container, sound, rate=RATE_HZ, codec="aac", start_s=0.0):
    channels = np.atleast_2d(np.asarray(sound, np.float32))
    layout = {1: "mono", 2: "stereo", 6: "5.1(side)"}[len(channels)]
    options = {"aac_coder": "fast"} if codec == "aac" else {}
    stream = container.add_stream(codec, rate=rate, layout=layout, options=options)
    stream.bit_rate = 64_000 * len(channels)

    def packets():
        for first in range(0, channels.shape[1], 4096):
            frame = av.AudioFrame.from_ndarray(channels[:, first:][:, :4096].copy(), "fltp", layout)
            frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
            frame.pts = round(start_s * rate) + first
            yield from stream.encode(frame)
        yield from stream.encode()

    return packets()


def add_subtitles(container, cues):
    is_mp4 = container.format.name in ("mp4", "mov")
    stream = container.add_stream("mov_text" if is_mp4 else "subrip")
    stream.codec_context.subtitle_header = SUBTITLE_HEADER
    stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)

    def packets():
        for start_s, end_s, text in cues:
            data = text.encode()
            packet = av.Packet(len(data).to_bytes(2, "big") + data if is_mp4 else data)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 1000), True
            packet.pts = packet.dts = round(start_s * 1000)
            packet.duration = round((end_s - start_s) * 1000)
            yield packet

    return packets()


def cut_off(path, share=0.6):
    """Keep only the start of a file, as an interrupted download does."""
    data = path.read_bytes()
    path.write_bytes(data[: int(len(data) * share)])
    return path
