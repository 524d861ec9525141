"""Machines unlike this one, as far as they can be acted out here."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from vidgenre import SetupError
from vidgenre.networks import Checkpoint, Runtime, operators, precision, runtime
from vidgenre.networks.precision import Precision, choose_precision

FRAMES = list(np.random.default_rng(0).integers(0, 256, (2, 224, 224, 3), np.uint8))


@pytest.fixture(autouse=True)
def _afresh(monkeypatch):
    monkeypatch.delenv("VIDGENRE_DTYPE", raising=False)
    monkeypatch.setattr(runtime, "_loaded", {})
    remembered = (operators._is_right, precision._best_device, precision._problem)
    for function in remembered:
        function.cache_clear()
    yield
    for function in remembered:
        function.cache_clear()


def embeddings(tiny):
    images, sentences = (Checkpoint(str(tiny.parent / n), "1") for n in ("images", "sentences"))
    pictures = Runtime("cpu").images(images, quickest=True).embed(FRAMES)
    return np.vstack([pictures, Runtime("cpu").sentences(sentences).embed(["a red cherry"])])


def replace_private_operators(monkeypatch, stand_in):
    for name in ("_reorder_linear_weight", "_linear_pointwise"):
        monkeypatch.setattr(torch.ops.mkldnn, name, stand_in, raising=False)
    for name in ("qlinear_prepack", "qlinear_pointwise"):
        monkeypatch.setattr(torch.ops.onednn, name, stand_in, raising=False)
    monkeypatch.setattr(torch, "_weight_int8pack_mm", stand_in)
    operators._is_right.cache_clear()
    runtime._loaded.clear()


@pytest.mark.parametrize("changed", [None, lambda *_: torch.zeros(4, 32)], ids=["gone", "wrong"])
def test_a_pytorch_whose_private_operators_have_changed(tiny, monkeypatch, changed):
    usual = embeddings(tiny)
    replace_private_operators(monkeypatch, changed)
    monkeypatch.delattr(torch.cpu, "_is_avx512_bf16_supported")
    assert choose_precision("cpu").name == "float32"
    assert (embeddings(tiny) * usual).sum(1).min() > 0.99


def test_float32_calls_no_private_operator(tiny, monkeypatch):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    replace_private_operators(monkeypatch, lambda *_: pytest.fail("it was called"))
    assert np.isfinite(embeddings(tiny)).all()


@pytest.mark.skipif(torch.cuda.is_available() or torch.mps.is_available(), reason="needs no GPU")
def test_a_listed_gpu_that_does_not_work(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(precision.log, "handlers", [caplog.handler])
    assert choose_precision("auto").device == "cpu"
    assert "so the processor is used" in caplog.text
    with pytest.raises(SetupError, match="--device cpu"):
        choose_precision("cuda")


def test_the_forecast_of_the_number_format_is_right_here():
    assert Runtime().number_format == Runtime().activate().name


def test_gemma_never_runs_in_float16():
    assert Precision("mps", torch.float16).wide_range.dtype == torch.float32


def test_an_apple_gpu_is_used_from_one_thread(monkeypatch):
    threads = set()

    class Network:
        def __init__(self, *_):
            self.embed(["loading"])

        def embed(self, texts):
            threads.add(threading.current_thread().name)
            return len(texts)

    monkeypatch.setattr(runtime, "implementation", lambda *_: Network)
    monkeypatch.setattr(precision, "choose_precision", lambda _: Precision("mps", torch.float16))
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(
            lambda n: Runtime().sentences(Checkpoint("a", "1")).embed("a" * n), range(8)
        )
        assert list(counts) == list(range(8))
    assert threads == {"vidgenre-mps_0"}
