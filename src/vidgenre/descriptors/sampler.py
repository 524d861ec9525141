"""A bounded, seeded, uniform sample from a stream of descriptors."""

import numpy as np

SAMPLE_SIZE = 100_000


class DescriptorSampler:
    """Keeps at most `size` of the rows it is shown, each as likely as any other.

    This is reservoir sampling. The same seed and the same calls give the same sample. Rows are
    held as float16, which is finer than the 8 bits in which SIFT is usually stored.
    """

    def __init__(self, size: int = SAMPLE_SIZE, seed: int = 0) -> None:
        self._size = size
        self._random = np.random.default_rng(seed)
        self._rows = np.empty((0, 0), np.float16)
        self._seen = 0

    def add(self, descriptors: np.ndarray) -> None:
        """Offer `descriptors` (patches, values)."""
        if not self._seen:
            self._rows = np.empty((self._size, descriptors.shape[1]), np.float16)
        positions = self._seen + np.arange(len(descriptors))
        slots = np.where(positions < self._size, positions, self._random.integers(positions + 1))
        latest_first = np.flatnonzero(slots < self._size)[::-1]
        taken, winners = np.unique(slots[latest_first], return_index=True)
        self._rows[taken] = descriptors[latest_first[winners]]
        self._seen += len(descriptors)

    def sample(self) -> np.ndarray:
        """Return a copy of the rows kept so far: float32 (at most `size`, values)."""
        return self._rows[: self._seen].astype(np.float32)
