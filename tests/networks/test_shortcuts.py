"""What the networks leave out for speed, held against the plain arithmetic."""

import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from vidgenre import InputError
from vidgenre.networks import operators
from vidgenre.networks.derived import derived
from vidgenre.networks.eight_bit import EightBitLinear, EightBitWeights
from vidgenre.networks.layers import attend
from vidgenre.networks.merging import merge
from vidgenre.networks.precision import Precision, choose_precision
from vidgenre.networks.transcriber import repeating

needs_avx = pytest.mark.skipif(not Precision("cpu", torch.float32).packed, reason="needs AVX2")


def normal(seed, *shape):
    return torch.randn(*shape, generator=torch.Generator().manual_seed(seed))


def error(ours, exact):
    return float((ours - exact).norm() / exact.norm())


@needs_avx
@pytest.mark.parametrize("kind", [EightBitLinear, EightBitWeights])
@pytest.mark.parametrize("gelu", [False, True])
def test_eight_bits_are_close_to_float32(kind, gelu):
    x, weight, bias = normal(0, 2, 5, 256), normal(1, 97, 256) / 16, normal(2, 97)
    exact = F.linear(x, weight, bias)
    assert error(kind(kind.rounded(weight, bias), gelu)(x), F.gelu(exact) if gelu else exact) < 0.02


@needs_avx
def test_a_huge_input_does_not_crowd_out_the_others():
    x, weight = normal(0, 20, 256), normal(1, 64, 256)
    x[:, 7] *= 1000
    weight[:, 7] /= 1000
    x[3] *= 1000
    ours, exact = EightBitLinear(EightBitLinear.rounded(weight, torch.zeros(64)))(x), x @ weight.T
    assert max(map(error, ours, exact)) < 0.03


@needs_avx
def test_a_tokens_rounding_is_its_own_and_zeros_give_the_bias():
    x, weight, bias = normal(0, 40, 96), normal(1, 48, 96), normal(2, 48)
    x[0] = weight[0] = weight[:, 0] = 0
    layer = EightBitLinear(EightBitLinear.rounded(weight, bias))
    assert torch.allclose(layer(x)[8:16], layer(x[8:16]), atol=1e-4)
    assert torch.equal(layer(x)[0], bias)
    assert torch.equal(layer(x)[:, 0], bias[0].expand(40))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_sized_key_counts_as_its_copies(dtype):
    query, key, value = normal(0, 3, 2, 4, 5, 16).to(dtype)
    sizes = torch.tensor([[1, 4, 2, 1, 1], [3, 1, 1, 1, 3]])
    ours = attend(query, key, value, sizes.float()).float()
    for row, size in enumerate(sizes):
        copies = (part[row, None].repeat_interleave(size, dim=2) for part in (key, value))
        assert error(ours[row], attend(query[row, None], *copies)[0].float()) < 0.02


@given(st.integers(0, 999), st.integers(2, 30), st.floats(0, 0.5), st.booleans())
def test_merging_keeps_every_patch_and_each_picture_apart(seed, tokens, share, ties):
    x, fewer = normal(seed, 3, tokens, 4), int(tokens * share)
    x = x.sign() if ties else x
    sizes = normal(seed + 1, 3, tokens).abs().ceil()
    merged, totals = merge(x, sizes, sizes, fewer)
    assert merged.shape == (3, tokens - fewer, 4)
    assert torch.equal(totals.sum(1), sizes.sum(1))
    assert torch.allclose(totals[:, None] @ merged, sizes[:, None] @ x, atol=1e-4)
    assert torch.allclose(merge(x[1:2], sizes[1:2], sizes[1:2], fewer)[0], merged[1:2])


def test_the_nearest_tokens_merge_unless_they_are_much_attended_to():
    x, ones = torch.tensor([[[0.0], [1.0], [10.0], [12.0]]]), torch.ones(1, 4)
    assert merge(x, ones, ones, 1)[0].flatten().tolist() == [0.5, 10, 12]
    assert merge(x, ones, torch.tensor([[9.0, 9, 1, 1]]), 1)[0].flatten().tolist() == [0, 1, 11]


@needs_avx
def test_the_format_follows_the_processor(monkeypatch):
    monkeypatch.delenv("VIDGENRE_DTYPE", raising=False)
    monkeypatch.setattr(operators, "has_bfloat16", lambda: True)
    assert choose_precision("cpu") == Precision("cpu", torch.bfloat16)
    monkeypatch.setattr(operators, "has_bfloat16", lambda: False)
    assert choose_precision("cpu") == Precision("cpu", torch.float32, eight_bit=True)
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "DEFAULT")
    assert choose_precision("cpu") == Precision("cpu", torch.float32)
    monkeypatch.setenv("VIDGENRE_DTYPE", "int8")
    with pytest.raises(InputError, match="AVX2"):
        choose_precision("cpu")


@pytest.mark.parametrize(
    ("said", "banned"),
    [
        ("", ""),
        ("oh look", ""),
        ("oh look look", "look"),
        ("a b c d e x a b c", ""),
        ("a b c d e x a b c d", "e"),
    ],
)
def test_whisper_may_not_loop(said, banned):
    assert repeating(said.split()) == set(banned.split())


@needs_avx
def test_packing_changes_no_result():
    layer = EightBitLinear(EightBitLinear.rounded(normal(1, 48, 96), normal(2, 48)))
    first, *later = (layer(normal(0, 9, 96)) for _ in range(50))
    assert all(torch.equal(first, one) for one in later)


def test_rounded_weights_are_kept_aligned_and_made_again_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path)
    made = []

    def compute():
        made.append(EightBitWeights.rounded(normal(1, 301, 512), normal(2, 301)))
        return made[-1]

    first, kept = derived("key", compute), derived("key", compute)
    assert len(made) == 1 and kept["levels"].data_ptr() % 64 == 0
    assert all(torch.equal(first[name], kept[name]) for name in first)
    [file] = tmp_path.rglob("*.safetensors")
    file.unlink()
    file.write_bytes(b"cut")
    assert torch.equal(derived("key", compute)["levels"], first["levels"]) and len(made) == 2
