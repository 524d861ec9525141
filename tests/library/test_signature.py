import numpy as np

from vidgenre.library.signature import signature


def test_rounding_is_no_change_to_a_model_but_a_weight_or_a_name_is():
    weights = np.random.default_rng(0).normal(size=(24, 768)).astype(np.float32)
    first = signature({"name": "news", "weights": weights, "accept": 0.8})

    def is_same(**changes):
        return first.is_close(
            signature({"name": "news", "weights": weights, "accept": 0.8} | changes)
        )

    assert is_same(weights=np.nextafter(weights, 0))
    assert not is_same(weights=weights[::-1])
    assert not is_same(name="sport")
    assert not is_same(accept=0.81)
