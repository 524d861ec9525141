"""Token merging (after Bolya et al., 2023): patches that say the same go on as one."""

from __future__ import annotations

import torch
from torch import Tensor

from vidgenre.networks.layers import Block, attend

# How much a token is attended to is judged from one query in so many.
_ASKING_EVERY = 4
# A token's mass is this power of the attention that it draws; its size has the rest.
_ATTENTION_SHARE = 0.7


def run_merging(block: Block, x: Tensor, sizes: Tensor, fewer: int) -> tuple[Tensor, Tensor]:
    """Run a block, and merge `fewer` tokens away before its perceptron.

    Args:
        x: (pictures, tokens, width).
        sizes: the patches that each token stands for, (pictures, tokens).
    """
    query, key, value = block.projected(block.first_norm(x))
    x = x + block.mix(attend(query, key, value, sizes))

    asking = slice(None, None, _ASKING_EVERY)
    scores = query[:, :, asking] * key.shape[-1] ** -0.5 @ key.mT
    shares = scores.float().add_(sizes.log()[:, None, None]).softmax(-1).mean(1)
    drawn = (sizes[:, asking, None] * shares).sum(1)
    x, sizes = merge(x, sizes, sizes * (drawn / sizes) ** _ATTENTION_SHARE, fewer)
    return x + block.narrow(block.widen(block.second_norm(x))), sizes


def merge(x: Tensor, sizes: Tensor, masses: Tensor, fewer: int) -> tuple[Tensor, Tensor]:
    """Let `fewer` tokens of each picture, at most half, join their nearest neighbours.

    The distance is Ward's, so tokens of great mass are the last to go. A merged token is the mean
    of its patches.
    """
    pictures, tokens, width = x.shape
    products = x @ x.mT
    halves = products.diagonal(dim1=1, dim2=2)[..., None] - products
    lightness = masses.clamp(min=1e-12).reciprocal()[..., None]
    costs = (halves + halves.mT) / (lightness + lightness.mT)
    costs.diagonal(dim1=1, dim2=2).fill_(torch.inf)
    cost, nearest = costs.min(2)

    # From here on, tokens are numbered through all the pictures.
    own, firsts = torch.arange(pictures * tokens), torch.arange(pictures)[:, None] * tokens
    nearest, x, sizes = (nearest + firsts).flatten(), x.flatten(0, 1), sizes.flatten()
    # Of two that choose each other only one leaves, so the links form trees.
    cost.view(-1)[(nearest[nearest] == own) & (own < nearest)] = torch.inf
    leaving = (cost.argsort(stable=True)[:, :fewer] + firsts).flatten()
    roots = own.index_copy(0, leaving, nearest[leaving])
    for _ in range(fewer.bit_length()):
        roots = roots[roots]

    staying, places = roots.unique(return_inverse=True)
    totals = torch.zeros(len(staying)).index_add_(0, places, sizes)
    shifts = (x[leaving] - x[roots[leaving]]) * (sizes / totals[places])[leaving, None]
    merged = x.index_select(0, staying).index_add_(0, places[leaving], shifts)
    return merged.view(pictures, -1, width), totals.view(pictures, -1)
