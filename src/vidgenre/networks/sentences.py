"""Sentence encoders of the BERT and XLM-RoBERTa families, as sentence-transformers stores them."""

from __future__ import annotations

import numpy as np
import torch
import torch.nn.functional as F
from tokenizers import Tokenizer

from vidgenre.errors import SetupError
from vidgenre.networks.arithmetic import Arithmetic
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Block, Layout, Norm
from vidgenre.networks.weights import Weights

MAX_TOKENS = 128


class SentenceEncoder:
    """Maps a text, of which it reads `MAX_TOKENS`, to a unit vector."""

    def __init__(self, checkpoint: Checkpoint, arithmetic: Arithmetic) -> None:
        config = checkpoint.json("config.json")
        if config["model_type"] not in ("bert", "xlm-roberta"):
            raise SetupError(
                f"{checkpoint.name} is a {config['model_type']} model; "
                "name a sentence encoder of the bert or xlm-roberta family."
            )
        layout = Layout(
            query_key_value=("attention.self.query", "attention.self.key", "attention.self.value"),
            mix="attention.output.dense",
            widen="intermediate.dense",
            narrow="output.dense",
            norms=("attention.output.LayerNorm", "output.LayerNorm"),
            epsilon=config["layer_norm_eps"],
            norm_first=False,
        )
        self._weights = weights = Weights(checkpoint)
        self._device = arithmetic.device
        self._tokenizer = Tokenizer.from_file(str(checkpoint.file("tokenizer.json")))
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.no_padding()
        first = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
        self._positions = (
            weights["embeddings.position_embeddings.weight"][first : first + MAX_TOKENS]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self._norm = Norm(weights, "embeddings.LayerNorm", layout.epsilon, self._device)
        self._blocks = [
            Block(weights, name, layout, config["num_attention_heads"], arithmetic.floating)
            for name in weights.layers("encoder.layer")
        ]
        self._first_token = checkpoint.json("1_Pooling/config.json")["pooling_mode_cls_token"]

    @torch.inference_mode()
    def embed(self, text: str) -> np.ndarray:
        """Return a unit vector, (width,)."""
        tokens = self._tokenizer.encode(text.encode("utf-8", "replace").decode()).ids
        x = self._weights.rows("embeddings.word_embeddings.weight", tokens)
        x = self._norm((x + self._positions[: len(tokens)]).to(self._device))[None]
        for block in self._blocks:
            x = block(x)
        return F.normalize(x[0, 0] if self._first_token else x[0].mean(0), dim=0).cpu().numpy()
