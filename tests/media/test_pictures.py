"""Frames look as they do in a player."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image
from support.media import quadrants, solid, tone, write_video

from vidgenre.media import decode
from vidgenre.records import FramePlan, SoundPlan

PLAN = FramePlan(2, 500)


def assert_alike(frame, picture, tolerance=5):
    assert frame.shape == picture.shape
    assert frame.dtype == np.uint8
    assert np.abs(frame.astype(int) - picture).mean() < tolerance


def with_settings(**settings):
    def prepare(container):
        for name, value in settings.items():
            setattr(container.streams.video[0].codec_context, name, value)

    return prepare


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_display_matrix_is_applied(tmp_path, quarters, mirrored):
    def prepare(container):
        container.streams.video[0].set_display_rotation(90 * quarters, hflip=mirrored)

    path = write_video(tmp_path / "a.mp4", [quadrants()] * 4, prepare=prepare)
    shown = np.rot90(quadrants(), quarters)
    for frame in decode(path, PLAN, None).frames:
        assert_alike(frame, shown[:, ::-1] if mirrored else shown)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_pixels_are_made_square(tmp_path, name):
    prepare = with_settings(sample_aspect_ratio=Fraction(2))
    path = write_video(tmp_path / name, [quadrants((48, 64))] * 2, prepare=prepare)
    assert_alike(decode(path, PLAN, None).frames[0], quadrants((96, 64)), 6)


def test_sizes_follow_the_plan(tmp_path):
    path = write_video(tmp_path / "a.mp4", [quadrants()] * 2)
    plans = [FramePlan(1, 48), FramePlan(1, 500), FramePlan(1, 224, square=True)]
    shapes = [decode(path, plan, None).frames[0].shape for plan in plans]
    assert shapes == [(32, 48, 3), (64, 96, 3), (224, 224, 3)]


def test_scaling_is_antialiased_like_pillows(tmp_path):
    noise = np.random.default_rng(0).integers(30, 230, (360, 640, 1), np.uint8).repeat(3, axis=2)
    frame = decode(write_video(tmp_path / "a.mp4", [noise]), FramePlan(1, 64, True), None).frames[0]
    assert_alike(frame, np.array(Image.fromarray(noise).resize((64, 64), Image.BILINEAR)), 2)


@pytest.mark.parametrize(("matrix", "tag", "full"), [("ITU709", 1, False), ("ITU601", 6, True)])
def test_colour_matrix_and_range(tmp_path, matrix, tag, full):
    levels = 2 if full else 1
    frame = av.VideoFrame.from_ndarray(solid((200, 40, 40))[0], "rgb24").reformat(
        format="yuv420p", dst_colorspace=matrix, dst_color_range=levels
    )
    prepare = with_settings(colorspace=tag, color_range=levels)
    path = write_video(tmp_path / "a.mp4", [frame], prepare=prepare)
    assert_alike(decode(path, PLAN, None).frames[0], solid((200, 40, 40))[0], 2)


@pytest.mark.parametrize(("curve", "signal"), [(16, 0.38), (18, 0.38)], ids=["pq", "hlg"])
def test_hdr_grey_is_ordinary_grey(tmp_path, curve, signal):
    """ITU-R BT.2408 puts a grey card at 38% of either signal: 26 nits against white's 203."""
    prepare = with_settings(color_trc=curve, color_primaries=9)
    path = write_video(tmp_path / "a.mp4", solid(round(255 * signal)), prepare=prepare)
    assert_alike(decode(path, PLAN, None).frames[0], solid(108)[0], 3)


def test_interlaced_frames_show_one_moment(tmp_path):
    combed = solid(200, size=(64, 64))[0]
    combed[1::2] = 60
    prepare = with_settings(flags=av.codec.context.Flags.interlaced_dct.value)
    path = write_video(tmp_path / "a.mpg", [combed] * 4, fps=25, prepare=prepare)
    assert_alike(decode(path, PLAN, None).frames[0], solid(200, size=(64, 64))[0])


@pytest.mark.parametrize("bars", [(16, 0), (0, 96), (16, 32)])
def test_black_bars_are_cut(tmp_path, bars):
    boxed = np.pad(quadrants(), [(bars[0],) * 2, (bars[1],) * 2, (0, 0)])
    path = write_video(tmp_path / "a.mp4", [0 * boxed, boxed])
    black, picture = decode(path, PLAN, None).frames
    assert_alike(picture, quadrants())
    assert_alike(black, 0 * quadrants())
    square = decode(path, FramePlan(2, 32, square=True), None).frames[1]
    assert_alike(square, quadrants((32, 32)), 9)


def test_dark_pictures_are_not_bars(tmp_path):
    black, title, night = solid(0, 3, (96, 64))
    title[20:44, 40:56] = 255
    night[32:] = 120
    boxed = np.pad(quadrants((96, 32)), [(16, 16), (0, 0), (0, 0)])
    for frames in ([black], [title], [night], [boxed, quadrants()]):
        path = write_video(tmp_path / "a.mp4", frames)
        assert_alike(decode(path, PLAN, None).frames[0], frames[0])


def test_a_change_of_size_midway(tmp_path):
    first = write_video(tmp_path / "1.ts", [quadrants()] * 20)
    second = write_video(tmp_path / "2.ts", [quadrants((192, 128))] * 20, start_s=2)
    first.write_bytes(first.read_bytes() + second.read_bytes())
    frames = decode(first, FramePlan(2, 96), None).frames
    assert len(frames) == 2
    for frame in frames:
        assert_alike(frame, quadrants())


@pytest.mark.parametrize("name", ["a.mp3", "a.mp4"])
def test_cover_art_is_no_picture(tmp_path, name):
    def add_cover(container):
        stream = container.add_stream("png", width=64, height=48, pix_fmt="rgb24")
        stream.disposition = Disposition.attached_pic
        return [stream.encode(av.VideoFrame.from_ndarray(solid(99)[0], "rgb24"))]

    path = write_video(tmp_path / name, None, sound=tone(1), prepare=add_cover)
    with av.open(path) as container:
        assert container.streams.video
    sample = decode(path, PLAN, SoundPlan(1, 1.0))
    assert (len(sample.frames), len(sample.windows), sample.damage) == (0, 1, "")
