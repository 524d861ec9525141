"""Whisper's encoder (Radford et al., 2022), which serves both the sound and the speech channels."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F

from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Block, Layout, Linear, Norm
from vidgenre.networks.precision import Precision
from vidgenre.networks.weights import Weights
from vidgenre.records import SAMPLE_RATE_HZ

LAYOUT = Layout(
    query_key_value=("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    mix="self_attn.out_proj",
    widen="fc1",
    narrow="fc2",
    norms=("self_attn_layer_norm", "final_layer_norm"),
    epsilon=1e-5,
)
STEP_S = 0.02
_FFT, _HOP = 400, 160  # samples
# Whisper needs its 30 seconds filled, but steps of padding are alike: past a margin after the
# sound, one stands for so many.
_MARGIN_STEPS, _PADDING_EVERY = 50, 4


@dataclass(frozen=True)
class EncodedSound:
    """One pass of the encoder.

    Attributes:
        states: its output, (1, steps, width), which the decoder reads.
        sizes: how many of the 1,500 steps each of those stands for, (1, steps).
        layer_means: each layer's output averaged over the sound, (layers + 1, width).
        length_s: how much of its 30 seconds held sound.
    """

    states: torch.Tensor
    sizes: torch.Tensor
    layer_means: np.ndarray
    length_s: float


class SoundEncoder:
    """Listens to up to 30 seconds of mono sound."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        weights, config = Weights(checkpoint), checkpoint.json("config.json")
        self._device = device = precision.device
        # Past the first block, neighbouring steps say much the same, and one can stand for two.
        self._paired_from = 1 if checkpoint.approximate else None
        self._filters = _mel_filters(config["num_mel_bins"])
        self._first, self._second = (
            Linear.load(weights, f"model.encoder.{name}", precision=precision, gelu="none")
            for name in ("conv1", "conv2")
        )
        self._positions = weights["model.encoder.embed_positions.weight"].to(device)
        self._blocks = [
            Block(weights, name, LAYOUT, config["encoder_attention_heads"], precision)
            for name in weights.layers("model.encoder.layers")
        ]
        self._norm = Norm(weights, "model.encoder.layer_norm", LAYOUT.epsilon, device)

    @torch.inference_mode()
    def hear(self, samples: np.ndarray) -> EncodedSound:
        room = len(self._positions) * 2 * _HOP
        sound = torch.tensor(samples[:room])
        x = self._log_mel(F.pad(sound, (0, room - len(sound)))).to(self._device)
        steps = max(1, len(sound) // (2 * _HOP))
        kept, sizes = (part.to(self._device) for part in _thinned(steps, len(self._positions)))
        x = self._second(_neighbours(self._first(_neighbours(x, 1)), 2)[kept])
        x, sizes = (x + self._positions[kept])[None], sizes[None]
        means = []
        for number, block in enumerate(self._blocks):
            if number == self._paired_from:
                x, sizes, steps = *_in_pairs(x, sizes), max(1, steps // 2)
            means.append(x[0, :steps].mean(0))
            x = block(x, sizes)
        x = self._norm(x)
        means.append(x[0, :steps].mean(0))
        return EncodedSound(x, sizes, torch.stack(means).cpu().numpy(), len(sound) / SAMPLE_RATE_HZ)

    def _log_mel(self, sound: torch.Tensor) -> torch.Tensor:
        spectrum = torch.stft(
            sound, _FFT, _HOP, window=torch.hann_window(_FFT), return_complex=True
        )
        levels = (spectrum[:, :-1].abs().square().T @ self._filters).clamp(min=1e-10).log10()
        return (levels.maximum(levels.max() - 8) + 4) / 4


def _thinned(steps: int, room: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the steps to compute if the first `steps` hold sound, and what each stands for."""
    whole = min(room, steps + _MARGIN_STEPS)
    starts = torch.tensor([*range(whole), *range(whole, room, _PADDING_EVERY)])
    sizes = starts.diff(append=torch.tensor([room]))
    return starts + sizes // 2, sizes.float()


def _in_pairs(x: torch.Tensor, sizes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the mean of each two steps, and what it stands for. An odd last step is dropped."""
    x, sizes = (one[:, : x.shape[1] // 2 * 2].unflatten(1, (-1, 2)) for one in (x, sizes))
    totals = sizes.sum(2)
    return (x * sizes[..., None]).sum(2) / totals[..., None], totals


def _neighbours(x: torch.Tensor, stride: int) -> torch.Tensor:
    """Lay each step beside its two neighbours, so that a convolution is a matrix product."""
    return F.pad(x, (0, 0, 1, 1)).unfold(0, 3, stride).flatten(1)


def _mel_filters(bands: int) -> torch.Tensor:
    """Triangles of equal area on Slaney's scale, linear to 1 kHz and logarithmic above."""
    per_mel = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE_HZ / 2000) / per_mel, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * per_mel))
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE_HZ)
    triangles = [
        np.interp(hertz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0])
        for i in range(bands)
    ]
    return torch.tensor(np.stack(triangles, axis=1), dtype=torch.float32)
