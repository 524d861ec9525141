"""Synthetic speech, from the program espeak-ng."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from scipy.signal import resample_poly


def spoken(text, voice="en-us"):
    """Return mono float32 samples at 16 kHz. Skips the test, outside CI, without the program."""
    if not shutil.which("espeak-ng") and not os.environ.get("CI"):
        pytest.skip("espeak-ng is not installed")
    wave = subprocess.check_output(["espeak-ng", "-v", voice, "-s", "145", "--stdout", text])
    rate = int.from_bytes(wave[24:28], "little")
    samples = np.frombuffer(wave[44:], np.int16) / 2**15
    return resample_poly(samples, 16_000, rate).astype(np.float32)
