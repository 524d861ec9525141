"""Encoders run by the transformers library: any hub model of a supported kind."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file

from vidgenre.errors import SetupError
from vidgenre.networks.encoders import MAX_TOKENS, dense_modules, pooling, prompt
from vidgenre.networks.hub import WEIGHTS, Checkpoint
from vidgenre.networks.precision import Precision
from vidgenre.networks.tokenizing import encodable

_POOLINGS = {
    "mean": lambda states: states.mean(0),
    "cls": lambda states: states[0],
    "lasttoken": lambda states: states[-1],
    "max": lambda states: states.amax(0),
}


class LibraryText:
    """A sentence encoder as sentence-transformers stores it, or a bare one with mean pooling."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        if (mode := pooling(checkpoint)) not in _POOLINGS:
            raise SetupError(
                f"{checkpoint.name} pools by `{mode}`; name a model that pools by one of "
                f"{', '.join(_POOLINGS)}."
            )
        self._pool, self._prompt = _POOLINGS[mode], prompt(checkpoint)
        self._model = _model(checkpoint, precision)
        self._tokenizer = _load(transformers.AutoTokenizer, checkpoint)
        self._after = torch.nn.Sequential(
            *(_dense(checkpoint, folder) for folder in dense_modules(checkpoint))
        )

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        vectors = []
        for text in texts:
            tokens = _tokens(self._tokenizer, self._prompt + text, max_tokens)
            states = self._model(input_ids=tokens.to(self._model.device)).last_hidden_state[0]
            vectors.append(self._after(self._pool(states.float().cpu())))
        return _unit(torch.stack(vectors))


class LibraryImages:
    """The picture tower of a CLIP, a SigLIP or their like."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self._model = _dual_model(checkpoint, precision)
        self._processor = _load(transformers.AutoImageProcessor, checkpoint)
        self.size_px: int = getattr(self._model.config.vision_config, "image_size", 224)

    @torch.inference_mode()
    def embed(self, frames: Sequence[np.ndarray], merged: float = 0.0) -> np.ndarray:
        model, vectors = self._model, []
        for start in range(0, len(frames), 8):
            pixels = self._processor(list(frames[start : start + 8]), return_tensors="pt")
            vectors.append(model.get_image_features(**pixels.to(model.device, dtype=model.dtype)))
        return _unit(torch.cat([found.pooler_output for found in vectors]))


class LibraryCaptions:
    """The text tower of the same."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        self._model = _dual_model(checkpoint, precision)
        # SigLIP 1's own class of tokenizer would need the protobuf library.
        plain = self._model.config.model_type == "siglip" and checkpoint.has("tokenizer.json")
        kind = transformers.PreTrainedTokenizerFast if plain else transformers.AutoTokenizer
        self._tokenizer = _load(kind, checkpoint)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        config, vectors = self._model.config, []
        room = config.text_config.max_position_embeddings
        for text in texts:
            # SigLIP was trained on lower case, and reads its answer after the padding.
            if config.model_type.startswith("siglip"):
                tokens = _tokens(self._tokenizer, text.lower(), min(room, max_tokens))
                tokens = F.pad(
                    tokens, (0, room - len(tokens[0])), value=self._tokenizer.pad_token_id
                )
            else:
                tokens = _tokens(self._tokenizer, text, min(room, max_tokens))
            vectors.append(self._model.get_text_features(input_ids=tokens.to(self._model.device)))
        return _unit(torch.cat([found.pooler_output for found in vectors]))


def _load(kind: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """Read from the fetched files alone, and run no code that came with them."""
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    folder = checkpoint.file("config.json").parent
    try:
        return kind.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, **options
        )
    except Exception as error:  # The library's errors share no narrower root.
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"The transformers library cannot load {checkpoint.name} ({cause}). Upgrade that "
            "library, or name another model in the recipe."
        ) from error


def _model(checkpoint: Checkpoint, precision: Precision) -> Any:
    dtype = precision.wide_range.dtype
    model, report = _load(transformers.AutoModel, checkpoint, dtype=dtype, output_loading_info=True)
    # The library fills in random numbers for what is missing. BERT's pooler is not used.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise SetupError(
            f"The weights of {checkpoint.name} lack {missing[0]}; name another model in the recipe."
        )
    return model.to(precision.device)


def _dual_model(checkpoint: Checkpoint, precision: Precision) -> Any:
    model = _model(checkpoint, precision)
    if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
        raise SetupError(
            f"{checkpoint.name} does not embed pictures and captions as a CLIP or a SigLIP does; "
            "name such a model for `images`."
        )
    return model


def _dense(checkpoint: Checkpoint, folder: str) -> torch.nn.Module:
    config = checkpoint.json(f"{folder}/config.json")
    linear = torch.nn.Linear(config["in_features"], config["out_features"], config["bias"])
    weights = load_file(checkpoint.file(f"{folder}/{WEIGHTS}"))
    linear.load_state_dict({key.removeprefix("linear."): value for key, value in weights.items()})
    activation = getattr(torch.nn, config["activation_function"].rpartition(".")[2])
    return torch.nn.Sequential(linear, activation())


def _tokens(tokenizer: Any, text: str, max_tokens: int) -> torch.Tensor:
    """Return (1, tokens). The tokenizer's own truncation is a setting that threads would share."""
    tokens = tokenizer(encodable(text), verbose=False).input_ids
    if len(tokens) > max_tokens:
        closing = tokens[-1:] if tokens[-1] in tokenizer.all_special_ids else []
        tokens = tokens[: max_tokens - len(closing)] + closing
    return torch.tensor([tokens])


def _unit(vectors: torch.Tensor) -> np.ndarray:
    return F.normalize(vectors.float()).cpu().numpy()
