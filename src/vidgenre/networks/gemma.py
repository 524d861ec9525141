"""EmbeddingGemma 2's text encoder, through which its sounds pass too."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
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

Layer = Callable[[Tensor], Tensor]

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
        layers = range(config["num_hidden_layers"])
        self._layers = [_Layer(weights, number, config, precision) for number in layers]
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
        self, weights: Weights, number: int, config: dict[str, Any], precision: Precision
    ) -> None:
        def get(part: str) -> Tensor:
            return weights[f"{_ROOT}.layers.{number}.{part}.weight"]

        def linear(*parts: str, matrix: Callable[[], Tensor] | None = None) -> Layer:
            def load() -> tuple[Tensor, Tensor]:
                made = matrix() if matrix else get(parts[0])
                return made, torch.zeros(len(made))

            names, mixed = (_ROOT, str(number), *parts), not precision.is_approximate
            return quickest_linear(weights, *names, precision=precision, mixed=mixed, load=load)

        def normed(norm: Tensor, *parts: str) -> Layer:
            """The scale of a norm that comes before a matrix is folded into that matrix."""
            return linear(*parts, matrix=lambda: torch.cat([*map(get, parts)]) * norm)

        def own_words() -> Tensor:
            every = f"{_ROOT}.ple.per_layer_model_projection.weight"
            width = weights.shape(every)[0] // config["num_hidden_layers"]
            rows = range(number * width, (number + 1) * width)
            return weights.rows(every, rows) * float(config["hidden_size"] ** -0.5)

        kind, device = config["layer_types"][number], precision.device
        self._window = config["sliding_window"] if kind == "sliding_attention" else math.inf
        self._gelu = "none" if precision.eight_bit else "tanh"  # See `EightBitLinear`.
        self._half_attention = (
            precision.is_approximate and precision.attention_dtype == torch.bfloat16
        )
        projections = [f"self_attn.{part}_proj" for part in "qkv"]
        scales = get("self_attn.q_norm"), get("self_attn.k_norm")
        width = len(scales[0])
        names = (f"{_ROOT}.layers.{number}.{part}.weight" for part in projections)
        self._heads = [weights.shape(name)[0] // width for name in names]
        self._head_scales = torch.cat(
            [scale.expand(heads, -1) for scale, heads in zip(scales, self._heads, strict=False)]
        ).to(device)
        self.rope = (width, config["rope_parameters"][kind]["rope_theta"])

        self._project = normed(get("input_layernorm"), *projections)
        self._mix = linear("self_attn.o_proj")
        self._widen = normed(get("pre_feedforward_layernorm"), "mlp.gate_proj", "mlp.up_proj")
        self._narrow = linear("mlp.down_proj")
        self._words = linear("words", matrix=own_words)
        self._gate = linear("ple_block.per_layer_input_gate")
        words_scale = weights[f"{_ROOT}.ple.per_layer_projection_norm.weight"]
        self._enter = normed(words_scale, "ple_block.per_layer_projection")
        self._is_approximate = precision.is_approximate
        if self._is_approximate:
            # A norm follows each of these, and would undo the scaling of its rows.
            for name in ("_project", "_mix", "_narrow", "_words", "_enter"):
                setattr(self, name, partial(getattr(self, name), any_scale=True))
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
        attended = self._mix(self._attention(self._normed(x), lengths, rotation))
        x = x.addcmul(rms_norm(attended), self._scales[0])
        gate, value = self._widen(rms_norm(x)).chunk(2, dim=1)
        narrowed = self._narrow(F.gelu(gate, approximate=self._gelu).mul_(value))
        x.addcmul_(rms_norm(narrowed), self._scales[1])
        gate = F.gelu(self._gate(x), approximate=self._gelu)
        entered = self._enter(self._normed(self._words(words)).mul_(gate))
        return x.addcmul_(rms_norm(entered), self._scales[2]).mul_(self._gain)

    def _normed(self, x: Tensor) -> Tensor:
        """Norm the input of a layer whose output is normed too, which alone would nearly do."""
        return x if self._is_approximate else rms_norm(x)

    def _attention(self, x: Tensor, lengths: list[int], rotation: tuple[Tensor, Tensor]) -> Tensor:
        heads = rms_norm(self._project(x).unflatten(1, (sum(self._heads), -1)))
        turned, (cosines, sines) = heads[:, : len(self._head_scales)], rotation
        swapped = turned.mul_(self._head_scales).roll(turned.shape[2] // 2, 2)
        turned.mul_(cosines).addcmul_(swapped, sines)
        mixed = []
        for own in heads.split(lengths):
            is_long = len(own) > self._window
            if self._half_attention and not is_long:
                mixed.append(_half_attention(own, self._heads))
                continue
            query, key, value = own.transpose(0, 1)[None].split(self._heads, dim=1)
            near = None
            if is_long:
                places = torch.arange(len(own), device=x.device)
                near = (places - places[:, None]).abs() <= self._window
            y = F.scaled_dot_product_attention(query, key, value, near, scale=1, enable_gqa=True)
            mixed.append(y[0].transpose(0, 1).flatten(1))
        return torch.cat(mixed) if mixed[1:] else mixed[0]


def _half_attention(heads: Tensor, counts: list[int]) -> Tensor:
    """Attend in bfloat16, with the queries that share a key as the rows of one product."""
    query, key, value = heads.transpose(0, 1).bfloat16().contiguous().split(counts)
    scores = query.view(len(key), -1, key.shape[2]) @ key.mT
    return (scores.softmax(-1) @ value).view(query.shape).transpose(0, 1).flatten(1)


def _rotation(positions: Tensor, width: int, base: float) -> tuple[Tensor, Tensor]:
    """Return the rotary position embedding's cosines and signed sines, (tokens, 1, width)."""
    rates = base ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None, None] * rates
    return angles.cos().repeat(1, 1, 2), torch.cat([-angles.sin(), angles.sin()], dim=2)
