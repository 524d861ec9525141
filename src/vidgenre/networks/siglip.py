"""SigLIP 2 (Tschannen et al., 2025): pictures and captions as points of one space."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F

from vidgenre.networks.batching import Batcher
from vidgenre.networks.encoders import MAX_TOKENS
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.indexed_tokenizer import IndexedTokenizer
from vidgenre.networks.layers import Block, Layout, Linear, Norm, attend, split_heads
from vidgenre.networks.merging import run_merging
from vidgenre.networks.precision import Precision
from vidgenre.networks.weights import Weights

_LAYOUT = Layout(
    query_key_value=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    mix="self_attn.out_proj",
    widen="mlp.fc1",
    narrow="mlp.fc2",
    norms=("layer_norm1", "layer_norm2"),
    epsilon=1e-6,
    gelu="tanh",
)


def _tower(
    checkpoint: Checkpoint, weights: Weights, name: str, precision: Precision
) -> list[Block]:
    heads = checkpoint.json("config.json")[f"{name}_config"].get("num_attention_heads", 12)
    layers = weights.layers(f"{name}_model.encoder.layers")
    return [Block(weights, layer, _LAYOUT, heads, precision) for layer in layers]


class SiglipImages:
    """The picture tower."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        weights, device = Weights(checkpoint), precision.device
        self._device, self._eight_bit = device, precision.eight_bit
        patches = "vision_model.embeddings.patch_embedding"
        self._patch_px = weights[f"{patches}.weight"].shape[-1]
        self._patches = Linear.load(weights, patches, precision=precision)
        self._positions = weights["vision_model.embeddings.position_embedding.weight"].to(device)
        self._blocks = _tower(checkpoint, weights, "vision", precision)
        self._norm = Norm(weights, "vision_model.post_layernorm", _LAYOUT.epsilon, device)
        self._pool = _Pooling(weights, self._blocks[0].heads, precision)
        self._batcher = Batcher(self._forward)

    @property
    def size_px(self) -> int:
        return int(len(self._positions) ** 0.5) * self._patch_px

    def embed(self, frames: Sequence[np.ndarray], merged: float = 0.0) -> np.ndarray:
        """Patches are merged only with 8-bit integers, whose products are exact.

        In other formats a merge could turn on rounding that varies with the batch or the threads.
        """
        step, run = 64, self._batcher.__call__
        # On a processor a larger batch is no quicker, and a video's rounding stays its own.
        if self._device == "cpu":
            fewer = int(merged * len(self._positions) / len(self._blocks)) * self._eight_bit
            step, run = 4, partial(self._forward, fewer=fewer)
        return np.concatenate([run(frames[i : i + step]) for i in range(0, len(frames), step)])

    @torch.inference_mode()
    def _forward(self, frames: Sequence[np.ndarray], fewer: int = 0) -> np.ndarray:
        pixels, side = torch.from_numpy(np.stack(frames)).to(self._device), self._patch_px
        patches = pixels.unfold(1, side, side).unfold(2, side, side).flatten(3).flatten(1, 2)
        x = self._patches(patches / 127.5 - 1) + self._positions
        sizes = torch.ones(x.shape[:2]) if fewer else None
        for block in self._blocks:
            if sizes is None:
                x = block(x)
            else:
                x, sizes = run_merging(block, x, sizes, min(fewer, x.shape[1] // 2))
        return F.normalize(self._pool(self._norm(x), sizes), dim=-1).cpu().numpy()


class _Pooling:
    """One learned query gathers a picture's patches into a vector."""

    def __init__(self, weights: Weights, heads: int, precision: Precision) -> None:
        head = "vision_model.head"
        matrix = weights[f"{head}.attention.in_proj_weight"]
        bias, width = weights[f"{head}.attention.in_proj_bias"], matrix.shape[1]
        query = F.linear(weights[f"{head}.probe"], matrix[:width], bias[:width])
        (self._query,) = split_heads(query.to(precision.device, precision.dtype), 1, heads)
        self._key_value = Linear(matrix[width:], bias[width:], precision)
        self._mix = Linear.load(weights, f"{head}.attention.out_proj", precision=precision)
        self._norm = Norm(weights, f"{head}.layernorm", _LAYOUT.epsilon, precision.device)
        self._widen = Linear.load(weights, f"{head}.mlp.fc1", precision=precision, gelu="tanh")
        self._narrow = Linear.load(weights, f"{head}.mlp.fc2", precision=precision)

    def __call__(self, x: torch.Tensor, sizes: torch.Tensor | None) -> torch.Tensor:
        key, value = split_heads(self._key_value(x), 2, self._query.shape[1])
        x = self._mix(attend(self._query.expand(len(x), -1, -1, -1), key, value, sizes)).float()
        return (x + self._narrow(self._widen(self._norm(x))))[:, 0]


class SiglipCaptions:
    """The text tower."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self._weights = weights = Weights(checkpoint)
        self._device = device = precision.device
        self._positions = weights["text_model.embeddings.position_embedding.weight"].to(device)
        self._tokenizer = IndexedTokenizer(checkpoint)
        self._blocks = _tower(
            checkpoint, weights, "text", precision if checkpoint.approximate else precision.floating
        )
        self._norm = Norm(weights, "text_model.final_layer_norm", _LAYOUT.epsilon, device)
        self._head = Linear.load(weights, "text_model.head", precision=precision)

    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        room, rows = len(self._positions), []
        for text in texts:
            # It was trained on lower case, and reads its answer after the padding.
            tokens = self._tokenizer.encode(text.lower(), min(room, max_tokens))
            tokens += [0] * (room - len(tokens))
            rows.append(self._weights.rows("text_model.embeddings.token_embedding.weight", tokens))
        return np.concatenate([self._forward(batch) for batch in torch.stack(rows).split(8)])

    @torch.inference_mode()
    def _forward(self, words: torch.Tensor) -> np.ndarray:
        x = words.to(self._device) + self._positions
        for block in self._blocks:
            x = block(x)
        return F.normalize(self._head(self._norm(x[:, -1])).float()).cpu().numpy()
