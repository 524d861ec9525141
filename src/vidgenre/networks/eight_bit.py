"""Linear layers in 8-bit integers, for processors that have no half precision.

Transformers have a few inputs a hundred times the size of the rest, which would leave the rest a
level or two. Two changes of basis, which the product undoes exactly, spread the levels fairly:
each input is scaled by the length of its weights, so that size means influence, and then runs of
inputs are mixed by a Hadamard matrix (as in QuaRot; Ashkboos et al., 2024). Neither needs sample
data, and each token has its own scale, so no token's rounding depends on another's.
"""

from __future__ import annotations

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

_MIXED_AT_ONCE = 16
# Without VNNI, two products are added in 16 bits. At this size their sum all but never saturates.
_LARGEST_WEIGHT = 100
_LARGEST_LEVEL, _ZERO = 127, 128


class EightBitLinear:
    """x Wᵀ + b, and optionally GELU, from float32 to float32."""

    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool = False) -> None:
        lengths = weight.square().sum(0).sqrt_()
        self._influence = lengths.clamp(min=float(lengths.max()) * 1e-4 or 1.0)
        self._mixer = _hadamard(math.gcd(weight.shape[1], _MIXED_AT_ONCE))
        weight = self._mixed(weight / self._influence)
        steps = _steps(weight, _LARGEST_WEIGHT)
        levels = weight.div_(steps).round_().to(torch.int8)
        self._levels = torch.ops.onednn.qlinear_prepack(levels, None)
        self._steps, self._zeros = steps[:, 0], torch.zeros(len(steps), dtype=torch.int64)
        self._bias, self._gelu = bias, gelu

    def __call__(self, x: Tensor) -> Tensor:
        rows = self._mixed((x * self._influence).flatten(0, -2))
        steps = _steps(rows, _LARGEST_LEVEL)
        rows.mul_(steps.reciprocal()).add_(_ZERO + 0.5)
        # NumPy's conversion is six times as quick as PyTorch's.
        levels = torch.from_numpy(rows.numpy().astype(np.uint8))
        y = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, _ZERO),
            *(self._levels, self._steps, self._zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )
        y = torch.addcmul(self._bias, y, steps, out=y).unflatten(0, x.shape[:-1])
        # GELU's tanh form differs by far less than a level, and takes four times as long.
        return F.gelu(y) if self._gelu else y

    def _mixed(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self._mixer)) @ self._mixer).view(rows.shape)


class EightBitWeights:
    """The same for a few tokens at a time, where the time goes to fetching the weights.

    Only they are integers; the inputs are rounded to bfloat16, as PyTorch's kernel needs.
    """

    def __init__(self, weight: Tensor, bias: Tensor, gelu: bool = False) -> None:
        steps = _steps(weight, _LARGEST_LEVEL).bfloat16()
        self._levels = (weight / steps).round_().clamp_(-128, 127).to(torch.int8)
        self._steps, self._bias, self._gelu = steps[:, 0], bias, gelu

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.flatten(0, -2).bfloat16().contiguous()
        y = torch._weight_int8pack_mm(rows, self._levels, self._steps) + self._bias
        return (F.gelu(y) if self._gelu else y).unflatten(0, x.shape[:-1])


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
