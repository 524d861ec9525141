"""The programme's own sound and subtitles are read, and scrambled ones are named."""

import shutil
import subprocess

import numpy as np
import pytest
from av.stream import Disposition
from support.media import RATE_HZ, add_sound, add_subtitles, numbered, solid, tone, write_video

from vidgenre.errors import MediaError
from vidgenre.media import Decoder, decode
from vidgenre.records import FramePlan, SoundPlan

WHOLE = SoundPlan(1, 60.0)
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs FFmpeg's options")


def voice(hertz, seconds=2):
    """A tone that comes and goes, as no line-up tone does."""
    return tone(seconds, hertz) * (np.arange(seconds * RATE_HZ) % 8000 < 2400)


def heard(path, plan=WHOLE):
    """The pitches, in hundreds of hertz, that are loud in each window."""
    found = []
    for window in decode(path, None, plan).windows:
        spectrum = np.abs(np.fft.rfft(window))
        loud = np.flatnonzero(spectrum > spectrum.max() / 2) * RATE_HZ / len(window)
        found.append(set(np.round(loud / 100).astype(int).tolist()))
    return found


def with_sounds(path, sounds, codec="aac", tags=(), seconds=2):
    def add(container):
        tracks = [add_sound(container, sound, codec=codec) for sound in sounds]
        for stream, own in zip(container.streams.audio, tags, strict=False):
            stream.metadata.update(own)
        container.streams.audio[0].disposition = Disposition.default
        return tracks

    return write_video(path, numbered(10 * seconds), prepare=add)


def ffmpeg(*words):
    subprocess.run(["ffmpeg", "-v", "error", *words], check=True)
    return words[-1]


@pytest.mark.parametrize(
    ("name", "tags", "pitch"),
    [
        ("a.ts", {"language": "nar"}, 9),
        ("a.ts", {"language": "qad"}, 9),
        ("a.mkv", {"title": "Director's Commentary"}, 9),
        ("a.mkv", {"title": "Audiodeskription"}, 9),
        ("a.mkv", {"title": "English AD"}, 9),
        ("a.mkv", {"title": "M&E"}, 9),
        ("a.mp4", {"handler_name": "Audio Description"}, 9),
        ("a.mkv", {"title": "Main, without commentary"}, 3),
        ("a.mkv", {"title": "Ad Astra", "language": "fra"}, 3),
    ],
)
def test_a_track_that_says_it_is_beside_the_point_comes_last(tmp_path, name, tags, pitch):
    assert heard(with_sounds(tmp_path / name, [voice(300), voice(900)], tags=[tags])) == [{pitch}]


@pytest.mark.parametrize("codec", ["aac", "pcm_s16le"])
@pytest.mark.parametrize("idle", ["silence", "tone", "hiss"])
def test_a_voice_on_a_later_track_is_heard(tmp_path, any_size, codec, idle):
    hiss = np.random.default_rng(0).normal(0, 0.05, 12 * RATE_HZ)
    first = {"silence": 0 * hiss, "tone": tone(12, 1000), "hiss": hiss}[idle]
    path = with_sounds(tmp_path / "a.mov", [first, voice(500, 12), first], codec, seconds=12)
    assert heard(path, SoundPlan(2, 2.0)) == [{5}, {5}]


def test_channels_in_tracks_of_their_own_are_mixed_but_languages_are_not(tmp_path):
    tags = [{"language": language} for language in ("eng", "eng", "deu")]
    sounds = [voice(300), voice(600), voice(900)]
    assert heard(with_sounds(tmp_path / "a.mov", sounds, "pcm_s16le", tags)) == [{3, 6}]


@needs_ffmpeg
def test_a_voice_on_the_fourth_of_eight_numbered_channels_is_heard(tmp_path):
    source = "aevalsrc=0|0|0|sin(2*PI*500*t)|0|0|0|0:d=1"
    path = ffmpeg("-lavfi", source, "-c:a", "pcm_s16le", tmp_path / "a.mkv")
    assert heard(path) == [{5}]


