"""Linear layers in 8-bit integers, for processors that have no half precision.

Transformers have a few inputs a hundred times the size of the rest, which would leave the rest a
level or two. Two changes of basis, which the product undoes exactly, spread the levels fairly:
each input is scaled by the length of its weights, so that size means influence, and then runs of
inputs are mixed by a Hadamard matrix (as in QuaRot; Ashkboos et al., 2024). Neither needs sample
data, and each token has its own scale, so no token's rounding depends on another's.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vidgenre.networks import operators
from vidgenre.networks.derived import Tensors

_MIXED_AT_ONCE = 16
# Without VNNI, two products are added in 16 bits. At this size their sum all but never saturates.
_LARGEST_WEIGHT = 100
_LARGEST_LEVEL, _ZERO = 127, 128
# Packed weights are quicker, but packing them takes as long as that saves in so many calls.
_CALLS_TO_PACKING = 40


class EightBitLinear:
    """x Wᵀ + b, and optionally GELU, from float32 to float32."""

    def __init__(self, rounded: Tensors, gelu: bool = False) -> None:
        self._influence, self._bias, self._gelu = rounded["influence"], rounded["bias"], gelu
        self._levels, self._steps = rounded["levels"], rounded["steps"]
        self._is_mixed = bool(rounded["is_mixed"])
        self._zeros = torch.zeros(len(self._steps), dtype=torch.int64)
        self._calls_to_packing = _plain_calls()

    @staticmethod
    def rounded(weight: Tensor, bias: Tensor, *, mixed: bool = True) -> Tensors:
        """Unless `mixed`, the Hadamard matrix is left out, which is quicker and less exact."""
        lengths = weight.square().sum(0).sqrt_()
        influence = lengths.clamp(min=float(lengths.max()) * 1e-4 or 1.0)
        weight = _mixed(weight / influence) if mixed else weight / influence
        steps = _steps(weight, _LARGEST_WEIGHT)
        levels = weight.div_(steps).round_().to(torch.int8).T.contiguous()
        inputs = {"influence": influence, "is_mixed": torch.tensor(mixed)}
        return {"levels": levels, "steps": steps[:, 0], "bias": bias, **inputs}

    def __call__(self, x: Tensor, *, any_scale: bool = False) -> Tensor:
        """With `any_scale`, each row of the result may be off by a factor, and has no bias."""
        rows = (x * self._influence).flatten(0, -2)
        rows = _mixed(rows) if self._is_mixed else rows
        steps = _steps(rows, _LARGEST_LEVEL)
        rows.mul_(steps.reciprocal()).add_(_ZERO + 0.5)
        # NumPy's conversion is as quick as PyTorch's at its best, and six times at its worst.
        y = self._product(torch.from_numpy(rows.numpy().astype(np.uint8)))
        y = y if any_scale else torch.addcmul(self._bias, y, steps, out=y)
        y = y.unflatten(0, x.shape[:-1])
        # GELU's tanh form differs by far less than a level, and takes four times as long.
        return F.gelu(y) if self._gelu else y

    def _product(self, levels: Tensor) -> Tensor:
        """Both ways are exact, and so give the same result."""
        weights = self._levels  # Another thread may pack them meanwhile.
        if not weights.is_mkldnn:
            if self._calls_to_packing > 0:
                self._calls_to_packing -= 1
                signed = levels.bitwise_xor_(_ZERO).view(torch.int8)
                return torch._int_mm(signed, weights).float().mul_(self._steps)
            # Other threads go on in the plain way, if there is one, and do not pack them too.
            self._calls_to_packing = _plain_calls()
            weights = self._levels = torch.ops.onednn.qlinear_prepack(weights.T.contiguous(), None)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, _ZERO),
            *(weights, self._steps, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )
        return product


class EightBitWeights:
    """The same for a few tokens at a time, where the time goes to fetching the weights.

    Only they are integers; the inputs are rounded to bfloat16, as PyTorch's kernel needs.
    """

    def __init__(self, rounded: Tensors, gelu: bool = False) -> None:
        self._levels, self._steps, self._bias = (rounded[n] for n in ("levels", "steps", "bias"))
        self._gelu = gelu

    @staticmethod
    def rounded(weight: Tensor, bias: Tensor) -> Tensors:
        steps = _steps(weight, _LARGEST_LEVEL).bfloat16()
        levels = (weight / steps).round_().clamp_(-128, 127).to(torch.int8)
        return {"levels": levels, "steps": steps[:, 0], "bias": bias}

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).bfloat16().contiguous()
        y = torch._weight_int8pack_mm(rows, self._levels, self._steps) + self._bias
        return (F.gelu(y) if self._gelu else y).unflatten(0, x.shape[:-1])


def _plain_calls() -> int:
    return _CALLS_TO_PACKING if operators.has_plain_integer_product() else 0


def _mixed(rows: Tensor) -> Tensor:
    size = math.gcd(rows.shape[1], _MIXED_AT_ONCE)
    return _mixer(size, operators.has_packed_product(torch.float32))(rows.reshape(-1, size)).view(
        rows.shape
    )


@cache
def _mixer(size: int, is_packed: bool) -> Callable[[Tensor], Tensor]:
    matrix = _hadamard(size)
    if not is_packed:
        return lambda rows: rows @ matrix
    packed = torch.ops.mkldnn._reorder_linear_weight(matrix, 4096)
    return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, None, "none", [], "")


def _steps(rows: Tensor, largest: int) -> Tensor:
    """Return what one level is worth in each row, (rows, 1)."""
    peaks = torch.maximum(rows.amax(1, keepdim=True), rows.amin(1, keepdim=True).neg_())
    return peaks.clamp_(min=1e-20).div_(largest)


def _hadamard(size: int) -> Tensor:
    """Return an orthogonal matrix of equal magnitudes; `size` is a power of two."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(matrix, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    return matrix / size**0.5
