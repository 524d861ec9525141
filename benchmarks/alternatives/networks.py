"""Our own networks beside the libraries that could run them, on one core."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download
from typer import Argument

from benchmarks.arguments import Rounds, some_of
from benchmarks.measuring import (
    in_turns,
    processor,
)
from vidgenre.media import Decoder
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Checkpoint, Runtime
from vidgenre.networks.transformers_backend import LibraryCaptions, LibraryImages, LibraryText
from vidgenre.records import SAMPLE_RATE_HZ, FramePlan, Sample, SoundPlan

RUNTIME = Runtime("cpu")
SETUP = read_recipe("default").setup
GRANITE = read_recipe("quick").setup.networks.sentences
TEXTS = [
    "Baking sourdough bread at home: the starter, the folds and a very hot oven",
    "Обзор матча: два гола во втором тайме и пенальти на последней минуте",
    "A retired detective returns to the town where a girl vanished twenty years ago, and finds "
    "that the people who helped him then have every reason to keep the case closed.",
    "Официальный клип",
]

Samples = list[Sample]
Calls = dict[str, Callable[[], Any]]


def load(kind: Any, model: Checkpoint, **options: Any) -> Any:
    return kind.from_pretrained(model.name, revision=model.revision, **options)


def pictures(samples: Samples) -> Calls:
    model, frames = SETUP.networks.images, samples[0].frames
    ours, theirs = RUNTIME.images(model), LibraryImages(model, RUNTIME.activate())
    return {
        "ours": lambda: ours.embed(frames, SETUP.frames_merged),
        "transformers": lambda: theirs.embed(frames),
    }


def captions(_: Samples) -> Calls:
    model = SETUP.networks.images
    ours, theirs = RUNTIME.captions(model), LibraryCaptions(model, RUNTIME.activate())
    return {
        "ours": lambda: [ours.embed([text]) for text in TEXTS],
        "transformers": lambda: [theirs.embed([text]) for text in TEXTS],
    }


def sentences(model: Checkpoint) -> Calls:
    ours, theirs = RUNTIME.sentences(model), LibraryText(model, RUNTIME.activate())
    return {
        "ours": lambda: [ours.embed([text], 64) for text in TEXTS],
        "transformers": lambda: [theirs.embed([text], 64) for text in TEXTS],
    }


def sound(samples: Samples) -> Calls:
    model, clip = SETUP.networks.sentences, samples[0].windows[0][: 5 * SAMPLE_RATE_HZ]
    ours, front = RUNTIME.audio(model), load(transformers.AutoFeatureExtractor, model)
    theirs = load(transformers.AutoModel, model, dtype=RUNTIME.activate().dtype, vision_config=None)

    def library() -> Any:
        features, config = front([clip], return_tensors="pt"), theirs.config
        steps = [config.audio_token_id] * int(features["input_features_mask"][0, ::4].sum())
        tokens = torch.tensor([[2, config.boa_token_id, *steps, config.eoa_token_index, 1]])
        return theirs(tokens, **features).last_hidden_state.mean(1)

    return {"ours": lambda: ours.embed([clip]), "transformers": library}


def whisper(samples: Samples) -> Calls:
    model, clips = SETUP.networks.sounds, [np.concatenate(one.windows) for one in samples]
    encoder, decoder = RUNTIME.sounds(model), RUNTIME.transcriber(model)
    front = load(transformers.WhisperFeatureExtractor, model)
    theirs = load(
        transformers.WhisperForConditionalGeneration, model, dtype=RUNTIME.activate().dtype
    )

    def library(clip: np.ndarray) -> Any:
        mel = front(clip, sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt").input_features
        return theirs.generate(mel.to(theirs.dtype), num_beams=3, return_timestamps=True)

    calls: Calls = {
        "ours": lambda: [decoder.transcribe(encoder.hear(clip)) for clip in clips],
        "transformers": lambda: [library(clip) for clip in clips],
    }
    if find_spec("faster_whisper"):
        from ctranslate2.converters import TransformersConverter
        from faster_whisper import WhisperModel

        folder = Path(tempfile.mkdtemp(), "model")
        source = str(model.file("config.json").parent)
        TransformersConverter(source, copy_files=["tokenizer.json"]).convert(str(folder))
        faster = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1)
        shutil.rmtree(folder.parent)
        calls["faster-whisper"] = lambda: [
            list(faster.transcribe(clip, beam_size=3, temperature=0)[0]) for clip in clips
        ]
    return calls


def voice(samples: Samples) -> Calls:
    import silero_vad

    ours, theirs = RUNTIME.voice(), silero_vad.load_silero_vad()
    windows = [window for one in samples for window in one.windows]
    return {
        "ours": lambda: [ours.spans(window) for window in windows],
        "silero-vad": lambda: [
            silero_vad.get_speech_timestamps(torch.tensor(window), theirs) for window in windows
        ],
    }


NETWORKS: dict[str, Callable[[Samples], Calls]] = {
    "pictures": pictures,
    "captions": captions,
    "granite": lambda _: sentences(GRANITE),
    "gemma": lambda _: sentences(SETUP.networks.sentences),
    "sound": sound,
    "whisper": whisper,
    "voice": voice,
}


def networks(
    clips: Annotated[Path, Argument(help="A folder of MP4 files with speech.")],
    names: Annotated[list[str] | None, some_of(NETWORKS, Argument)] = None,
    rounds: Rounds = 3,
) -> None:
    """Each library gets the quickest number format that it offers here.

    faster-whisper is timed if it is installed.
    """
    precision = RUNTIME.activate()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for model in (*vars(SETUP.networks).values(), GRANITE):  # The libraries read more files.
        snapshot_download(model.name, revision=model.revision, allow_patterns=["*.json", "*.txt"])
    decoder = Decoder(60)
    plans = FramePlan(4, 224, True), SoundPlan(6, 10)
    samples = [decoder.decode(path, *plans, False) for path in sorted(clips.glob("*.mp4"))[:2]]
    decoder.close()
    print(f"{processor()}; one core; {precision.name}")
    for network in names or NETWORKS:
        with torch.inference_mode():
            times_s = in_turns(NETWORKS[network](samples), rounds)
        for name, own_s in times_s.items():
            ratio = own_s / times_s["ours"]
            print(f"{network:9} {name:15} {own_s * 1000:6.0f} ms  {ratio:.2f} times", flush=True)
