"""EmbeddingGemma 2's picture encoder, whose output the text encoder reads as words."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vidgenre.networks.gemma import GemmaText
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Linear, attend, quickest_linear, rms_norm
from vidgenre.networks.precision import Precision
from vidgenre.networks.weights import Weights

# Patches, in a video's usual shape. The model's smallest official size has twice as many.
ROWS, COLUMNS = 15, 21


class GemmaPictures:
    """Maps pictures to unit vectors in the space of `text`."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision, text: GemmaText) -> None:
        config, weights = checkpoint.json("config.json"), Weights(checkpoint)
        own, precision = config["vision_config"], precision.wide_range.quickest
        self._text, self._device = text, precision.device
        self._patch_px, self._pooled = own["patch_size"], own["pooling_kernel_size"]
        # With the texts' prompt before it, a picture lands nearer to the genres' sentences.
        self._before = text.words([*text.prompt_tokens(), config["boi_token_id"]])
        self._after = text.words([config["eoi_token_id"], config["text_config"]["eos_token_id"]])
        self._patches, self._to_words = (
            Linear.load(weights, name, precision=precision)
            for name in (
                "vision_tower.patch_embedder.input_proj",
                "embed_vision.embedding_projection",
            )
        )
        rows, columns = torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)).T
        table = weights["vision_tower.patch_embedder.position_embedding_table"]
        self._positions = (table[0, columns] + table[1, rows]).to(self._device)

        # Half of each head turns with the column, and half with the row.
        quarter = own["head_dim"] // 4
        rates = own["rope_parameters"]["rope_theta"] ** (-torch.arange(quarter) / quarter)
        angles = (torch.stack([columns, rows], 1)[:, None, :, None, None] * rates).to(self._device)
        rotation = angles.cos(), torch.cat([-angles.sin(), angles.sin()], dim=3)
        self._blocks = [
            _Block(weights, name, rotation, precision)
            for name in weights.layers("vision_tower.encoder.layers")
        ]

    def embed(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        return self._text.pool([self._as_words(frame) for frame in frames])

    @torch.inference_mode()
    def _as_words(self, frame: np.ndarray) -> Tensor:
        side = self._patch_px
        pixels = torch.tensor(frame, device=self._device).permute(2, 0, 1)[None] / 127.5 - 1
        pixels = F.interpolate(pixels, (ROWS * side, COLUMNS * side), mode="bicubic").clamp(-1, 1)
        patches = pixels.reshape(3, ROWS, side, COLUMNS, side).permute(1, 3, 2, 4, 0)
        x = self._patches(patches.reshape(ROWS * COLUMNS, -1)) + self._positions
        for block in self._blocks:
            x = block(x)
        pooled = F.avg_pool2d(x.T.unflatten(1, (ROWS, COLUMNS)), self._pooled).flatten(1).T
        return torch.cat([self._before, self._to_words(rms_norm(pooled)), self._after])


class _Block:
    """Attention and a gated perceptron, each between two norms."""

    def __init__(
        self, weights: Weights, name: str, rotation: tuple[Tensor, Tensor], precision: Precision
    ) -> None:
        def get(part: str) -> Tensor:
            return weights[f"{name}.{part}.weight"]

        def linear(*parts: str, norm: str = "") -> Callable[[Tensor], Tensor]:
            # The scale of a norm that comes before a matrix is folded into that matrix.
            matrix = torch.cat([get(f"{part}_proj.linear") for part in parts])
            scale = get(f"{norm}_layernorm") if norm else 1
            return quickest_linear(matrix * scale, torch.zeros(len(matrix)), precision)

        self._project = linear(*(f"self_attn.{part}" for part in "qkv"), norm="input")
        self._mix = linear("self_attn.o")
        self._widen = linear("mlp.gate", "mlp.up", norm="pre_feedforward")
        self._narrow = linear("mlp.down")
        self._rotation, self._dtype = rotation, precision.dtype
        # This model does not divide its attention scores by the root of the width; `attend` does.
        query = get("self_attn.q_norm")
        self._head_scales = [query * len(query) ** 0.5, get("self_attn.k_norm")]
        self._head_scales = [scale.to(precision.device) for scale in self._head_scales]
        self._scales = [
            get(f"post_{part}_layernorm").to(precision.device)
            for part in ("attention", "feedforward")
        ]

    def __call__(self, x: Tensor) -> Tensor:
        width = len(self._head_scales[0])
        query, key, value = rms_norm(self._project(rms_norm(x)).view(len(x), 3, -1, width)).unbind(
            1
        )
        heads = self._turn(query * self._head_scales[0]), self._turn(key * self._head_scales[1])
        mixed = attend(*(one.transpose(0, 1)[None].to(self._dtype) for one in (*heads, value)))
        x = x.addcmul(rms_norm(self._mix(mixed[0])), self._scales[0])
        gate, value = self._widen(rms_norm(x)).chunk(2, dim=1)
        narrowed = self._narrow(F.gelu(gate).mul_(value))
        return x.addcmul_(rms_norm(narrowed), self._scales[1])

    def _turn(self, heads: Tensor) -> Tensor:
        cosines, sines = self._rotation
        halves = heads.unflatten(2, (2, 2, -1))
        return (halves * cosines).addcmul_(halves.flip(3), sines).flatten(2)
