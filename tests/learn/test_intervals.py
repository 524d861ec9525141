import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, hypergeom

from vidgenre.learn.intervals import exact_interval, most_in_population


@pytest.mark.parametrize(("right", "checked"), [(37, 40), (0, 5), (5, 5), (1, 1000)])
def test_the_interval_is_scipys(right, checked):
    assert exact_interval(right, checked) == pytest.approx(
        binomtest(right, checked).proportion_ci()
    )


@given(st.lists(st.integers(0, 300), min_size=3, max_size=3).map(sorted))
def test_the_most_is_the_last_total_that_the_sample_does_not_rule_out(sizes):
    found, drawn, population = sizes
    most = most_in_population(found, drawn, population)
    assert found <= most <= population - (drawn - found)
    if drawn:
        assert hypergeom.cdf(found, population, most, drawn) >= 0.025 - 1e-9
        if most < population:
            assert hypergeom.cdf(found, population, most + 1, drawn) < 0.025 + 1e-9
