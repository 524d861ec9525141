"""Silero's speech detector, run on whole windows at once, with its package's weights."""

from __future__ import annotations

from functools import cache
from importlib.metadata import distribution
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from safetensors.torch import load_file

from vidgenre.records import SAMPLE_RATE_HZ

_STEP, _CONTEXT = 512, 64  # samples
_STEP_S = _STEP / SAMPLE_RATE_HZ
_STARTS_ABOVE, _ENDS_BELOW = 0.5, 0.35
_SHORTEST_S, _LONGEST_PAUSE_S, _MARGIN_S = 0.25, 0.6, 0.2
# A stretch's mean, without its pauses. Tunes and noises hover nearer to the threshold.
_CLEAR_PROBABILITY, _SHORTEST_CLEAR_S = 0.85, 1.0


class Utterance(NamedTuple):
    """A stretch of speech. One that `is_clear` leaves the detector no doubt."""

    start_s: float
    end_s: float
    is_clear: bool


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
        return [(one.start_s, one.end_s) for one in self.utterances(samples)]

    def utterances(self, samples: np.ndarray) -> list[Utterance]:
        """Return each stretch of speech, with a margin around it."""
        probabilities = self.probabilities(samples)
        runs: list[list[int]] = []
        speaking = False
        for step, probability in enumerate(probabilities):
            speaking = probability >= (_ENDS_BELOW if speaking else _STARTS_ABOVE)
            if not speaking:
                continue
            if not runs or (step - runs[-1][-1] - 1) * _STEP_S > _LONGEST_PAUSE_S:
                runs.append([])
            runs[-1].append(step)
        length_s, found = len(samples) / SAMPLE_RATE_HZ, []
        for steps in runs:
            start_s, end_s = steps[0] * _STEP_S, (steps[-1] + 1) * _STEP_S
            is_long = len(steps) * _STEP_S >= _SHORTEST_CLEAR_S
            is_clear = is_long and bool(probabilities[steps].mean() >= _CLEAR_PROBABILITY)
            if end_s - start_s >= _SHORTEST_S:
                times_s = max(0.0, start_s - _MARGIN_S), min(length_s, end_s + _MARGIN_S)
                found.append(Utterance(*times_s, is_clear))
        return found


@cache
def voice_detector() -> VoiceDetector:
    return VoiceDetector()
