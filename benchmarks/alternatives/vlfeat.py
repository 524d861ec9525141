"""VLFeat's dense SIFT through ctypes, as a yardstick. It needs Debian's `libvlfeat-dev`."""

import ctypes
import ctypes.util

import numpy as np

SIFT_SIZE = 128


class _Filter(ctypes.Structure):
    """The start of `VlDsiftFilter` in vl/dsift.h. Its accessors are inline, so not exported."""

    _fields_ = (
        ("size_steps_bounds", ctypes.c_int * 8),
        ("geometry", ctypes.c_int * 5),
        ("use_flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("patches", ctypes.c_int),
        ("descriptor_size", ctypes.c_int),
        ("keypoints", ctypes.c_void_p),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


class VLFeat:
    """The loaded library. Making one raises OSError where it is not installed."""

    def __init__(self) -> None:
        self._library = library = ctypes.CDLL(ctypes.util.find_library("vl") or "libvl.so")
        library.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
        library.vl_dsift_process.restype = library.vl_dsift_delete.restype = None

    def dense_sift(self, grey: np.ndarray, step: int, cell: int, flat_window: bool) -> np.ndarray:
        """Describe `grey` (height, width) with cells `cell` pixels wide: (patches, 128).

        `flat_window` is VLFeat's fast approximation of the Gaussian window.
        """
        image = np.ascontiguousarray(grey, np.float32)
        handle = self._library.vl_dsift_new_basic(image.shape[1], image.shape[0], step, cell)
        try:
            state = handle.contents
            state.use_flat_window = flat_window
            self._library.vl_dsift_process(handle, image.ctypes.data_as(ctypes.c_void_p))
            return np.ctypeslib.as_array(state.descriptors, (state.patches, SIFT_SIZE)).copy()
        finally:
            self._library.vl_dsift_delete(handle)
