"""The tokenizer that loads only what a text needs gives the ids of the whole one."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vidgenre.networks import Checkpoint, indexed_tokenizer
from vidgenre.networks.indexed_tokenizer import IndexedTokenizer
from vidgenre.networks.tokenizing import Tokenizer

MERGES = [["b", "é"], ["a", "b"], ["▁", "a"], ["ab", "é"], ["a", "bé"], ["▁", "ab"], ["▁", "▁"]]


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    tokens = ["<unk>", "<eos>", *(f"<0x{byte:02X}>" for byte in range(256)), *"abé▁"]
    tokens += dict.fromkeys(map("".join, MERGES))
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    model = {"type": "BPE", "unk_token": "<unk>", "byte_fallback": True, "merges": MERGES}
    parts = {
        "version": "1.0",
        "added_tokens": [{"id": 1, "content": "<eos>", "special": True, **flags}],
        "normalizer": {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
        "pre_tokenizer": None,
        "model": model | {"vocab": {token: id for id, token in enumerate(tokens)}},
    }
    folder = tmp_path_factory.mktemp("tokenizer")
    (folder / "tokenizer.json").write_text(json.dumps(parts))
    return Checkpoint(str(folder), "local")


@pytest.fixture
def index(tmp_path, monkeypatch):
    monkeypatch.setattr(indexed_tokenizer, "derived_path", lambda *_: tmp_path / "kept" / "index")
    return tmp_path / "kept" / "index"


def test_ids_are_the_same_without_loading_the_whole(checkpoint, index):
    whole, indexed = Tokenizer(checkpoint), IndexedTokenizer(checkpoint)

    @settings(derandomize=True, max_examples=40, deadline=None)
    @given(st.lists(st.sampled_from([*"aabbé  ▁x\0\ud800😀", "<eos>", "<0x41>"])).map("".join))
    @example(" abé ab")
    def check(text):
        assert indexed.encode(text, 20) == whole.encode(text, 20)

    check()
    assert indexed._whole is None


def test_a_damaged_lost_or_unwritable_index_changes_no_ids(checkpoint, index):
    wanted = Tokenizer(checkpoint).encode(" abé ab", 20)
    index.parent.mkdir()
    index.write_bytes(b"damaged")
    rebuilt = IndexedTokenizer(checkpoint)
    assert index.read_bytes().startswith(b"SQLite")
    index.unlink()
    assert rebuilt.encode(" abé ab", 20) == wanted
    index.parent.rmdir()
    index.parent.touch()
    assert IndexedTokenizer(checkpoint).encode(" abé ab", 20) == wanted
