"""Silero's speech detector, run on whole windows at once, with its package's weights."""

from __future__ import annotations

from functools import cache
from importlib.metadata import distribution

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from vidgenre.records import SAMPLE_RATE_HZ

_STEP, _CONTEXT = 512, 64  # samples
_STEP_S = _STEP / SAMPLE_RATE_HZ
_STARTS_ABOVE, _ENDS_BELOW = 0.5, 0.35
_SHORTEST_S, _LONGEST_PAUSE_S, _MARGIN_S = 0.25, 0.6, 0.2


class VoiceDetector:
    """Finds where people speak."""

    def __init__(self) -> None:
        # Importing silero_vad itself would limit the whole process to one thread.
        path = distribution("silero-vad").locate_file("silero_vad/data/silero_vad_16k.safetensors")
        self._weights = load_file(str(path))
        self._memory = torch.nn.LSTM(128, 128)
        names = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        self._memory.load_state_dict({f"{n}_l0": self._weights[f"lstm_cell.{n}"] for n in names})

    @torch.inference_mode()
    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        """Return the probability of speech in each 32 ms of mono sound."""
        weights = self._weights
        x = F.pad(torch.tensor(samples), (_CONTEXT, -len(samples) % _STEP))
        x = F.pad(x.unfold(0, _CONTEXT + _STEP, _STEP)[:, None], (0, _CONTEXT), "reflect")
        x = torch.hypot(*F.conv1d(x, weights["stft_conv.weight"], stride=128).chunk(2, dim=1))
        for name, stride in (("conv1", 1), ("conv2", 2), ("conv3", 2), ("conv4", 1)):
            x = F.conv1d(x, weights[f"{name}.weight"], weights[f"{name}.bias"], stride, 1).relu()
        x = self._memory(x[..., 0])[0].relu()
        x = x @ weights["final_conv.weight"].flatten() + weights["final_conv.bias"]
        probabilities: np.ndarray = x.sigmoid().numpy()
        return probabilities

    def spans(self, samples: np.ndarray) -> list[tuple[float, float]]:
        """Return the start and end, in seconds, of each stretch of speech."""
        found: list[list[float]] = []
        speaking = False
        for step, probability in enumerate(self.probabilities(samples)):
            speaking = probability >= (_ENDS_BELOW if speaking else _STARTS_ABOVE)
            if not speaking:
                continue
            if not found or step * _STEP_S - found[-1][1] > _LONGEST_PAUSE_S:
                found.append([step * _STEP_S, 0.0])
            found[-1][1] = (step + 1) * _STEP_S
        length_s = len(samples) / SAMPLE_RATE_HZ
        return [
            (max(0.0, start - _MARGIN_S), min(length_s, end + _MARGIN_S))
            for start, end in found
            if end - start >= _SHORTEST_S
        ]


@cache
def voice_detector() -> VoiceDetector:
    return VoiceDetector()
