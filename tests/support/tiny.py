"""Stand-in networks with random weights: the real file layout and code, at no cost.

They know nothing, but they are continuous: like pictures, and texts with words in common, get
like embeddings, which is enough for the trained channels to learn from.
"""

import io
import json
import string

import numpy as np
from safetensors.numpy import save_file
from sentencepiece import SentencePieceTrainer

WIDTH = 32
PIECES = ["<pad>", "<s>", "?", *string.ascii_lowercase, *string.digits]


def tiny_recipe(folder):
    """Write the networks and a recipe that uses them, and return the recipe's path."""
    images, sentences = folder / "images", folder / "sentences"
    _siglip(images)
    _gemma(sentences)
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

    def scale(self, *names, size=WIDTH, value=1.0):
        for name in names:
            self[f"{name}.weight"] = np.full(size, value, np.float32)

    def norm(self, *names):
        for name in names:
            self[f"{name}.weight"] = np.ones(WIDTH, np.float32)
            self[f"{name}.bias"] = np.zeros(WIDTH, np.float32)

    def save(self, folder, config):
        folder.mkdir(parents=True, exist_ok=True)
        save_file(dict(self), folder / "model.safetensors")
        (folder / "config.json").write_text(json.dumps(config))


def _letters_tokenizer(folder):
    model = {"type": "BPE", "vocab": {p: i for i, p in enumerate(PIECES)}, "merges": []}
    start, text = (
        {"SpecialToken": {"id": "<s>", "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    )
    parts = {
        "version": "1.0",
        "added_tokens": [],
        "model": model | {"unk_token": "?"},
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": [start, text],
            "pair": [text, {"Sequence": {"id": "B", "type_id": 1}}],
            "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}},
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(parts))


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
    _letters_tokenizer(folder)


def _gemma(folder):
    tensors, layer = _Tensors(), "language_model.layers.0"
    tensors.table("language_model.embed_tokens.weight", 64, WIDTH, scale=WIDTH**-0.5)
    tensors.linear(*(f"{layer}.self_attn.{p}_proj" for p in "qkvo"))
    tensors.linear(*(f"{layer}.mlp.{p}_proj" for p in ("gate", "up", "down")))
    tensors.linear(*(f"{layer}.ple_block.per_layer_{p}" for p in ("input_gate", "projection")))
    tensors.linear("language_model.ple.per_layer_model_projection")
    tensors["language_model.embedding_projection.weight"] = np.eye(WIDTH, dtype=np.float32)
    tensors.scale("language_model.norm", "language_model.ple.per_layer_projection_norm")
    tensors.scale(f"{layer}.input_layernorm", f"{layer}.pre_feedforward_layernorm")
    tensors.scale(*(f"{layer}.post_{p}_layernorm" for p in ("attention", "feedforward")), value=0.1)
    tensors.scale(f"{layer}.ple_block.post_per_layer_input_norm", value=0.1)
    tensors.scale(f"{layer}.self_attn.q_norm", f"{layer}.self_attn.k_norm", size=16, value=0.3)
    tensors[f"{layer}.layer_scalar"] = np.ones(1, np.float32)

    # The sound side has no conformer blocks, which leaves a projection of the spectrum.
    front = "audio_tower.subsample_conv_projection"
    for number, channels in enumerate((1, 4)):
        tensors.table(f"{front}.layer{number}.conv.weight", 4, channels, 3, 3)
        tensors.scale(f"{front}.layer{number}.norm", size=4)
    tensors.table(f"{front}.input_proj_linear.weight", WIDTH, 128, scale=0.1)
    tensors.linear("audio_tower.output_proj", "embed_audio.embedding_projection")

    text = {
        **{"hidden_size": WIDTH, "num_hidden_layers": 1, "bos_token_id": 1, "eos_token_id": 2},
        **{"layer_types": ["sliding_attention"], "sliding_window": 512},
        "rope_parameters": {"sliding_attention": {"rope_theta": 1e4}},
    }
    sound = {"audio_config": {"hidden_size": WIDTH}, "boa_token_id": 62, "eoa_token_index": 63}
    tensors.save(folder, {"model_type": "embedding_gemma2", "text_config": text, **sound})
    SentencePieceTrainer.train(
        sentence_iterator=iter([" ".join(PIECES[3:])]),
        model_writer=(model := io.BytesIO()),
        model_type="char",
        normalization_rule_name="nfkc_cf",
        user_defined_symbols=["task:▁classification▁|▁query:▁"],
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(model.getvalue())
