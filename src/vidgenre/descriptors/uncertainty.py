"""Codeword uncertainty (van Gemert et al. 2010): every patch is shared among all words.

A word w gets the mean, over the patches p, of K(w, p) / (the sum of K(v, p) over all words v),
where K(w, p) = exp(-|w - p|² / 2 sigma²). Sigma is the mean distance from a word to its nearest
other word, times the recipe's `sigma_scale`.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vidgenre.descriptors.codebook import Codebook
from vidgenre.descriptors.products import IntegerProduct, Product, to_tensor
from vidgenre.errors import InputError, ModelError
from vidgenre.networks.allocator import reuse_freed_arrays

if TYPE_CHECKING:
    import torch

# The kernel counts as wide while no word or patch is further than this many sigmas from the
# words' mean. Exponents are then small: they cannot overflow, and bfloat16 or 8 bits, which round
# them in proportion to their size, move under 1% of any patch's weight.
WIDE_SIGMAS = 3.5
# Weights below 2 to this power change no sum, and subnormal numbers are slow.
MIN_EXPONENT = -64.0
# Lengths are counted in units of this many sigmas. That makes the kernel 2 ** (-d² / 2), and
# powers of 2 are the quickest to take.
UNIT_SIGMAS = math.sqrt(math.log(2))


class WordEncoder:
    """Turns descriptors into histograms of one codebook's words. Make one and use it often.

    Args:
        sigma_scale: multiplies the codebook's sigma; 1 is the papers' kernel, 0.3 a sharper one.
        device: where PyTorch computes.
    """

    def __init__(self, codebook: Codebook, sigma_scale: float = 1.0, device: str = "cpu") -> None:
        from vidgenre.networks.precision import choose_precision

        if not 0 < sigma_scale < math.inf:
            raise InputError(f"sigma_scale must be a positive number, not {sigma_scale}.")
        reuse_freed_arrays()
        self._device = device
        self._values = codebook.words.shape[1]
        self._projection = None
        if codebook.projection is not None:
            self._values = codebook.projection.shape[1]
            self._projection = Product(to_tensor(codebook.projection, device))
        words = to_tensor(codebook.words, device)
        self._format = choose_precision(device).name if device == "cpu" else "float32"
        self._mean = words.mean(dim=0)
        self._unit = codebook.sigma * sigma_scale * UNIT_SIGMAS
        self._words = (words - self._mean) / self._unit
        self._words_are_near = _are_near(self._words)
        self._products: dict[torch.dtype, Product] = {}

    def histogram(self, descriptors: np.ndarray) -> np.ndarray:
        """Return the mean share that `descriptors` (patches, values) give each word.

        The result is float32 (words,). It sums to 1, or is all zero if there are no patches.
        """
        if not len(descriptors):
            return np.zeros(len(self._words), np.float32)
        patches = self._place(descriptors)
        is_wide = self._words_are_near and _are_near(patches)
        total = patches.new_zeros(len(self._words))
        for exponents in self._exponents(patches, is_wide):
            kernel = exponents.float()
            if not is_wide:
                kernel.sub_(kernel.amax(dim=1, keepdim=True)).clamp_(min=MIN_EXPONENT)
            kernel.exp2_()
            total.addmv_(kernel.T, kernel.sum(dim=1).reciprocal_())
        return (total / len(descriptors)).cpu().numpy()

    def _place(self, descriptors: np.ndarray) -> torch.Tensor:
        """Put descriptors in the words' space: projected, centred and in the kernel's unit."""
        import torch

        if descriptors.shape[1] != self._values:
            raise ModelError(
                f"This codebook is for descriptors of {self._values} values, not "
                f"{descriptors.shape[1]}. Use the codebook that was fitted for this channel."
            )
        patches = to_tensor(descriptors, self._device)
        if self._projection is not None:
            patches = torch.cat(list(self._projection.blocks(patches)))
        return (patches - self._mean).mul_(1 / self._unit)

    def _exponents(self, patches: torch.Tensor, is_wide: bool) -> Iterator[torch.Tensor]:
        """Yield blocks of p·w - |w|²/2, in the machine's format where that is exact enough."""
        import torch

        if is_wide and self._format == "int8":
            return self._integer_product.blocks(patches)
        dtype = torch.bfloat16 if is_wide and self._format == "bfloat16" else torch.float32
        rows = torch.nn.functional.pad(patches.to(dtype), (0, 2), value=1)
        return self._product(dtype).blocks(rows)

    @cached_property
    def _integer_product(self) -> IntegerProduct:
        return IntegerProduct(self._words, self._words.square().sum(dim=1) / -2)

    def _product(self, dtype: torch.dtype) -> Product:
        """Return what takes a row (p, 1, 1) to p·w - |w|²/2 for every word w.

        That is -|p - w|²/2 but for a term that all words share. The offset takes two columns,
        its rounded value and the rest, so that bfloat16 keeps 16 bits of it.
        """
        import torch

        if dtype not in self._products:
            offsets = self._words.square().sum(dim=1, keepdim=True) / -2
            rounded = offsets.to(dtype).float()
            matrix = torch.cat([self._words, rounded, offsets - rounded], dim=1)
            self._products[dtype] = Product(matrix.to(dtype))
        return self._products[dtype]


def _are_near(points: torch.Tensor) -> bool:
    return float(points.norm(dim=1).max()) * UNIT_SIGMAS <= WIDE_SIGMAS
