"""Codeword uncertainty (van Gemert et al. 2010): every patch is shared among all words."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from vidgenre.descriptors.codebook import Codebook
from vidgenre.descriptors.products import Product, has_bfloat16, to_tensor
from vidgenre.errors import InputError, ModelError

if TYPE_CHECKING:
    import torch

# bfloat16 rounds an exponent in proportion to its size. A patch's error stays under 1% while
# the kernel is wide: while no word is further than this many sigmas from the words' mean.
BFLOAT16_MAX_SIGMAS = 3.5
# Weights below 2 to this power change no sum, and subnormal numbers are slow.
MIN_EXPONENT = -64.0


class WordEncoder:
    """Turns descriptors into histograms of one codebook's words. Make one and use it often.

    Args:
        sigma_scale: multiplies the codebook's sigma; 1 is the papers' kernel, 0.3 a sharper one.
        device: where PyTorch computes.
    """

    def __init__(self, codebook: Codebook, sigma_scale: float = 1.0, device: str = "cpu") -> None:
        import torch

        if not 0 < sigma_scale < math.inf:
            raise InputError(f"sigma_scale must be a positive number, not {sigma_scale}.")
        self._codebook = codebook
        self._device = device
        self._projection = None
        if codebook.projection is not None:
            self._projection = Product(to_tensor(codebook.projection, device))

        sigma = codebook.sigma * sigma_scale
        words = to_tensor(codebook.words, device)
        self._mean = words.mean(dim=0)
        words = words - self._mean
        is_wide = float(words.norm(dim=1).max()) <= BFLOAT16_MAX_SIGMAS * sigma
        self._dtype = torch.bfloat16 if is_wide and has_bfloat16(device) else torch.float32
        # In this unit the kernel is 2 ** (-d² / 2), and powers of 2 are the quickest to take.
        self._unit = sigma * math.sqrt(math.log(2))
        self._exponents = Product(self._word_matrix(words / self._unit))

    def histogram(self, descriptors: np.ndarray) -> np.ndarray:
        """Return the mean share that `descriptors` (patches, values) give each word.

        The result is float32 (words,). It sums to 1, or is all zero if there are no patches.
        """
        import torch

        count = len(self._codebook.words)
        if not len(descriptors):
            return np.zeros(count, np.float32)
        total = torch.zeros(count, device=self._device)
        for exponents in self._exponents.blocks(self._patch_matrix(descriptors)):
            kernel = exponents.float()
            kernel -= kernel.amax(dim=1, keepdim=True)
            kernel.clamp_(min=MIN_EXPONENT).exp2_()
            total.addmv_(kernel.T, kernel.sum(dim=1).reciprocal_())
        return (total / len(descriptors)).cpu().numpy()

    def _word_matrix(self, words: torch.Tensor) -> torch.Tensor:
        """Return rows (w, -|w|²/2), whose product with (p, 1) is -|p - w|²/2 + a patch's constant.

        The offset takes two columns, its rounded value and the rest, to keep 16 bits of it.
        """
        import torch

        offsets = words.square().sum(dim=1, keepdim=True) / -2
        rounded = offsets.to(self._dtype).float()
        return torch.cat([words, rounded, offsets - rounded], dim=1).to(self._dtype)

    def _patch_matrix(self, descriptors: np.ndarray) -> torch.Tensor:
        import torch

        book = self._codebook
        values = (book.words if book.projection is None else book.projection).shape[1]
        if descriptors.shape[1] != values:
            raise ModelError(
                f"This codebook is for descriptors of {values} values, not "
                f"{descriptors.shape[1]}. Use the codebook that was fitted for this channel."
            )
        patches = to_tensor(descriptors, self._device)
        if self._projection is not None:
            patches = torch.cat(list(self._projection.blocks(patches)))
        matrix = patches.new_ones((len(patches), patches.shape[1] + 2), dtype=self._dtype)
        matrix[:, :-2] = (patches - self._mean).div_(self._unit)
        return matrix
