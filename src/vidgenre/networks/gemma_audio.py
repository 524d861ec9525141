"""EmbeddingGemma 2's sound encoder: a conformer whose output the text encoder reads as words."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vidgenre.networks.gemma import GemmaText
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Linear, quickest_linear, rms_norm
from vidgenre.networks.precision import Precision
from vidgenre.networks.weights import Weights
from vidgenre.records import SAMPLE_RATE_HZ

_FRAME, _HOP, _FFT = 320, 160, 512  # samples
_BANDS = 128
_MOST_SAMPLES = 30 * SAMPLE_RATE_HZ


class GemmaAudio:
    """Maps sounds to unit vectors in the space of `text`."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision, text: GemmaText) -> None:
        config, weights = checkpoint.json("config.json"), Weights(checkpoint)
        precision = precision.wide_range.quickest
        self._text, self._device = text, precision.device
        self._before = text.words([config["text_config"]["bos_token_id"], config["boa_token_id"]])
        self._after = text.words([config["eoa_token_index"], config["text_config"]["eos_token_id"]])
        self._filters = _mel_filters()
        front = "audio_tower.subsample_conv_projection"
        self._convolutions = [
            [weights[f"{front}.layer{i}.{p}.weight"].to(self._device) for p in ("conv", "norm")]
            for i in range(2)
        ]
        self._first, self._last, self._to_words = (
            Linear.load(weights, name, precision=precision)
            for name in (
                f"{front}.input_proj_linear",
                "audio_tower.output_proj",
                "embed_audio.embedding_projection",
            )
        )
        self._blocks = [
            _Conformer(weights, name, config["audio_config"], precision)
            for name in weights.layers("audio_tower.layers")
        ]

    def embed(self, sounds: Sequence[np.ndarray]) -> np.ndarray:
        return self._text.pool([self._as_words(sound) for sound in sounds])

    @torch.inference_mode()
    def _as_words(self, sound: np.ndarray) -> Tensor:
        samples = torch.tensor(sound[:_MOST_SAMPLES], dtype=torch.float32)
        samples = F.pad(samples, (_FRAME // 2, max(0, _FRAME - len(samples))))
        frames = samples[:-1].unfold(0, _FRAME, _HOP) * torch.hann_window(_FRAME)
        x = (torch.fft.rfft(frames, _FFT).abs() @ self._filters + 1e-3).log()
        x = x.to(self._device)[None, :, :, None]
        for kernel, scale in self._convolutions:
            x = F.conv2d(x.permute(0, 3, 1, 2), kernel, stride=2, padding=1).permute(0, 2, 3, 1)
            x = F.layer_norm(x, scale.shape, scale, eps=1e-6).relu_()
        x = self._first(x[0].flatten(1)).float()
        for block in self._blocks:
            x = block(x)
        return torch.cat([self._before, self._to_words(rms_norm(self._last(x))), self._after])


class _Conformer:
    """Half a perceptron, attention to the recent past, a convolution, and half a perceptron."""

    def __init__(
        self, weights: Weights, name: str, config: dict[str, Any], precision: Precision
    ) -> None:
        own = [key.removeprefix(f"{name}.") for key in weights.names(f"{name}.")]
        self._linears = {
            part: _clipped_linear(weights, f"{name}.{part}", precision)
            for part in (key.removesuffix(".linear.weight") for key in own if ".linear." in key)
        }
        self._scales = {
            key.removesuffix(".weight"): weights[f"{name}.{key}"].to(precision.device)
            for key in own
            if "norm" in key
        }
        self._heads, self._cap = config["num_attention_heads"], config["attention_logit_cap"]
        self._half = config["residual_weight"]
        taps = weights[f"{name}.lconv1d.depthwise_conv1d.weight"]
        self._taps = taps[:, 0].T.flip(0).contiguous().to(precision.device)

        scale = F.softplus(weights[f"{name}.self_attn.per_dim_scale"])
        self._query_scale = (scale * len(scale) ** -0.5 / math.log(2)).to(precision.device)
        rates = 1e-4 ** torch.linspace(0, 1, config["hidden_size"] // 2)
        angles = torch.arange(config["attention_context_left"] - 1)[:, None] * rates
        lags = torch.cat([angles.sin(), angles.cos()], dim=1)
        lags = lags @ weights[f"{name}.self_attn.relative_k_proj.weight"].T
        self._lag_keys = lags.unflatten(1, (self._heads, -1)).to(precision.device)

    def __call__(self, x: Tensor) -> Tensor:
        """Map float32 (steps, width) to the same."""
        x = x + self._perceptron(x, "feed_forward1")
        x += self._norm(self._attention(self._norm(x, "norm_pre_attn")), "norm_post_attn")
        x += self._convolution(x)
        return self._norm(x + self._perceptron(x, "feed_forward2"), "norm_out")

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return rms_norm(x).mul_(self._scales[name])

    def _perceptron(self, x: Tensor, name: str) -> Tensor:
        x = self._linears[f"{name}.ffw_layer_1"](self._norm(x, f"{name}.pre_layer_norm"))
        x = self._linears[f"{name}.ffw_layer_2"](F.silu(x, inplace=True))
        return self._norm(x, f"{name}.post_layer_norm").mul_(self._half)

    def _attention(self, x: Tensor) -> Tensor:
        query, key, value = (
            self._linears[f"self_attn.{part}_proj"](x).float().unflatten(1, (self._heads, -1))
            for part in "qkv"
        )
        query, key = query * self._query_scale, key * math.log2(1 + math.e)
        scores = torch.einsum("shw,lhw->lsh", query, self._lag_keys[: len(x)]).contiguous()
        for lag, row in enumerate(scores):
            row[lag:] += torch.linalg.vecdot(query[lag:], key[: len(x) - lag])
            row.div_(self._cap).tanh_().mul_(self._cap)[:lag] = -math.inf
        return self._linears["self_attn.post"](
            _past(value, scores.softmax(0)[..., None]).flatten(1)
        )

    def _convolution(self, x: Tensor) -> Tensor:
        x = self._linears["lconv1d.linear_start"](self._norm(x, "lconv1d.pre_layer_norm"))
        x = _past(F.glu(x.float()), self._taps[:, None].expand(-1, len(x), -1))
        return self._linears["lconv1d.linear_end"](F.silu(self._norm(x, "lconv1d.conv_norm")))


def _past(x: Tensor, shares: Tensor) -> Tensor:
    """Return for each step the sum over lags of `shares[lag, step] * x[step - lag]`."""
    total = torch.zeros_like(x)
    for lag, share in enumerate(shares[: len(x)]):
        total[lag:].addcmul_(x[: len(x) - lag], share[lag:])
    return total


def _clipped_linear(
    weights: Weights, name: str, precision: Precision
) -> Callable[[Tensor], Tensor]:
    """Return a layer that holds its input and output to the ranges that it was trained with."""
    linear = quickest_linear(weights, f"{name}.linear", precision=precision)
    inputs, outputs = (
        [float(weights[f"{name}.{side}_{end}"]) for end in ("min", "max")]
        for side in ("input", "output")
    )
    return lambda x: linear(x.clamp(inputs[0], inputs[1])).clamp_(outputs[0], outputs[1])


def _mel_filters() -> Tensor:
    """Triangles of equal height on HTK's scale."""
    edges = 700 * np.expm1(np.linspace(0, np.log1p(SAMPLE_RATE_HZ / 1400), _BANDS + 2))
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE_HZ)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(_BANDS)]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)
