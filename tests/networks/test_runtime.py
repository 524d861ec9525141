import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from huggingface_hub import constants
from huggingface_hub.utils import build_hf_headers

from vidgenre import InputError, SetupError
from vidgenre.model.recipes import read_recipe
from vidgenre.networks import Checkpoint, Runtime, usable_cores
from vidgenre.networks.batching import Batcher


def test_the_hubs_client_tells_nothing_about_this_machine(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    assert "torch" in build_hf_headers()["user-agent"]
    read_recipe("default").setup.networks.images.file("config.json")
    assert "torch" not in build_hf_headers()["user-agent"]


def test_cut_weights_are_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny.parent / "images", tmp_path / "images")
    os.truncate(folder / "model.safetensors", 9000)
    with pytest.raises(SetupError, match=r"damaged.*model\.safetensors"):
        Runtime().images(Checkpoint(str(folder), "1"))


def test_devices_are_checked():
    with pytest.raises(InputError, match="cuda"):
        Runtime("gpu")
    with pytest.raises(SetupError, match="--device cpu"):
        Runtime("cuda:99").activate()


def test_each_thread_keeps_its_own_share_of_the_cores():
    both = threading.Barrier(2)

    def threads_once_active(count):
        Runtime("cpu", count).activate()
        both.wait()
        return torch.get_num_threads()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(threads_once_active, [1, 2])) == [1, 2]


def test_a_containers_quota_limits_the_cores(tmp_path):
    (tmp_path / "cpu.max").write_text("50000 100000\n")
    assert usable_cores(tmp_path / "cpu.max") == 1
    (tmp_path / "cpu.max").write_text("max 100000\n")
    assert usable_cores(tmp_path / "cpu.max") == usable_cores(tmp_path / "absent")


def test_waiting_calls_share_a_batch_and_get_their_own_rows():
    sizes, busy, release = [], threading.Event(), threading.Event()

    def double(rows):
        sizes.append(len(rows))
        busy.set()
        release.wait()
        return np.array(rows) * 2

    batcher = Batcher(double, most=2)
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(batcher, np.full(1, 1))]
        busy.wait()
        answers += [pool.submit(batcher, np.full(n, n)) for n in (2, 3, 4)]
        while len(batcher._waiting) < 3:
            release.wait(0.01)
        release.set()
    assert [answer.result().tolist() for answer in answers] == [[2 * n] * n for n in (1, 2, 3, 4)]
    assert (sizes[0], len(sizes), sum(sizes)) == (1, 3, 10)
