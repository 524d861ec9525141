import numpy as np
import pytest
from scipy import ndimage
from support.textures import texture

from vidgenre.descriptors import harris
from vidgenre.descriptors.harris import harris_laplace
from vidgenre.descriptors.pyramid import Octave


def patches(plane):
    """Return each patch's row, column and sigma in the picture's pixels, and its strength."""
    return [
        (*(centre * 2**at.octave), at.radius / 6 * 2**at.octave, strength)
        for at in harris_laplace(Octave(plane))
        for centre, strength in zip(at.centres, at.strengths, strict=True)
    ]


def literal_corners(plane, sigma):
    def at_scale(scale):
        return ndimage.gaussian_filter(plane.astype(float), np.sqrt(scale**2 - 0.25), mode="mirror")

    fine = sigma / np.sqrt(2)
    dy, dx = np.gradient(at_scale(fine))
    xx, yy, xy = (fine**2 * ndimage.gaussian_filter(p, sigma) for p in (dx * dx, dy * dy, dx * dy))
    measure = xx * yy - xy**2 - 0.04 * (xx + yy) ** 2
    finer, here, coarser = (
        scale**2 * np.abs(ndimage.laplace(at_scale(scale)))
        for scale in (fine, sigma, sigma * np.sqrt(2))
    )
    found = (measure == ndimage.maximum_filter(measure, 3)) & (measure > harris.MIN_CORNERNESS)
    found &= (here > finer) & (here > coarser) & (here > harris.MIN_LAPLACIAN)
    return {(y, x) for y, x in np.argwhere(found)}


@pytest.mark.parametrize("sigma", [np.sqrt(2), 2])
def test_corners_are_those_of_the_literal_formulas(sigma):
    def inside(points):
        return {point for point in points if min(point) > 8 and max(point) < 192}

    plane = texture(200, 200)[..., 0]
    found = inside((y, x) for y, x, scale, _ in patches(plane) if np.isclose(scale, sigma))
    expected = inside(literal_corners(plane, sigma))
    assert len(found & expected) > max(0.9 * len(found | expected), 20)


@pytest.mark.parametrize("sigma", [2, 4, 5.6, 8])
def test_a_spot_is_found_at_its_place_and_size(sigma):
    y, x = np.mgrid[:128, :160]
    plane = (250 * np.exp(-((y - 64) ** 2 + (x - 80) ** 2) / (2 * sigma**2))).astype(np.uint8)
    row, column, scale, _ = max(patches(plane), key=lambda patch: patch[3])
    assert (row, column) == (64, 80)
    assert scale == pytest.approx(sigma, rel=0.05)


def test_a_straight_edge_has_no_corner():
    plane = np.zeros((64, 64), np.uint8)
    plane[:, 30:] = 255
    assert patches(plane) == []


def test_only_the_strongest_corners_are_kept(monkeypatch):
    plane = texture(120, 160)[..., 0]
    every = sorted(patches(plane), key=lambda patch: -patch[3])
    monkeypatch.setattr(harris, "MAX_PATCHES", 10)
    assert len(every) > 10
    assert set(patches(plane)) == set(every[:10])
