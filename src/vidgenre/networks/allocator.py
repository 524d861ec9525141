"""Keeping the allocator from slowing down loops over large arrays, and from hoarding memory."""

from __future__ import annotations

import ctypes
import sys

import numpy as np

# Just under the most that glibc's threshold rises to.
_LARGEST_REUSED_BYTES = 31 * 2**20


def reuse_freed_arrays() -> None:
    """Spare each step of a loop the page faults of its temporary arrays, a tenth of its time.

    glibc hands a large block back to the kernel when it is freed, unless it has seen a larger one
    freed before. Other allocators are not affected.
    """
    np.empty(_LARGEST_REUSED_BYTES, np.uint8)


def release_freed_memory() -> None:
    """Have glibc hand freed blocks back to the kernel, as it otherwise does only for the last."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
