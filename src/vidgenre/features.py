"""What an extractor found in one video."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Features:
    """A row for each part of a video: a frame, a stretch of sound or a passage of text.

    A source that the video lacks has no rows.

    Attributes:
        arrays: each has a row a part.
        texts: each part's words, if the parts are text.
        times_s: each part's place in the video, where that is known.
        notes: JSON values about the whole.
    """

    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    texts: tuple[str, ...] = ()
    times_s: tuple[float | None, ...] = ()
    notes: Mapping[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return max(map(len, (self.texts, *self.arrays.values())))

    def without(self, part: int) -> Features:
        """Return the same features less one part."""
        return replace(
            self,
            arrays={name: np.delete(array, part, 0) for name, array in self.arrays.items()},
            texts=self.texts[:part] + self.texts[part + 1 :],
            times_s=self.times_s[:part] + self.times_s[part + 1 :],
        )
