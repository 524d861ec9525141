"""Stand-in networks with random weights: the real file layout and code, at no cost.

They know nothing, but they are continuous: like pictures, and texts with words in common, get
like embeddings, which is enough for the trained channels to learn from.
"""

import json
import string

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WIDTH = 32
PIECES = ["<pad>", "<s>", "?", *string.ascii_lowercase, *string.digits]


def tiny_recipe(folder):
    """Write the networks and a recipe that uses them, and return the recipe's path."""
    images, sentences = folder / "images", folder / "sentences"
    _siglip(images)
    _sentence_encoder(sentences)
    path = folder / "tiny.toml"
    path.write_text(
        'extends = "default"\n[networks]\n'
        f'images = {{ name = {json.dumps(str(images))}, revision = "1" }}\n'
        f'sentences = {{ name = {json.dumps(str(sentences))}, revision = "1" }}\n'
    )
    return path


class _Tensors(dict):
    def __init__(self):
        self.random = np.random.default_rng(0)

    def table(self, name, *shape, scale=1.0):
        self[name] = (self.random.normal(size=shape) * scale).astype(np.float32)

    def linear(self, *names, scale=0.1):
        for name in names:
            self.table(f"{name}.weight", WIDTH, WIDTH, scale=scale)
            self.table(f"{name}.bias", WIDTH, scale=0.01)

    def norm(self, *names):
        for name in names:
            self[f"{name}.weight"] = np.ones(WIDTH, np.float32)
            self[f"{name}.bias"] = np.zeros(WIDTH, np.float32)

    def save(self, folder, config):
        folder.mkdir(parents=True, exist_ok=True)
        save_file(dict(self), folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps(config))
        tokenizer = Tokenizer(models.BPE({p: i for i, p in enumerate(PIECES)}, [], unk_token="?"))
        tokenizer.normalizer = normalizers.Lowercase()
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 1)])
        tokenizer.save(str(folder / "tokenizer.json"))


def _siglip(folder):
    tensors = _Tensors()
    for tower in ("vision_model", "text_model"):
        layer = f"{tower}.encoder.layers.0"
        tensors.linear(*(f"{layer}.self_attn.{p}_proj" for p in ("q", "k", "v", "out")))
        tensors.linear(f"{layer}.mlp.fc1", f"{layer}.mlp.fc2")
        tensors.norm(f"{layer}.layer_norm1", f"{layer}.layer_norm2")
    patches, head = "vision_model.embeddings.patch_embedding", "vision_model.head"
    tensors.table(f"{patches}.weight", WIDTH, 3, 56, 56, scale=0.02)
    tensors.table(f"{patches}.bias", WIDTH)
    tensors.table("vision_model.embeddings.position_embedding.weight", 16, WIDTH, scale=0.1)
    tensors.table(f"{head}.probe", 1, 1, WIDTH)
    tensors.table(f"{head}.attention.in_proj_weight", 3 * WIDTH, WIDTH, scale=0.1)
    tensors.table(f"{head}.attention.in_proj_bias", 3 * WIDTH, scale=0.01)
    tensors.linear(f"{head}.attention.out_proj", f"{head}.mlp.fc1", f"{head}.mlp.fc2")
    tensors.norm(f"{head}.layernorm", "vision_model.post_layernorm", "text_model.final_layer_norm")
    tensors.table("text_model.embeddings.token_embedding.weight", len(PIECES), WIDTH)
    tensors.table("text_model.embeddings.position_embedding.weight", 64, WIDTH, scale=0.1)
    tensors.linear("text_model.head")
    heads = {"num_attention_heads": 2}
    tensors.save(folder, {"vision_config": heads, "text_config": heads})


def _sentence_encoder(folder):
    tensors, layer = _Tensors(), "encoder.layer.0"
    tensors.table("embeddings.word_embeddings.weight", len(PIECES), WIDTH, scale=0.5)
    tensors.table("embeddings.position_embeddings.weight", 128, WIDTH, scale=0.01)
    tensors.table("embeddings.token_type_embeddings.weight", 2, WIDTH)
    tensors.linear(*(f"{layer}.attention.self.{part}" for part in ("query", "key", "value")))
    tensors.linear(*(f"{layer}.{p}.dense" for p in ("attention.output", "intermediate", "output")))
    tensors.norm(*(f"{p}.LayerNorm" for p in ("embeddings", f"{layer}.attention.output")))
    tensors.norm(f"{layer}.output.LayerNorm")
    config = {"model_type": "bert", "layer_norm_eps": 1e-12, "num_attention_heads": 2}
    tensors.save(folder, config)
    (folder / "1_Pooling").mkdir(exist_ok=True)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": false}')
