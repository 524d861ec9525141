"""Where the embeddings of phrases come from: the package, a cache, or the network."""

import numpy as np
import pytest

import vidgenre
from vidgenre.inputs import builtin_lists
from vidgenre.model.channels.phrases import embed_phrases
from vidgenre.model.recipes import read_recipe
from vidgenre.model.spec import EFFORTS
from vidgenre.networks import Runtime
from vidgenre.store.feature_cache import Cache


@pytest.fixture
def read_only_home(tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # Permissions would not stop root.
    monkeypatch.setattr(Cache, "of_phrases", lambda: Cache(tmp_path / "file/phrases"))


def forbid_networks(monkeypatch, message):
    for name in ("captions", "sentences"):
        monkeypatch.setattr(Runtime, name, lambda *_: pytest.fail(message))


@pytest.mark.parametrize("effort", EFFORTS)
def test_the_built_in_lists_need_no_network(effort, read_only_home, tmp_path, monkeypatch):
    forbid_networks(monkeypatch, "a phrase is not shipped; run scripts/embed_phrases.py")
    for genres in builtin_lists():
        assert vidgenre.get_model(effort=effort, genres=genres, cache=tmp_path).genres


def test_a_read_only_home_embeds_once_and_shows_progress(
    tiny, read_only_home, tmp_path, monkeypatch
):
    steps, networks = [], read_recipe(tiny).setup.networks
    runtime = Runtime(progress=lambda *step: steps.append(step[1:]), cache=tmp_path)
    phrases = [f"genre {number % 70}" for number in range(80)]
    first = embed_phrases(phrases, "frames", networks, runtime)
    assert steps == [(32, 70), (64, 70), (70, 70)]
    alone = runtime.captions(networks.images).embed(phrases[40:41])
    assert first[40] @ alone[0] > 0.9999

    forbid_networks(monkeypatch, "the phrases were embedded again")
    np.testing.assert_array_equal(embed_phrases(phrases, "frames", networks, runtime), first)
