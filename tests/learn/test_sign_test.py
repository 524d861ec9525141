from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import bdtr

from vidgenre.learn.sign_test import chance_of_so_few_wins


@given(st.lists(st.integers(-6, 6), max_size=7))
def test_it_equals_trying_every_way_the_groups_could_fall(leads):
    totals = [np.dot(signs, leads) for signs in product((-1, 1), repeat=len(leads))]
    assert chance_of_so_few_wins(leads) == pytest.approx(np.mean(np.array(totals) <= sum(leads)))


def test_many_lone_videos_give_the_binomial():
    leads = [1] * 4900 + [-1] * 5100
    assert chance_of_so_few_wins(leads) == pytest.approx(bdtr(4900, 10_000, 0.5))
