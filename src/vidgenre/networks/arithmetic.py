"""The device and number format that suit this machine."""

from __future__ import annotations

from dataclasses import dataclass, replace

import torch

from vidgenre.errors import InputError, SetupError
from vidgenre.networks.machine import requested_format

_FORMATS = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "float16": torch.float16,
    "int8": torch.float32,
}


@dataclass(frozen=True)
class Arithmetic:
    """Matrix products run on `device` in `dtype`; sums between layers stay in float32.

    Attributes:
        eight_bit: the layers that take the time use 8-bit integers instead.
    """

    device: str
    dtype: torch.dtype
    eight_bit: bool = False

    @property
    def name(self) -> str:
        return "int8" if self.eight_bit else str(self.dtype).removeprefix("torch.")

    @property
    def floating(self) -> Arithmetic:
        """The same without integers, for the networks of text, which are quick or run seldom."""
        return replace(self, eight_bit=False)

    @property
    def fused(self) -> bool:
        """Whether oneDNN serves: it packs weights once and folds the activation in."""
        return (
            self.device == "cpu"
            and torch.backends.mkldnn.is_available()
            and torch.backends.cpu.get_cpu_capability().startswith("AVX")
            and (self.dtype == torch.float32 or (self.dtype == torch.bfloat16 and _has_bfloat16()))
        )


def choose_arithmetic(device: str) -> Arithmetic:
    """Pick the quickest format that the hardware has, unless `VIDGENRE_DTYPE` names one."""
    if device == "auto":
        device = next((gpu for gpu in ("cuda", "mps") if _present(gpu)), "cpu")
    elif device != "cpu" and not _present(device):
        raise SetupError(f"PyTorch finds no device {device!r} on this machine; use --device cpu.")

    integers = Arithmetic(device, torch.float32).fused
    asked = requested_format() or _quickest(device, integers)
    if asked == "int8" and not integers:
        raise InputError("VIDGENRE_DTYPE=int8 needs --device cpu and a processor with AVX2.")
    return Arithmetic(device, _FORMATS[asked], eight_bit=asked == "int8")


def _quickest(device: str, integers: bool) -> str:
    if device != "cpu":
        return "float16"
    if _has_bfloat16():
        return "bfloat16"
    return "int8" if integers else "float32"


def _has_bfloat16() -> bool:
    """Tell whether the processor has the instructions; emulated, it is far slower than float32."""
    return torch.cpu._is_avx512_bf16_supported()


def _present(gpu: str) -> bool:
    if gpu == "mps":
        return torch.backends.mps.is_available()
    return int(gpu.partition(":")[2] or 0) < torch.cuda.device_count()
