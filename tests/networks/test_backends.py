"""Models that our own code does not know go to transformers, and come out as it computes them."""

import json
import shutil
import string

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file, save_file
from support.tiny import PIECES

import vidgenre
from vidgenre import SetupError
from vidgenre.networks import Checkpoint, Runtime

SMALL = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
TEXT = {**SMALL, "vocab_size": len(PIECES), "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 2}
FRAMES = list(np.random.default_rng(0).integers(0, 256, (2, 224, 224, 3), np.uint8))


@pytest.fixture(autouse=True)
def _exact(monkeypatch):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    torch.manual_seed(0)
    with torch.no_grad():
        yield


@pytest.fixture
def saved(tmp_path, tiny):
    """Save a model with a tokenizer of letters that, as SigLIP 1's, does not pad with 0."""

    def save(model, files=None):
        model.eval().save_pretrained(tmp_path)
        letters = str(tiny.parent / "images/tokenizer.json")
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=letters, pad_token="?")
        tokenizer.save_pretrained(tmp_path)
        for name, content in (files or {}).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(json.dumps(content))
        return Checkpoint(str(tmp_path), "1")

    return save


def ids(text):
    return torch.tensor([[1, *(3 + string.ascii_lowercase.index(letter) for letter in text)]])


def assert_same(ours, theirs):
    np.testing.assert_allclose(ours, F.normalize(theirs).numpy(), atol=1e-5)


def dual(kind):
    vision = {**SMALL, "image_size": 224, "patch_size": 56}
    config = getattr(transformers, f"{kind}Config")(text_config=TEXT, vision_config=vision)
    processor = {"image_processor_type": f"{kind}ImageProcessor"}
    return getattr(transformers, f"{kind}Model")(config), {"preprocessor_config.json": processor}


@pytest.mark.slow
def test_siglip_1_is_padded_with_its_own_token(saved):
    model, files = dual("Siglip")
    checkpoint = saved(model, files)
    padded = F.pad(ids("red"), (0, 60), value=2)
    assert_same(
        Runtime().captions(checkpoint).embed(["Red"]), model.text_model(padded).pooler_output
    )
    pixels = torch.tensor(np.array(FRAMES)).permute(0, 3, 1, 2) / 127.5 - 1
    assert_same(
        Runtime().images(checkpoint).embed(FRAMES), model.vision_model(pixels).pooler_output
    )


def test_a_recipe_may_name_a_clip(saved, tiny, colours, tmp_path):
    checkpoint = saved(*dual("CLIP"))
    recipe = tmp_path / "clip.toml"
    images = json.dumps(str(tiny.parent / "images"))
    recipe.write_text(tiny.read_text().replace(images, json.dumps(checkpoint.name)))
    (record,) = vidgenre.tag(colours.parent / "0.mp4", recipe=recipe, use="frames-name")
    assert (record.status, record.used) == ("ok", ("frames",))


@pytest.mark.parametrize(
    ("flag", "pool"),
    [("cls_token", lambda x: x[:, 0]), ("mean_tokens", lambda x: x.mean(1))],
)
def test_a_plain_bert_is_run_by_our_own_code(saved, flag, pool):
    model = transformers.BertModel(transformers.BertConfig(**TEXT))
    checkpoint = saved(model, {"1_Pooling/config.json": {f"pooling_mode_{flag}": True}})
    encoder = Runtime().sentences(checkpoint)
    assert type(encoder).__name__ == "BertText"
    assert_same(encoder.embed(["abcdefgh"], 5), pool(model(ids("abcd")).last_hidden_state))


def test_a_prompt_another_pooling_and_a_dense_layer_are_all_applied(saved, tmp_path):
    model, dense = transformers.BertModel(transformers.BertConfig(**TEXT)), torch.nn.Linear(16, 8)
    layer = {"in_features": 16, "out_features": 8, "bias": True}
    files = {
        "1_Pooling/config.json": {"pooling_mode": "max"},
        "modules.json": [{"path": "2_Dense", "type": "sentence_transformers.models.Dense"}],
        "2_Dense/config.json": layer | {"activation_function": "torch.nn.modules.activation.Tanh"},
        "config_sentence_transformers.json": {"prompts": {"Classification": "q "}},
    }
    checkpoint = saved(model, files)
    weights = {f"linear.{name}": value for name, value in dense.state_dict().items()}
    save_file(weights, tmp_path / "2_Dense/model.safetensors")
    theirs = dense(model(ids("qred")).last_hidden_state.amax(1)).tanh()
    assert_same(Runtime().sentences(checkpoint).embed(["red"]), theirs)


def test_missing_weights_are_not_made_up(saved, tmp_path):
    checkpoint = saved(transformers.BertModel(transformers.BertConfig(**TEXT)))
    weights = {k: v.clone() for k, v in load_file(tmp_path / "model.safetensors").items()}
    del weights["embeddings.LayerNorm.weight"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(SetupError, match=r"lack embeddings\.LayerNorm"):
        Runtime().sentences(checkpoint)


def test_a_model_of_the_wrong_kind_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny.parent / "sentences", tmp_path / "model")
    with pytest.raises(SetupError, match="name a Whisper"):
        Runtime().sounds(Checkpoint(str(folder), "1"))
    with pytest.raises(SetupError, match="pictures and text"):
        Runtime().images(Checkpoint(str(folder), "1"))
