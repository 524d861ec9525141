"""Sentence encoders of the BERT and XLM-RoBERTa families, as sentence-transformers stores them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F

from vidgenre.networks.encoders import MAX_TOKENS, pooling
from vidgenre.networks.hub import Checkpoint
from vidgenre.networks.layers import Block, Layout, Norm
from vidgenre.networks.precision import Precision
from vidgenre.networks.tokenizing import Tokenizer
from vidgenre.networks.weights import Weights


class BertText:
    """Maps texts to unit vectors."""

    def __init__(self, checkpoint: Checkpoint, precision: Precision) -> None:
        config = checkpoint.json("config.json")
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
        self._device = precision.device
        self._tokenizer = Tokenizer(checkpoint)
        first = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
        self._positions = (
            weights["embeddings.position_embeddings.weight"][first:]
            + weights["embeddings.token_type_embeddings.weight"][0]
        )
        self._norm = Norm(weights, "embeddings.LayerNorm", layout.epsilon, self._device)
        self._blocks = [
            Block(weights, name, layout, config["num_attention_heads"], precision.floating)
            for name in weights.layers("encoder.layer")
        ]
        self._first_token = pooling(checkpoint) == "cls"

    def embed(self, texts: Sequence[str], max_tokens: int = MAX_TOKENS) -> np.ndarray:
        room = min(max_tokens, len(self._positions))
        return np.stack([self._forward(self._tokenizer.encode(text, room)) for text in texts])

    @torch.inference_mode()
    def _forward(self, tokens: list[int]) -> np.ndarray:
        x = self._weights.rows("embeddings.word_embeddings.weight", tokens)
        x = self._norm((x + self._positions[: len(tokens)]).to(self._device))[None]
        for block in self._blocks:
            x = block(x)
        return F.normalize(x[0, 0] if self._first_token else x[0].mean(0), dim=0).cpu().numpy()
