"""Checks of the private PyTorch operators that make products quick on x86 processors.

They may change or vanish in any release. Each is therefore tried once on a small product, and
callers use PyTorch's public functions where it fails, or where `VIDGENRE_DTYPE` is `float32`.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from vidgenre.networks.machine import requested_format

log = logging.getLogger(__name__)


def has_bfloat16() -> bool:
    """Tell whether the processor has the instructions; emulated, it is far slower than float32."""
    ask = getattr(torch.cpu, "_is_avx512_bf16_supported", None)
    return _has_avx() and ask is not None and ask()


def has_packed_product(dtype: torch.dtype) -> bool:
    """Tell whether `mkldnn._reorder_linear_weight` and `_linear_pointwise` serve this type."""
    suits = dtype == torch.float32 or (dtype == torch.bfloat16 and has_bfloat16())
    return suits and _usable(_packed_product, dtype)


def has_integer_product() -> bool:
    """Tell whether `onednn.qlinear_prepack`, `qlinear_pointwise` and `_weight_int8pack_mm` do."""
    return _usable(_integer_product, torch.float32) and _usable(_integer_weights, torch.bfloat16)


def has_plain_integer_product() -> bool:
    """Tell whether `_int_mm` is quick, as it is only with AVX-512 VNNI."""
    ask = getattr(torch.cpu, "_is_vnni_supported", None)
    is_quick = ask is not None and ask() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return is_quick and _usable(_plain_integer_product, torch.int8)


def _has_avx() -> bool:
    return torch.backends.cpu.get_cpu_capability().startswith("AVX")


def _usable(product: Callable[[Tensor, Tensor], Tensor], dtype: torch.dtype) -> bool:
    return (
        requested_format() != "float32"
        and _has_avx()
        and torch.backends.mkldnn.is_available()
        and _is_right(product, dtype)
    )


@cache
def _is_right(product: Callable[[Tensor, Tensor], Tensor], dtype: torch.dtype) -> bool:
    # Whole numbers this small are exact in every format.
    x, weight = (torch.arange(4 * 64) % 3).view(4, 64), (torch.arange(32 * 64) % 5 - 2).view(32, 64)
    try:
        return torch.equal(product(x.to(dtype), weight.to(dtype)).long(), x @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        log.debug("This PyTorch cannot run %s.", product.__name__, exc_info=True)
        return False


def _packed_product(x: Tensor, weight: Tensor) -> Tensor:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, 256)
    return torch.ops.mkldnn._linear_pointwise(x, packed, None, "none", [], "")


def _integer_product(x: Tensor, weight: Tensor) -> Tensor:
    packed = torch.ops.onednn.qlinear_prepack(weight.to(torch.int8), None)
    return torch.ops.onednn.qlinear_pointwise(
        *((x + 128).to(torch.uint8), 1.0, 128),
        *(packed, torch.ones(len(weight)), torch.zeros(len(weight), dtype=torch.int64)),
        *(None, 1.0, 0, torch.float32, "none", [], ""),
    )


def _plain_integer_product(x: Tensor, weight: Tensor) -> Tensor:
    return torch._int_mm(x, weight.T)


def _integer_weights(x: Tensor, weight: Tensor) -> Tensor:
    return torch._weight_int8pack_mm(x, weight.to(torch.int8), x.new_ones(len(weight)))
