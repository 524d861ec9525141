import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.textures import texture

from vidgenre.descriptors.pyramid import Octave
from vidgenre.descriptors.sift import dense_sift, grid_centres, sift_at

PLANE = np.ascontiguousarray(texture(75, 100)[..., 0])


def literal_sift(plane, row, column, radius):
    """Lowe's descriptor, a pixel at a time."""
    image = plane.astype(float)
    cells = np.zeros((4, 4, 8))
    for y in range(1, len(image) - 1):
        for x in range(1, image.shape[1] - 1):
            v, u = (y - row) / (radius / 2) + 1.5, (x - column) / (radius / 2) + 1.5
            if not (-1 < v < 4 and -1 < u < 4):
                continue
            right, up = image[y, x + 1] - image[y, x - 1], image[y - 1, x] - image[y + 1, x]
            window = math.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * radius**2))
            t = math.atan2(up, right) / (2 * math.pi) * 8
            for i in {math.floor(v), math.floor(v) + 1} & {0, 1, 2, 3}:
                for j in {math.floor(u), math.floor(u) + 1} & {0, 1, 2, 3}:
                    for k in (math.floor(t), math.floor(t) + 1):
                        share = (1 - abs(v - i)) * (1 - abs(u - j)) * (1 - abs(t - k))
                        cells[i, j, k % 8] += share * window * math.hypot(right, up)
    clipped = np.minimum(cells.ravel() / np.linalg.norm(cells), 0.2)
    return clipped / np.linalg.norm(clipped)


def grid(radius):
    return [(y, x) for y in grid_centres(75, radius) for x in grid_centres(100, radius)]


@pytest.mark.parametrize("radius", [8, 16])
def test_dense_sift_is_lowes_descriptor(radius):
    found, centres = dense_sift(Octave(PLANE), radius), grid(radius)
    for index in (0, 1, len(centres) // 2, -1):
        expected = literal_sift(PLANE, *centres[index], radius)
        assert np.abs(found[index] - expected).sum() < 0.01 * expected.sum()


@pytest.mark.parametrize("radius", [6 * math.sqrt(2), 12])
def test_sift_at_any_point_is_lowes_descriptor(radius):
    centres = np.array([[0, 0], [31, 57], [74, 99], [2, 80]])
    for found, centre in zip(sift_at(Octave(PLANE), centres, radius), centres, strict=True):
        expected = literal_sift(PLANE, *centre, radius)
        assert np.abs(found - expected).sum() < 0.01 * expected.sum()


@pytest.mark.parametrize("radius", [8, 16])
def test_dense_sift_matches_opencv_at_the_same_geometry(radius):
    keypoints = [cv2.KeyPoint(x, y, radius / 3, 0) for y, x in grid(radius)]
    expected = cv2.SIFT.create(sigma=0.5).compute(PLANE, keypoints)[1] / 512
    found = dense_sift(Octave(PLANE), radius)
    # OpenCV rounds to whole 512ths.
    assert np.abs(found - expected).max() < 1.5 / 512


def test_both_ways_of_describing_agree_on_the_grid():
    octave = Octave(PLANE)
    found = sift_at(octave, np.array(grid(8)), 8)
    np.testing.assert_allclose(found, dense_sift(octave, 8), atol=1e-5)


def test_the_grid_holds_every_patch_that_fits():
    assert list(grid_centres(39, 8)) == [8, 16, 24]
    assert list(grid_centres(40, 8)) == [8, 16, 24, 32]
    assert list(grid_centres(32, 16)) == [16]
    assert list(grid_centres(31, 16)) == [15]


@given(st.integers(1, 3), st.integers(0, 60))
def test_brightness_and_contrast_do_not_matter(gain, offset):
    dim = PLANE // 4
    found = dense_sift(Octave(dim * gain + offset), 8)
    np.testing.assert_allclose(found, dense_sift(Octave(dim), 8), atol=1e-3)
