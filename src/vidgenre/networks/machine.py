"""What this machine offers, as far as that can be told without importing PyTorch."""

from __future__ import annotations

import math
import os
import platform
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from vidgenre.errors import InputError

NUMBER_FORMATS = ("float32", "bfloat16", "float16", "int8")
# Each video in hand holds a decoder and a network's activations.
_MOST_PARALLEL = 8


def usable_cores(quota_file: Path = Path("/sys/fs/cgroup/cpu.max")) -> int:
    """Count the cores that this process may use, which in a container is not all it can see."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    try:
        quota, period = map(int, quota_file.read_text().split())
    except (OSError, ValueError):  # No such limit, or the word "max".
        return cores or 1
    return min(cores or 1, math.ceil(quota / period))


def parallel_calls() -> int:
    """Count the calls of networks that run side by side. More cores make each call wider."""
    return min(usable_cores(), _MOST_PARALLEL)


def requested_format() -> str | None:
    """Return the number format that `VIDGENRE_DTYPE` names, if it names one."""
    name = os.environ.get("VIDGENRE_DTYPE") or None
    if name and name not in NUMBER_FORMATS:
        raise InputError(f"VIDGENRE_DTYPE is {name!r}; use one of {', '.join(NUMBER_FORMATS)}.")
    return name


@cache
def likely_format(device: str) -> str:
    """Predict the format that PyTorch will turn out to be quickest in, to look in caches with."""
    if _shows_gpu() if device == "auto" else device != "cpu":
        return "float16"
    try:
        with Path("/proc/cpuinfo").open(encoding="ascii", errors="replace") as lines:
            flags = next((line for line in lines if line.startswith("flags")), "").split()
    except OSError:
        flags = ["avx2"] if platform.machine() in ("AMD64", "x86_64") else []
    return "bfloat16" if "avx512_bf16" in flags else "int8" if "avx2" in flags else "float32"


def _shows_gpu() -> bool:
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    if version("torch").endswith("+cpu") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return False
    return "+cu" in version("torch") if os.name == "nt" else Path("/dev/nvidiactl").exists()
