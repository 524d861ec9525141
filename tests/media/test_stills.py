"""Images and folders of stills."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps
from support.media import cut_off, number_of, numbered, quadrants, solid

from vidgenre.errors import MediaError
from vidgenre.media import decode
from vidgenre.records import FramePlan, SoundPlan

PLAN = FramePlan(4, 500)


def save(path, pixels, mode=None, **options):
    image = Image.fromarray(np.ascontiguousarray(pixels))
    (image.convert(mode) if mode else image).save(path, **options)
    return path


def difference(path, picture):
    sample = decode(path, PLAN, SoundPlan(1, 1.0))
    (frame,) = sample.frames
    assert (sample.frame_times_s, sample.duration_s, sample.damage) == (None, None, "")
    assert (frame.shape, frame.dtype) == (picture.shape, np.uint8)
    return np.abs(frame.astype(int) - picture).mean()


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "bmp", "tiff", "ppm", "avif"])
def test_formats_are_known_by_content(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", quadrants()).rename(tmp_path / "a.mp4")
    assert difference(path, quadrants()) < 4


@pytest.mark.parametrize("suffix", ["jpg", "png", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    with Image.open(save(tmp_path / "truth.png", quadrants(), exif=exif)) as image:
        upright = np.array(ImageOps.exif_transpose(image))
    assert difference(save(tmp_path / f"a.{suffix}", quadrants(), exif=exif), upright) < 4


def test_grey_deep_inked_and_transparent(tmp_path):
    grey = solid(100)[0]
    assert difference(save(tmp_path / "l.jpg", grey, "L"), grey) < 1
    assert difference(save(tmp_path / "k.jpg", grey, "CMYK"), grey) < 1
    for name in ("deep.png", "deep.tiff", "deep.pgm"):
        assert difference(save(tmp_path / name, grey[..., 0] * np.uint16(257)), grey) < 1
    assert difference(save(tmp_path / "a.png", np.zeros((48, 64, 4), "u1")), solid(255)[0]) == 0


@pytest.mark.parametrize("suffix", ["gif", "png", "webp"])
def test_animations_give_several_frames(tmp_path, suffix):
    first, *rest = (Image.fromarray(frame.copy()) for frame in numbered(16))
    first.save(tmp_path / f"a.{suffix}", save_all=True, append_images=rest, duration=100)
    frames = decode(tmp_path / f"a.{suffix}", PLAN, None).frames
    assert [number_of(frame) for frame in frames] == [2, 6, 10, 14]


def test_a_cut_jpeg_is_partial(tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    sample = decode(cut_off(save(tmp_path / "a.jpg", noise)), PLAN, None)
    assert (len(sample.frames), "cut off" in sample.damage) == (1, True)


def test_a_hundred_megapixels_pass_and_far_more_are_refused_unread(tmp_path):
    Image.new("1", (12_000, 8_500), 1).save(tmp_path / "a.png", compress_level=1)
    assert decode(tmp_path / "a.png", PLAN, None).frames[0].shape == (354, 500, 3)
    data = (tmp_path / "a.png").read_bytes()
    header = b"IHDR" + struct.pack(">2I", 13_000, 13_000) + data[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (tmp_path / "a.png").write_bytes(data[:12] + header + checksum + data[33:])
    with pytest.raises(MediaError, match="megapixels"):
        decode(tmp_path / "a.png", PLAN, None)


@pytest.fixture
def folder(tmp_path):
    for number, frame in enumerate(numbered(16)):
        save(tmp_path / f"{'Shot' if number % 3 else 'shot'}{number}.PNG", frame)
    for junk in ("._shot1.png", "Thumbs.db", "notes.txt"):
        (tmp_path / junk).write_text("junk")
    (tmp_path / "more.png").mkdir()
    return tmp_path


def test_stills_are_picked_evenly_in_natural_order(folder):
    sample = decode(folder, PLAN, None)
    assert ([number_of(frame) for frame in sample.frames], sample.damage) == ([2, 6, 10, 14], "")
    assert len(decode(folder, FramePlan(100, 8), None).frames) == 16


def test_a_neighbour_stands_in_for_a_bad_still(folder):
    (folder / "shot6.PNG").write_text("lost")
    sample = decode(folder, PLAN, None)
    assert [number_of(frame) for frame in sample.frames] == [2, 7, 10, 14]
    assert "shot6.PNG" in sample.damage


def test_a_folder_without_a_good_still_is_refused(tmp_path):
    with pytest.raises(MediaError, match="no images"):
        decode(tmp_path, PLAN, None)
    (tmp_path / "a.jpg").touch()
    with pytest.raises(MediaError, match="none of its stills"):
        decode(tmp_path, PLAN, None)
