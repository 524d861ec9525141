import numpy as np
import pytest

from vidgenre.learn.threshold_choice import NEVER, threshold_from_sample


@pytest.mark.parametrize("power", [0.7, 1, 2])
def test_the_precision_holds_whether_the_model_is_too_sure_or_not_sure_enough(power):
    random, reached = np.random.default_rng(0), []
    for _ in range(10):
        checked, unseen = random.uniform(0.3, 1, 100), random.uniform(0.3, 1, 1000)
        right = random.random(100) < checked**power
        accepted = unseen[unseen >= threshold_from_sample(0.85, checked, right, unseen)]
        reached += [(accepted**power).mean()] if len(accepted) else []
    assert len(reached) >= 6 and 0.85 < np.mean(reached) < 0.95


def test_a_small_sample_accepts_nothing():
    assert threshold_from_sample(0.5, np.ones(19), np.ones(19, bool), np.ones(9)) == NEVER
