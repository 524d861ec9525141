import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays

import vidgenre
from vidgenre import ModelError, SetupError
from vidgenre.model import save
from vidgenre.model.saving import FORMAT
from vidgenre.store import saved_folder


@pytest.fixture
def folder(colour_model, tmp_path):
    return shutil.copytree(colour_model, tmp_path / "model")


def test_a_saved_model_scores_as_it_did(colours, tiny, tmp_path):
    done = vidgenre.train(colours, tmp_path, recipe=tiny, precision=0.7)
    assert vidgenre.tag(colours, model=tmp_path) == vidgenre.tag(colours, model=done.model)
    assert vidgenre.load(tmp_path).thresholds == done.model.thresholds


@given(arrays(np.float32, array_shapes(min_dims=0, max_dims=3)))
def test_arrays_in_any_memory_order_come_back(tmp_path, array):
    FORMAT.save(tmp_path, {}, {"turned": array.T})
    np.testing.assert_array_equal(FORMAT.load(tmp_path)[1]["turned"], array.T, strict=True)


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[-9] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("*.safetensors", flip_a_byte),
        ("*.safetensors", Path.unlink),
        ("*.json", lambda path: path.write_text(path.read_text()[:200])),
        ("*.json", lambda path: path.write_text("[]")),
        ("*.json", lambda path: path.write_text(path.read_text().replace('"red"', '"rod"'))),
    ],
)
def test_a_damaged_model_is_refused(folder, pattern, harm):
    harm(next(folder.glob(pattern)))
    with pytest.raises(ModelError, match=r"damaged.*vidgenre train"):
        vidgenre.load(folder)


def test_a_newer_model_is_refused(folder):
    index = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(index | {"format_version": 99}))
    with pytest.raises(ModelError, match=r"version 99.*Upgrade"):
        vidgenre.load(folder)


@pytest.mark.parametrize("writes", [0, 1])
def test_an_interrupted_save_leaves_the_earlier_model(folder, colours, tiny, monkeypatch, writes):
    before = vidgenre.tag(colours, model=folder)
    other = vidgenre.train(colours, recipe=tiny, use="metadata").model
    allowed = iter([saved_folder.write_whole] * writes)

    def interrupted(*arguments):
        if not (write := next(allowed, None)):
            raise KeyboardInterrupt
        write(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(saved_folder, "write_whole", interrupted)
        save(other, folder)
    assert vidgenre.tag(colours, model=folder) == before
    save(other, folder)
    assert len(list(folder.iterdir())) == 2


def test_another_programs_file_is_not_overwritten(colours, tiny, tmp_path):
    (tmp_path / "model.json").write_text('{"layers": []}')
    with pytest.raises(SetupError, match="another program"):
        vidgenre.train(colours, tmp_path, recipe=tiny)


def test_a_model_of_version_1_is_saved_again_with_nothing_lost(tmp_path):
    old = vidgenre.load(Path(__file__).with_name("stored") / "v1-full")
    save(old, tmp_path)
    new = vidgenre.load(tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["format_version"] == 3
    assert (new.genres, new.thresholds) == (old.genres, old.thresholds)
    assert new.calibration.keys() == {"table", "curve"}
    for part in ("channels", "fusion", "calibration"):
        np.testing.assert_equal(getattr(new, part), getattr(old, part))
    np.testing.assert_equal(vars(new.background), vars(old.background))

    # It held a video back if the best background subject led the best genre.
    logits = np.random.default_rng(0).normal(size=(5, len(old.genres) + 24))
    leads = logits[:, -24:].max(1) - logits[:, :-24].max(1)
    having = {"frames": np.ones(5, bool)}
    np.testing.assert_allclose(new.background.leads(logits, having), leads, atol=1e-4)
