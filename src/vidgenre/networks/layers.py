"""The transformer block that all our networks are made of, for inference only."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from vidgenre.networks.derived import derived
from vidgenre.networks.eight_bit import EightBitLinear, EightBitWeights
from vidgenre.networks.precision import Precision
from vidgenre.networks.weights import Weights
from vidgenre.store.files import digest

Gelu = Literal["none", "tanh"]

# Attention scores are made in pieces of about this many values, which fit a core's own cache.
_SCORES_AT_ONCE = 400_000


class Linear:
    """x Wᵀ + b, and optionally GELU with the given approximation."""

    def __init__(
        self, weight: Tensor, bias: Tensor, precision: Precision, gelu: Gelu | None = None
    ) -> None:
        self._dtype, self._packed, self._gelu = precision.dtype, precision.packed, gelu
        self._weight = weight.to(precision.device, precision.dtype)
        self._bias = bias.to(precision.device, precision.dtype)
        if self._packed:
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 256)

    @classmethod
    def load(
        cls, weights: Weights, *names: str, precision: Precision, gelu: Gelu | None = None
    ) -> Linear:
        return cls(*weights.linear(*names), precision, gelu)

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self._dtype)
        if self._packed:
            after: tuple[str, list[float], str]
            after = ("gelu", [], self._gelu) if self._gelu else ("none", [], "")
            y: Tensor = torch.ops.mkldnn._linear_pointwise(x, self._weight, self._bias, *after)
            return y
        y = F.linear(x, self._weight, self._bias)
        return F.gelu(y, approximate=self._gelu) if self._gelu else y


def quickest_linear(
    weights: Weights,
    *names: str,
    precision: Precision,
    gelu: Gelu | None = None,
    stepwise: bool = False,
    mixed: bool = True,
    load: Callable[[], tuple[Tensor, Tensor]] | None = None,
) -> Callable[[Tensor], Tensor]:
    """Return the named layers as one `Linear`, or its 8-bit like.

    Args:
        stepwise: it is given a few tokens at a time.
        mixed: as for `EightBitLinear.rounded`.
        load: makes the matrix and bias, if they are not just those that are named.
    """
    load = load or partial(weights.linear, *names)
    if not precision.eight_bit:
        return Linear(*load(), precision, gelu)
    key = digest(weights.key, str((stepwise, mixed)), *names)
    if stepwise:
        return EightBitWeights(derived(key, lambda: EightBitWeights.rounded(*load())), bool(gelu))
    rounded = derived(key, lambda: EightBitLinear.rounded(*load(), mixed=mixed))
    return EightBitLinear(rounded, bool(gelu))


class Norm:
    """Layer normalisation, in float32."""

    def __init__(self, weights: Weights, name: str, epsilon: float, device: str) -> None:
        self._scale = weights[f"{name}.weight"].to(device)
        self._shift = weights[f"{name}.bias"].to(device)
        self._epsilon = epsilon

    def __call__(self, x: Tensor) -> Tensor:
        return F.layer_norm(x, self._scale.shape, self._scale, self._shift, self._epsilon)


def rms_norm(x: Tensor) -> Tensor:
    """Scale each row to a root mean square of 1, in float32."""
    x = x.float()
    squares = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_()
    return x * squares.div_(x.shape[-1]).add_(1e-6).rsqrt_()


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    """Turn (batch, tokens, parts × width) into `parts` of (batch, heads, tokens, head width)."""
    return x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4).contiguous().unbind()


def attend(query: Tensor, key: Tensor, value: Tensor, sizes: Tensor | None = None) -> Tensor:
    """Attention of every query to every key; returns (batch, queries, width).

    With `sizes` (batch, keys), each key counts as so many copies of itself.
    """
    bias = None if sizes is None else sizes.log().to(query.dtype)[:, None, None]
    if query.device.type != "cpu" or query.dtype != torch.bfloat16:
        return F.scaled_dot_product_attention(query, key, value, bias).transpose(1, 2).flatten(2)

    # PyTorch's own kernel does not use the bfloat16 instructions on processors without AMX.
    shape = query.shape
    if bias is not None:
        bias = bias.expand(-1, shape[1], -1, -1).flatten(0, 1)
    query = query.flatten(0, 1) * shape[-1] ** -0.5
    key, value = key.flatten(0, 1).transpose(1, 2), value.flatten(0, 1)
    rows = max(1, _SCORES_AT_ONCE // key.shape[-1])
    heads = max(1, rows // shape[2])
    mixed = torch.empty_like(query)
    for head in range(0, len(query), heads):
        some = slice(head, head + heads)
        for row in range(0, shape[2], rows):
            scores = query[some, row : row + rows] @ key[some]
            if bias is not None:
                scores += bias[some]
            mixed[some, row : row + rows] = scores.softmax(-1) @ value[some]
    return mixed.view(shape).transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class Layout:
    """What a family of networks calls the parts of a block, and how it arranges them."""

    query_key_value: tuple[str, str, str]
    mix: str
    widen: str
    narrow: str
    norms: tuple[str, str]
    epsilon: float
    gelu: Gelu = "none"
    norm_first: bool = True
    stepwise: bool = False


class Block:
    """Self-attention, then a two-layer perceptron, each added to its input."""

    def __init__(
        self, weights: Weights, name: str, layout: Layout, heads: int, precision: Precision
    ) -> None:
        def linear(*parts: str, gelu: Gelu | None = None) -> Callable[[Tensor], Tensor]:
            names, stepwise = (f"{name}.{part}" for part in parts), layout.stepwise
            return quickest_linear(
                weights, *names, precision=precision, gelu=gelu, stepwise=stepwise
            )

        self.heads, self._norm_first = heads, layout.norm_first
        self._attention_dtype = precision.attention_dtype
        self.project, self.mix = linear(*layout.query_key_value), linear(layout.mix)
        self.widen, self.narrow = linear(layout.widen, gelu=layout.gelu), linear(layout.narrow)
        self.first_norm, self.second_norm = (
            Norm(weights, f"{name}.{norm}", layout.epsilon, precision.device)
            for norm in layout.norms
        )

    def __call__(self, x: Tensor, sizes: Tensor | None = None) -> Tensor:
        """Map float32 (batch, tokens, width) to the same. `sizes` is as for `attend`."""
        if self._norm_first:
            x = x + self._attention(self.first_norm(x), sizes)
            return x + self.narrow(self.widen(self.second_norm(x)))
        x = self.first_norm(x + self._attention(x, sizes))
        return self.second_norm(x + self.narrow(self.widen(x)))

    def _attention(self, x: Tensor, sizes: Tensor | None) -> Tensor:
        query, key, value = self.projected(x)
        return self.mix(attend(query, key, value, sizes))

    def projected(self, x: Tensor) -> tuple[Tensor, ...]:
        """Return the queries, keys and values, as `attend` takes them."""
        return split_heads(self.project(x).to(self._attention_dtype), 3, self.heads)
