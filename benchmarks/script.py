"""The script that one would write without vidgenre: the baseline of the table of speed.

    python benchmarks/script.py VIDEO...

It seeks to 8 frames a video with PyAV and compares them with the names of the general genres, by
transformers' SigLIP 2 in float32. If there is sound, transformers' Whisper transcribes its first
30 seconds, which is as much as vidgenre hears, and the words are compared with the names too.
"""

from __future__ import annotations

import json
import sys
from functools import cache
from typing import Any

import av
import numpy as np
import torch
from transformers import AutoModel, AutoModelForSpeechSeq2Seq, AutoProcessor

from vidgenre.inputs import read_genres

SIGLIP = "google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
WHISPER = "openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"
FRAMES, SPEECH_S, RATE_HZ = 8, 30, 16_000


@cache
def load(kind: Any, name: str, revision: str) -> tuple[Any, Any]:
    model = kind.from_pretrained(name, revision=revision, dtype=torch.float32)
    return model.eval(), AutoProcessor.from_pretrained(name, revision=revision)


def read_frames(path: str) -> list[Any]:
    frames = []
    with av.open(path) as container:
        for index in range(FRAMES):
            time_s = (index + 0.5) / FRAMES * (container.duration or 0) / av.time_base
            container.seek(int(time_s * av.time_base))
            frame = next((f for f in container.decode(video=0) if f.time >= time_s), None)
            if frame:
                frames.append(frame.to_image())
    return frames


def read_sound(path: str) -> np.ndarray | None:
    with av.open(path) as container:
        if not container.streams.audio:
            return None
        resampler, pieces = av.AudioResampler("flt", "mono", RATE_HZ), []
        for frame in container.decode(audio=0):
            if frame.time >= SPEECH_S:
                break
            pieces += [piece.to_ndarray()[0] for piece in resampler.resample(frame)]
    return np.concatenate(pieces)


def embed_texts(texts: list[str]) -> torch.Tensor:
    model, processor = load(AutoModel, *SIGLIP)
    inputs = processor(
        text=texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    )
    return torch.nn.functional.normalize(model.get_text_features(**inputs).pooler_output)


def embed_frames(frames: list[Any]) -> torch.Tensor:
    model, processor = load(AutoModel, *SIGLIP)
    inputs = processor(images=frames, return_tensors="pt")
    return torch.nn.functional.normalize(model.get_image_features(**inputs).pooler_output)


def transcribe(sound: np.ndarray) -> str:
    model, processor = load(AutoModelForSpeechSeq2Seq, *WHISPER)
    inputs = processor(sound, sampling_rate=RATE_HZ, return_tensors="pt")
    return str(processor.batch_decode(model.generate(**inputs), skip_special_tokens=True)[0])


@torch.inference_mode()
def main() -> None:
    names = [genre.name for genre in read_genres("general")]
    genres = embed_texts([f"a video of {name}" for name in names])
    for path in sys.argv[1:]:
        scores, words = (100 * genres @ embed_frames(read_frames(path)).mean(0)).softmax(0), ""
        if (sound := read_sound(path)) is not None:
            words = transcribe(sound)
            scores += (20 * genres @ embed_texts([words.lower()])[0]).softmax(0)
        print(json.dumps({"path": path, "genre": names[int(scores.argmax())], "words": words}))


if __name__ == "__main__":
    main()