@needs_ffmpeg
@pytest.mark.parametrize(("own", "expected"), [("st=1:st=2", [{9}]), ("st=1", [])])
def test_the_sound_is_that_of_the_pictures_service(tmp_path, own, expected):
    source = with_sounds(tmp_path / "in.mkv", [voice(300), voice(900)])
    maps = ["-map", "0:1", "-map", "0:0", *(["-map", "0:2"] if expected else [])]
    services = ["-program", "program_num=1:st=0", "-program", f"program_num=2:{own}"]
    codecs = ["-c:v", "copy", "-c:a", "ac3", "-ar", "48000"]
    assert heard(ffmpeg("-i", source, *maps, *codecs, *services, tmp_path / "a.ts")) == expected


def with_subtitles(path, *tracks):
    """Each track is its title and its lines. The first is the default one."""

    def add(container):
        cues = ([(n / 10, n / 10 + 0.1, line) for n, line in enumerate(t[1])] for t in tracks)
        packets = [add_subtitles(container, own) for own in cues]
        for stream, (title, _) in zip(container.streams.subtitles, tracks, strict=True):
            stream.metadata["title" if path.suffix == ".mkv" else "handler_name"] = title
        container.streams.subtitles[0].disposition = Disposition.default
        return packets

    write_video(path, solid(99, 20), sound=tone(2), prepare=add)
    with Decoder(60) as decoder:
        cues = decoder.outline(path, True).subtitles
    assert cues == decode(path, None, None, subtitles=True).subtitles
    return "".join(cue.text for cue in cues)


@pytest.mark.parametrize(
    ("name", "tracks", "expected"),
    [
        ("a.mkv", [("Signs & Songs", "xyz"), ("Dialogue", "ab")], "ab"),
        ("a.mkv", [("Commentary", "xyz"), ("Full + Signs", "ab")], "ab"),
        ("a.mp4", [("English (Forced)", "xyz"), ("English", "ab")], "ab"),
        ("a.mkv", [("Signs", "xyz")], ""),
        ("a.mkv", [("", "xxxxxxy"), ("", "abcdefg")], "abcdefg"),
        ("a.mp4", [("", "xy"), ("", "abcdefg")], "abcdefg"),
        ("a.mkv", [("", "abcd"), ("", "tuvwxyz")], "abcd"),
    ],
)
def test_the_subtitles_are_those_of_the_dialogue(tmp_path, name, tracks, expected):
    assert with_subtitles(tmp_path / name, *tracks) == expected


def scrambled(path, ids, after=0.0):
    packets = np.fromfile(path, np.uint8).reshape(-1, 188)
    noise = np.random.default_rng(0)
    for packet in packets[int(after * len(packets)) :]:
        if (int(packet[1]) & 31) << 8 | int(packet[2]) in ids and packet[3] & 0x10:
            start = 5 + int(packet[4]) if packet[3] & 0x20 else 4
            packet[3] |= 0x80
            packet[start:] = noise.integers(0, 256, 188 - start)
    packets.tofile(path)
    return path


def test_a_scrambled_recording_is_named(tmp_path):
    path = scrambled(with_sounds(tmp_path / "a.ts", [voice(300)]), (256, 257))
    with pytest.raises(MediaError, match="it is scrambled"):
        decode(path, FramePlan(2, 32), WHOLE)


@pytest.mark.parametrize(("ids", "after"), [((256, 257), 0.5), ((256,), 0), ((257,), 0)])
def test_what_is_clear_of_a_scrambled_recording_is_used(tmp_path, ids, after):
    path = scrambled(with_sounds(tmp_path / "a.ts", [voice(300)]), ids, after)
    sample = decode(path, FramePlan(2, 32), WHOLE)
    assert sample.frames or sample.windows
    assert "part of it is scrambled" in sample.damage


@needs_ffmpeg
def test_an_encrypted_mp4_is_named(tmp_path):
    source = with_sounds(tmp_path / "in.mp4", [voice(300)])
    keys = ["-encryption_key", "1" * 32, "-encryption_kid", "2" * 32]
    options = ["-c", "copy", "-encryption_scheme", "cenc-aes-ctr", *keys]
    with pytest.raises(MediaError, match="it is scrambled or encrypted"):
        decode(ffmpeg("-i", source, *options, tmp_path / "a.mp4"), FramePlan(2, 32), WHOLE)
