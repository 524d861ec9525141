"""EmbeddingGemma 2's text encoder, through which its sounds pass too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from sentencepiece import SentencePieceProcessor
from torch import Tensor

from vidgenre.networks.batching import Batcher
from vidgenre.networks.encoders import MAX_TOKENS
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import quickest_linear, rms_norm
from vidgenre.networks.machine import parallel_calls
from vidgenre.networks.precision import Precision
from vidgenre.networks.tokenizing import encodable
from vidgenre.networks.weights import Weights

PROMPT = "task: classification | query: "
_ROOT = "language_model"
# On a processor, more tokens in one pass no longer fit a core's own cache.
_CPU_TOKENS, _GPU_TOKENS = 256, 8192


class GemmaText:
    """Maps texts to unit vectors. They pass end to end, so none is padded."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self._config = config = checkpoint.json("config.json")["text_config"]
        self._weights = weights = Weights(checkpoint)
        precision = precision.wide_range.quickest
        self._device = precision.device
        self._tokenizer = SentencePieceProcessor(
            model_proto=checkpoint.file("tokenizer.model").read_bytes()
        )
        inputs = weights[f"{_ROOT}.ple.per_layer_model_projection.weight"]
        inputs = (inputs * config["hidden_size"] ** -0.5).chunk(config["num_hidden_layers"])
        self._layers = [
            _Layer(weights, number, config, own, precision) for number, own in enumerate(inputs)
        ]
        self._head = (
            weights[f"{_ROOT}.embedding_projection.weight"] * weights[f"{_ROOT}.norm.weight"]
        ).to(self._device)
        self._batcher = (
            Batcher(self.pool, parallel_calls(), 4) if self._device == "cpu" else Batcher(self.pool)
        )

    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        first, last = self._config["bos_token_id"], self._config["eos_token_id"]
        tokens = (self._tokenizer.encode(PROMPT + encodable(text)) for text in texts)
        return self._batcher([self.words([first, *own[: max_tokens - 2], last]) for own in tokens])

    def words(self, tokens: Sequence[int]) -> Tensor:
        """Return the network's input for tokens, (tokens, width)."""
        rows = self._weights.rows(f"{_ROOT}.embed_tokens.weight", tokens)
        return (rows * rows.shape[1] ** 0.5).to(self._device)

    def pool(self, sequences: Sequence[Tensor]) -> np.ndarray:
        """Map inputs, each (tokens, width), to unit vectors."""
        batches: list[list[Tensor]] = []
        room = _CPU_TOKENS if self._device == "cpu" else _GPU_TOKENS
        for sequence in sequences:
            if not batches or sum(map(len, batches[-1])) + len(sequence) > room:
                batches.append([])
            batches[-1].append(sequence)
        return np.concatenate([self._forward(batch) for batch in batches])

    @torch.inference_mode()
    def _forward(self, sequences: list[Tensor]) -> np.ndarray:
        lengths = [len(sequence) for sequence in sequences]
        positions = torch.cat([torch.arange(length, device=self._device) for length in lengths])
        x = words = torch.cat(sequences)
        rotations = {}
        for layer in self._layers:
            if layer.rope not in rotations:
                rotations[layer.rope] = _rotation(positions, *layer.rope)
            x = layer(x, words, lengths, rotations[layer.rope])
        means = (own.mean(0) for own in rms_norm(x).split(lengths))
        return F.normalize(torch.stack([self._head @ mean for mean in means])).cpu().numpy()


