"""OpenCV, which only the papers' recipes need, imported on first use."""

from typing import Any

from vidgenre.errors import SetupError


def require_opencv() -> Any:
    """Return the `cv2` module, or raise a SetupError that says how to install it."""
    try:
        import cv2
    except ImportError as error:
        raise SetupError(
            f"The papers' SIFT channels need OpenCV, which cannot be imported ({error}). "
            'Install the `papers` extra: run pip install ".[papers]" in a clone of vidgenre.'
        ) from error
    return cv2
