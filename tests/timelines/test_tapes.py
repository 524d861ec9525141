"""What tapes leave in a file: a timecode in its subtitles, and no signal after its programme."""

import numpy as np
import pytest
from support.collections import pictures
from support.media import RATE_HZ, solid, write_video

import vidgenre
from vidgenre import Video
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.extractor import Nothing
from vidgenre.extraction.extractors.speech import Speech
from vidgenre.media.signals import kinds
from vidgenre.media.stretch import PICTURE
from vidgenre.timelines.boundaries import Signals

LINES = [
    f"This is line {word} of what is said on the tape, and it is long enough to be no mere sign."
    for word in ("one", "two", "three")
]
NOISE = np.random.default_rng(0)


def tape(folder, clock, **settings):
    """A video of 30 s, and subtitles at 5, 10 and 15 seconds past the `clock`'s minute."""
    path = write_video(folder / "a.mkv", pictures("red", 0, 30), fps=1, **settings)
    blocks = (
        f"{n}\n{clock}:{5 * n:02},000 --> {clock}:{5 * n + 4:02},000\n{line}\n\n"
        for n, line in enumerate(LINES, 1)
    )
    path.with_suffix(".srt").write_text("".join(blocks))
    return path


def spoken_from_s(path, recipe):
    (found,) = vidgenre.timeline(path, recipe=recipe, genres="red,blue")
    return found.windows["speech"].times_s[0]


@pytest.mark.parametrize(
    ("clock", "tags", "first_s"),
    [("10:00", {}, 5), ("10:00", {"timecode": "09:59:50:00"}, 15), ("00:00", {}, 5)],
)
@pytest.mark.slow
def test_subtitles_at_a_timecode_reach_the_timeline(tmp_path, tiny, clock, tags, first_s):
    assert spoken_from_s(tape(tmp_path, clock, tags=tags), tiny) == first_s


def test_so_do_embedded_ones(tmp_path, tiny):
    cues = [(3605 + 5 * n, 3609 + 5 * n, line) for n, line in enumerate(LINES)]
    path = write_video(tmp_path / "a.mkv", pictures("red", 0, 30), fps=1, subtitles=cues)
    assert spoken_from_s(path, tiny) == 5


def test_a_part_gets_its_own_cues(tmp_path):
    path, speech = tape(tmp_path, "10:00"), Speech(Nothing())
    part = Video("a", path, transcript=path.with_suffix(".srt"), start_s=10, end_s=15)
    (found,) = extract_all([part], [speech], Options())
    assert (found.features[speech].texts, found.features[speech].times_s) == ((LINES[1],), (10,))


def test_subtitles_that_cannot_be_placed_are_reported(tmp_path, tiny):
    (found,) = vidgenre.timeline(tape(tmp_path, "14:23"), recipe=tiny, genres="red,blue")
    assert found.status == "partial"
    assert "its times lie after the end of the video" in found.error


def no_signal(kind, count):
    if kind == "snow":
        return list(NOISE.integers(0, 256, (count, 48, 64, 1), np.uint8).repeat(3, -1))
    frames = solid({"grey": (128, 128, 128)}.get(kind, (2, 6, 254)), count)
    for frame in frames if kind == "display" else ():
        frame[8:11, 12:28] = 255
    return frames


@pytest.mark.parametrize("kind", ["blue", "display", "grey", "snow"])
@pytest.mark.slow
def test_no_signal_after_a_programme_is_cut_off(tmp_path, colour_model, kind):
    frames = [pictures("red", 0)[0]] * 48 + no_signal(kind, 40)
    hiss = NOISE.normal(0, 0.1, 22 * RATE_HZ)
    path = write_video(tmp_path / "a.mp4", frames, fps=4, sound=hiss)
    (found,) = vidgenre.timeline(path, model=colour_model)
    assert [(round(s.start_s), s.genres) for s in found.segments] == [(0, ("red",)), (12, ())]


def test_a_blue_screen_is_not_blank_while_its_sound_says_something():
    levels_db = np.append(np.tile([-10, -30], 50), np.full(100, -20))
    shown = kinds(np.array(solid((2, 6, 254), 20, (64, 36))))
    signals = Signals(np.arange(20.0), np.zeros(20), shown, levels_db)
    np.testing.assert_allclose(signals.blanks([], 20, hears_sound=True), [[10, 20]])


def test_fine_textures_and_a_slide_are_pictures():
    gravel = NOISE.integers(0, 256, (1, 36, 64, 3), np.uint8).repeat(3, 0)
    rushing_leaves = NOISE.integers(0, [60, 200, 60], (3, 36, 64, 3)).astype(np.uint8)
    slide = np.array(solid(255, 3, (64, 36)))
    slide[:, 17, 28:36] = 150
    assert {*kinds(gravel), *kinds(rushing_leaves), *kinds(slide)} == {PICTURE}
