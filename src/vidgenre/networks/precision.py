"""The device and number format that suit this machine."""

from __future__ import annotations

import logging
import warnings
from dataclasses import dataclass, replace
from functools import cache

import torch

from vidgenre.errors import InputError, SetupError
from vidgenre.networks import operators
from vidgenre.networks.machine import requested_format

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Precision:
    """Matrix products run on `device` in `dtype`; sums between layers stay in float32.

    Attributes:
        eight_bit: the layers that take the time use 8-bit integers instead.
        is_approximate: they may then take further short cuts, such as attention in bfloat16.
    """

    device: str
    dtype: torch.dtype
    eight_bit: bool = False
    is_approximate: bool = False

    @property
    def name(self) -> str:
        return "int8" if self.eight_bit else str(self.dtype).removeprefix("torch.")

    @property
    def floating(self) -> Precision:
        """The same without integers, for networks that are quick or run seldom."""
        return replace(self, eight_bit=False, is_approximate=False)

    @property
    def quickest(self) -> Precision:
        """Integers in place of a processor's bfloat16, for networks whose speed counts most."""
        if (
            self.device == "cpu"
            and self.dtype == torch.bfloat16
            and operators.has_integer_product()
        ):
            return Precision("cpu", torch.float32, eight_bit=True)
        return self

    @property
    def approximate(self) -> Precision:
        """All that is quicker, for a `Checkpoint` that allows it."""
        quickest = self.quickest
        return replace(quickest, is_approximate=quickest.eight_bit)

    @property
    def attention_dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.is_approximate and operators.has_bfloat16() else self.dtype

    @property
    def wide_range(self) -> Precision:
        """The same without float16, for networks whose values overflow it."""
        if self.dtype != torch.float16:
            return self
        native = self.device.startswith("cuda") and torch.cuda.is_bf16_supported(False)
        return replace(self, dtype=torch.bfloat16 if native else torch.float32)

    @property
    def packed(self) -> bool:
        """Whether oneDNN serves: it packs weights once and folds the activation in."""
        return self.device == "cpu" and operators.has_packed_product(self.dtype)


def choose_precision(device: str) -> Precision:
    """Pick the quickest format that the hardware has, unless `VIDGENRE_DTYPE` names one."""
    if device == "auto":
        device = _best_device()
    elif device != "cpu" and (problem := _problem(device)):
        raise SetupError(f"PyTorch cannot use the device {device!r} ({problem}); use --device cpu.")

    integers = device == "cpu" and operators.has_integer_product()
    name = requested_format() or _quickest_format(device, integers)
    if name != "int8":
        return Precision(device, getattr(torch, name))
    if not integers:
        raise InputError("VIDGENRE_DTYPE=int8 needs --device cpu and a processor with AVX2.")
    return Precision(device, torch.float32, eight_bit=True)


def _quickest_format(device: str, integers: bool) -> str:
    if device != "cpu":
        return "float16"
    if operators.has_bfloat16():
        return "bfloat16"
    return "int8" if integers else "float32"


@cache
def _best_device() -> str:
    for gpu in filter(_present, ("cuda", "mps")):
        if not (problem := _problem(gpu)):
            return gpu
        log.warning("PyTorch cannot use the GPU (%s), so the processor is used.", problem)
    return "cpu"


@cache
def _problem(gpu: str) -> str | None:
    """Run a product on a GPU: one too old or too new for this PyTorch is listed all the same."""
    if not _present(gpu):
        return "this machine has none"
    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(8, 8, dtype=torch.float16, device=gpu)
            (ones @ ones).sum().item()
    except (AssertionError, RuntimeError) as error:  # A build without CUDA asserts.
        return str(error).strip().partition("\n")[0] or type(error).__name__
    return None


def _present(gpu: str) -> bool:
    if gpu == "mps":
        return torch.backends.mps.is_available()
    return int(gpu.partition(":")[2] or 0) < torch.cuda.device_count()
