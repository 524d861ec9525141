"""Pictures with structure at many scales, for the descriptors' tests."""

import numpy as np
from scipy import ndimage


def texture(height, width, seed=0):
    """Return a uint8 RGB picture of soft clouds under sharp, half-transparent rectangles."""
    random = np.random.default_rng(seed)
    clouds = ndimage.gaussian_filter(random.normal(size=(height, width, 3)), (3, 3, 0))
    picture = 128 + 300 * clouds
    for _ in range(height * width // 300):
        top, left = random.integers(height), random.integers(width)
        tall, wide = random.integers(3, 30, 2)
        area = picture[top : top + tall, left : left + wide]
        area += 0.7 * (random.uniform(0, 255, 3) - area)
    return picture.clip(0, 255).astype(np.uint8)