class _Layer:
    """Attention, a gated perceptron, and a gate through which the words enter again."""

    def __init__(
        self,
        weights: Weights,
        number: int,
        config: dict[str, Any],
        own: Tensor,
        precision: Precision,
    ) -> None:
        def get(part: str) -> Tensor:
            return weights[f"{_ROOT}.layers.{number}.{part}.weight"]

        def linear(matrix: Tensor) -> Callable[[Tensor], Tensor]:
            return quickest_linear(matrix, torch.zeros(len(matrix)), precision)

        kind, device = config["layer_types"][number], precision.device
        self._window = config["sliding_window"] if kind == "sliding_attention" else None
        self._gelu = "none" if precision.eight_bit else "tanh"  # See `EightBitLinear`.
        query, key, value = (get(f"self_attn.{part}_proj") for part in "qkv")
        scales = get("self_attn.q_norm"), get("self_attn.k_norm")
        width = len(scales[0])
        self._heads = [len(query) // width, len(key) // width, len(value) // width]
        self._head_scales = torch.cat(
            [scale.expand(heads, -1) for scale, heads in zip(scales, self._heads, strict=False)]
        ).to(device)
        self.rope = (width, config["rope_parameters"][kind]["rope_theta"])

        # The scale of a norm that comes before a matrix is folded into that matrix.
        self._project = linear(torch.cat([query, key, value]) * get("input_layernorm"))
        self._mix = linear(get("self_attn.o_proj"))
        widen = torch.cat([get("mlp.gate_proj"), get("mlp.up_proj")])
        self._widen = linear(widen * get("pre_feedforward_layernorm"))
        self._narrow = linear(get("mlp.down_proj"))
        self._words, self._gate = linear(own), linear(get("ple_block.per_layer_input_gate"))
        words_scale = weights[f"{_ROOT}.ple.per_layer_projection_norm.weight"]
        self._enter = linear(get("ple_block.per_layer_projection") * words_scale)
        self._scales = [
            get(name).to(device)
            for name in (
                "post_attention_layernorm",
                "post_feedforward_layernorm",
                "ple_block.post_per_layer_input_norm",
            )
        ]
        self._gain = float(weights[f"{_ROOT}.layers.{number}.layer_scalar"])

    def __call__(
        self, x: Tensor, words: Tensor, lengths: list[int], rotation: tuple[Tensor, Tensor]
    ) -> Tensor:
        attended = self._mix(self._attention(rms_norm(x), lengths, rotation))
        x = x.addcmul(rms_norm(attended), self._scales[0])
        gate, value = self._widen(rms_norm(x)).chunk(2, dim=1)
        narrowed = self._narrow(F.gelu(gate, approximate=self._gelu).mul_(value))
        x.addcmul_(rms_norm(narrowed), self._scales[1])
        gate = F.gelu(self._gate(x), approximate=self._gelu)
        entered = self._enter(rms_norm(self._words(words)).mul_(gate))
        return x.addcmul_(rms_norm(entered), self._scales[2]).mul_(self._gain)

    def _attention(self, x: Tensor, lengths: list[int], rotation: tuple[Tensor, Tensor]) -> Tensor:
        heads = rms_norm(self._project(x).unflatten(1, (sum(self._heads), -1)))
        turned, (cosines, sines) = heads[:, : len(self._head_scales)], rotation
        swapped = turned.mul_(self._head_scales).roll(turned.shape[2] // 2, 2)
        turned.mul_(cosines).addcmul_(swapped, sines)
        mixed = []
        for own in heads.split(lengths):
            query, key, value = own.transpose(0, 1)[None].split(self._heads, dim=1)
            near = None
            if self._window and len(own) > self._window:
                places = torch.arange(len(own), device=x.device)
                near = (places - places[:, None]).abs() <= self._window
            y = F.scaled_dot_product_attention(query, key, value, near, scale=1, enable_gqa=True)
            mixed.append(y[0].transpose(0, 1).flatten(1))
        return torch.cat(mixed) if mixed[1:] else mixed[0]


def _rotation(positions: Tensor, width: int, base: float) -> tuple[Tensor, Tensor]:
    """Return the rotary position embedding's cosines and signed sines, (tokens, 1, width)."""
    rates = base ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None, None] * rates
    return angles.cos().repeat(1, 1, 2), torch.cat([-angles.sin(), angles.sin()], dim=2)
