import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.textures import texture

from vidgenre.descriptors import (
    FRAME_CHANNELS,
    SOUND_CHANNELS,
    describe_frame,
    describe_sound,
    pca_dimensions,
)
from vidgenre.descriptors.pyramid import Octave
from vidgenre.descriptors.sift import dense_sift
from vidgenre.errors import InputError, SetupError

FRAME = texture(72, 96)


def test_a_frame_gives_six_channels():
    found = describe_frame(FRAME)
    corners = len(found["harlap-sift"])
    assert corners > 10
    assert {name: (*rows.shape, pca_dimensions(name)) for name, rows in found.items()} == {
        "harlap-sift": (corners, 128, None),
        "harlap-csift": (corners, 384, 198),
        "dense8-sift": (8 * 11, 128, None),
        "dense8-csift": (8 * 11, 384, 198),
        "dense16-sift": (6 * 9, 128, None),
        "dense16-csift": (6 * 9, 384, 198),
    }


@given(st.lists(st.sampled_from(FRAME_CHANNELS), unique=True), st.booleans())
def test_a_channel_does_not_depend_on_the_others_asked_for(channels, is_grey):
    frame = FRAME[..., [0, 0, 0]] if is_grey else FRAME
    every, some = describe_frame(frame), describe_frame(frame, channels)
    assert list(some) == channels
    for channel in channels:
        np.testing.assert_array_equal(some[channel], every[channel])


@pytest.mark.parametrize("frame", [FRAME, FRAME[..., [1, 1, 1]], FRAME[::-1, ::2, ::-1]])
def test_csift_is_sift_on_red_green_and_blue(frame):
    expected = np.hstack([dense_sift(Octave(frame[..., c]), 8) for c in range(3)])
    np.testing.assert_array_equal(describe_frame(frame)["dense8-csift"], expected)


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_a_blank_frame_gives_zeros_and_no_corner(colour):
    found = describe_frame(np.full((45, 67, 3), colour, np.uint8))
    assert found["harlap-csift"].shape == (0, 384)
    assert not any(rows.any() for rows in found.values())


@given(st.integers(1, 40), st.integers(1, 40))
def test_a_frame_of_any_size_gives_finite_descriptors(height, width):
    for channel, rows in describe_frame(FRAME[:height, :width]).items():
        assert rows.dtype == np.float32
        assert np.isfinite(rows).all()
        assert len(rows) or channel.startswith("harlap")


def test_ten_seconds_of_sound_give_two_grids():
    found = describe_sound(np.random.default_rng(0).normal(0, 0.1, 160_000))
    assert [found[name].shape for name in SOUND_CHANNELS] == [(15 * 61, 128), (13 * 59, 128)]
    np.testing.assert_allclose(np.linalg.norm(found[SOUND_CHANNELS[0]], axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("length", [0, 1, 1599, 16_000])
def test_silence_gives_zeros(length):
    for rows in describe_sound(np.zeros(length, np.float32)).values():
        assert len(rows)
        assert not rows.any()


@pytest.mark.parametrize("frame", [FRAME[..., 0], FRAME / 255, FRAME[:0]])
def test_what_is_not_a_frame_is_refused(frame):
    with pytest.raises(InputError, match="uint8 RGB"):
        describe_frame(frame)


def test_an_unknown_channel_is_refused_by_name():
    with pytest.raises(InputError, match=r"'dense4-sift'.*dense8-sift"):
        describe_frame(FRAME, ["dense4-sift"])


def test_without_opencv_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[papers\]"'):
        describe_frame(FRAME)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, vidgenre.descriptors; print({'cv2', 'torch', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
