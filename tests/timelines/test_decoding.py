"""Stretches are the same whichever decoder reads them, and whatever it read before."""

import shutil
import subprocess

import numpy as np
import pytest
from support.media import write_sound, write_video

from vidgenre.media import Decoder, decode
from vidgenre.media.stretch import StretchPlan
from vidgenre.records import FramePlan, SoundPlan
from vidgenre.timelines import decoding

FRAME = FramePlan(count=1, size=32)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_taking_turns_changes_no_picture_and_leaves_no_process(name, tmp_path, monkeypatch):
    draw = np.random.default_rng(0)
    frames = [np.full((48, 64, 3), draw.integers(0, 255, 3), np.uint8) for _ in range(420)]
    swell = np.sin(np.arange(420 * 16_000) / 8) * np.linspace(0.01, 0.5, 420 * 16_000)
    path = write_video(tmp_path / name, frames, fps=1, sound=swell)
    plans = [
        StretchPlan(at, at + 60, signals=True, times_s=(at + 3.5,), frames=(FRAME,))
        for at in range(0, 420, 60)
    ]
    used, stretch = set(), Decoder.stretch
    monkeypatch.setattr(Decoder, "stretch", lambda self, *a: used.add(self) or stretch(self, *a))

    def read(cores):
        used.clear()
        monkeypatch.setattr(decoding, "usable_cores", lambda: cores)
        with Decoder(60) as decoder:
            return list(decoding.decoded(path, plans, decoder, 60))

    alone, together = read(1), read(2)
    assert [decoder.pid for decoder in used] == [None, None]
    for one, other in zip(alone, together, strict=True):
        assert len(one.frames) == 1 and not other.damage
        np.testing.assert_equal(other.frames, one.frames)
        for signal in ("times_s", "changes", "kinds"):
            np.testing.assert_equal(other.signals[signal], one.signals[signal])
        np.testing.assert_allclose(other.signals["levels_db"], one.signals["levels_db"], atol=1)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg writes the MP3")
def test_a_time_in_an_mp3_of_varying_bit_rate_is_exact(tmp_path):
    sound = np.random.default_rng(0).normal(0, 0.2, (300, 16_000))
    sound[np.random.default_rng(1).random(300) < 0.5] = sound[150:203] = 0
    sound[200] = np.sin(np.arange(16_000) / 4)
    wave, path = write_sound(tmp_path / "a.wav", sound.ravel()), tmp_path / "a.mp3"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", wave, "-ar", "44100", "-q:a", "0", path], check=True
    )
    with Decoder(60) as decoder:
        stretch = decoder.stretch(path, StretchPlan(198, 203, sound=True)).sound
    (part,) = decode(path, None, SoundPlan(count=1, seconds=5), part=(198, 203)).windows
    for heard in (stretch, part):
        loud = np.flatnonzero(abs(heard) > 0.5) / 16_000
        assert [*loud[:1], *loud[-1:]] == pytest.approx([2, 3], abs=0.05)
