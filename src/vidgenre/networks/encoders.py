"""What an encoder is, and whether our own code or the transformers library runs a model.

Our own code is quicker, and runs only the architectures that it is tested on. All else goes to
transformers. To add an architecture, write its class and add a line to `_OWN`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Protocol

from vidgenre.errors import SetupError
from vidgenre.networks.hub import WEIGHTS, Checkpoint

if TYPE_CHECKING:
    import numpy as np

MAX_TOKENS = 128

Role = Literal["images", "captions", "sentences", "audio", "sounds", "transcriber"]


class TextEncoder(Protocol):
    """Adds the prompt and the special tokens that its model wants; they count as tokens."""

    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        """Map the starts of one or more texts to unit vectors, (texts, width)."""


class ImageEncoder(Protocol):
    """The picture side of a model that puts pictures and captions in one space."""

    @property
    def size_px(self) -> int:
        """The side of the square pictures that the network was trained on."""

    def embed(self, frames: Sequence[np.ndarray], merged: float = 0.0) -> np.ndarray:
        """Map uint8 RGB squares to unit vectors, (frames, width).

        `merged` is the share of the patches that the encoder may merge away for speed.
        """


class AudioEncoder(Protocol):
    """The sound side of a model that puts sounds and sentences in one space."""

    def embed(self, sounds: Sequence[np.ndarray]) -> np.ndarray:
        """Map mono float32 sounds, each of 30 s at most, to unit vectors, (sounds, width)."""


def _is_siglip2(checkpoint: Checkpoint, config: dict[str, Any]) -> bool:
    """SigLIP 1 has the same layers, but another vocabulary and padding token."""
    if "model_type" not in config:  # Weights that were not saved by transformers.
        return "vision_config" in config
    return config["model_type"] == "siglip" and config["text_config"].get("vocab_size") == 256_000


def _is_plain_bert(checkpoint: Checkpoint, config: dict[str, Any]) -> bool:
    if checkpoint.name == "ibm-granite/granite-embedding-107m-multilingual":
        return True  # Known, so that a machine with no network need not fetch more to tell.
    return (
        config.get("model_type") in ("bert", "xlm-roberta")
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and set(config.get("architectures", ())) <= {"BertModel", "XLMRobertaModel"}
        and checkpoint.has("tokenizer.json")
        and checkpoint.has(POOLING)
        and pooling(checkpoint) in ("cls", "mean")
        and not dense_modules(checkpoint)
        and not prompt(checkpoint)
    )


def _is(model_type: str) -> Callable[[Checkpoint, dict[str, Any]], bool]:
    return lambda _, config: config.get("model_type") == model_type


POOLING = "1_Pooling/config.json"
_GEMMA, _WHISPER = _is("embedding_gemma2"), _is("whisper")
# The role, the test of a model's config, the class, and its files besides the weights.
_OWN = [
    ("images", _is_siglip2, "siglip.SiglipImages", ()),
    ("captions", _is_siglip2, "siglip.SiglipCaptions", ("tokenizer.json",)),
    ("sentences", _GEMMA, "gemma.GemmaText", ("tokenizer.model",)),
    ("sentences", _is_plain_bert, "bert.BertText", ("tokenizer.json", POOLING)),
    ("audio", _GEMMA, "gemma_audio.GemmaAudio", ("tokenizer.model",)),
    ("sounds", _WHISPER, "whisper.SoundEncoder", ()),
    (
        "transcriber",
        _WHISPER,
        "transcriber.Transcriber",
        ("tokenizer.json", "generation_config.json"),
    ),
]
_LIBRARY = {"images": "LibraryImages", "captions": "LibraryCaptions", "sentences": "LibraryText"}
# What transformers may read of a model, besides its weights.
_LIBRARY_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model"),
    *("tokenizer.model", "preprocessor_config.json"),
)
_SHARDS = f"{WEIGHTS}.index.json"


def all_files(checkpoint: Checkpoint) -> list[str]:
    """Return the names of the files that a model needs in any role. Only small ones are fetched."""
    config = checkpoint.json("config.json")
    role: Role = "sentences"
    if _WHISPER(checkpoint, config):
        role = "transcriber"
    elif "vision_config" in config and not _GEMMA(checkpoint, config):
        role = "captions"
    return _choose(role, checkpoint)[1]


def implementation(role: Role, checkpoint: Checkpoint) -> Callable[..., Any]:
    """Fetch a model's files, and return the class that runs it in a role."""
    path, names = _choose(role, checkpoint)
    checkpoint.fetch(names)
    module, _, name = path.partition(".")
    found: Callable[..., Any] = getattr(import_module(f"{__package__}.{module}"), name)
    return found


def _choose(role: Role, checkpoint: Checkpoint) -> tuple[str, list[str]]:
    config = checkpoint.json("config.json")
    for own_role, suits, path, names in _OWN:
        if role == own_role and suits(checkpoint, config) and checkpoint.has(WEIGHTS):
            return path, [WEIGHTS, *names]
    kind = f"{checkpoint.name} is a {config.get('model_type', 'nameless')} model"
    if role not in _LIBRARY:
        wanted = "an EmbeddingGemma 2" if role == "audio" else "a Whisper, with one file of weights"
        raise SetupError(f"{kind}, which cannot serve for `{role}`; name {wanted}.")
    if role != "sentences" and not {"vision_config", "text_config"} <= config.keys():
        raise SetupError(f"{kind}; for `images`, name one of pictures and text, such as a CLIP.")
    if checkpoint.has(WEIGHTS):
        weights = [WEIGHTS]
    elif checkpoint.has(_SHARDS):
        weights = sorted(set(checkpoint.json(_SHARDS)["weight_map"].values()))
    else:  # PyTorch's older format can run code as it is read.
        raise SetupError(f"{checkpoint.name} has no {WEIGHTS}; name a model that has.")
    if role == "sentences":
        pooling(checkpoint), prompt(checkpoint)  # Their small files are fetched as they are read.
        for folder in dense_modules(checkpoint):
            weights += [f"{folder}/config.json", f"{folder}/{WEIGHTS}"]
    return f"transformers_backend.{_LIBRARY[role]}", [
        *weights,
        *filter(checkpoint.has, _LIBRARY_FILES),
    ]


def pooling(checkpoint: Checkpoint) -> str:
    """Return how sentence-transformers pools a model's tokens: `mean`, `cls`, `lasttoken`, ..."""
    modes = checkpoint.json(POOLING) if checkpoint.has(POOLING) else {}
    flagged = [key.split("_", 2)[2] for key, on in modes.items() if "_mode_" in key and on]
    names = [name.removesuffix("_tokens").removesuffix("_token") for name in flagged]
    return str(modes.get("pooling_mode") or "+".join(names) or "mean")


def dense_modules(checkpoint: Checkpoint) -> list[str]:
    """Return the folders of the linear layers that sentence-transformers applies after pooling."""
    modules = checkpoint.json("modules.json") if checkpoint.has("modules.json") else []
    return [module["path"] for module in modules if module["type"].endswith(".Dense")]


def prompt(checkpoint: Checkpoint) -> str:
    """Return the words that a model wants before a text that is to be classified."""
    name = "config_sentence_transformers.json"
    config = checkpoint.json(name) if checkpoint.has(name) else {}
    prompts = {key.lower(): words for key, words in (config.get("prompts") or {}).items()}
    default = (config.get("default_prompt_name") or "").lower()
    return str(prompts.get("classification") or prompts.get(default, ""))
