"""The device and number format that suit this machine."""

from __future__ import annotations

import os
from dataclasses import dataclass

import torch

from vidgenre.errors import InputError, SetupError

_FORMATS = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


@dataclass(frozen=True)
class Arithmetic:
    """Matrix products run on `device` in `dtype`; sums between layers stay in float32."""

    device: str
    dtype: torch.dtype

    @property
    def fused(self) -> bool:
        """Whether oneDNN serves: it packs weights once and folds the activation in."""
        return (
            self.device == "cpu"
            and self.dtype != torch.float16
            and torch.backends.mkldnn.is_available()
            and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        )


def choose_arithmetic(device: str) -> Arithmetic:
    """Pick half precision where the hardware has it; emulated, it is far slower than float32."""
    if device == "auto":
        device = next((gpu for gpu in ("cuda", "mps") if _present(gpu)), "cpu")
    elif device != "cpu" and not _present(device):
        raise SetupError(f"PyTorch finds no device {device!r} on this machine; use --device cpu.")

    if asked := os.environ.get("VIDGENRE_DTYPE"):
        if asked not in _FORMATS:
            raise InputError(f"VIDGENRE_DTYPE is {asked!r}; use one of {', '.join(_FORMATS)}.")
        return Arithmetic(device, _FORMATS[asked])
    if device != "cpu":
        return Arithmetic(device, torch.float16)
    native = torch.cpu._is_avx512_bf16_supported()
    return Arithmetic(device, torch.bfloat16 if native else torch.float32)


def _present(gpu: str) -> bool:
    if gpu == "mps":
        return torch.backends.mps.is_available()
    return int(gpu.partition(":")[2] or 0) < torch.cuda.device_count()
