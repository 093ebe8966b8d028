import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import betaln

from evenhand.config.settings import Meaningful
from evenhand.small_samples.beta import (
    Beta,
    gap_quantile,
    p_below,
    p_meaningfully_below,
    ratio_quantile,
)
from evenhand.small_samples.fisher import fisher_p


def cells(most):
    return st.integers(0, most).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))


any_size = cells(20) | cells(10**7)
priors = st.sampled_from([(1, 1), (0.5, 0.5), (0.05, 1.95), (1.95, 0.05)])


def posterior(cell, prior=(1, 1)):
    return Beta(np.array([prior[0] + cell[0]]), np.array([prior[1] + cell[1] - cell[0]]))


def by_quadrature(x, y, boundary):
    """P(x < boundary(y)), integrated adaptively over y's quantiles."""
    x, y = stats.beta(x.a[0], x.b[0]), stats.beta(y.a[0], y.b[0])
    return integrate.quad(lambda u: x.cdf(boundary(y.ppf(u))), 0, 1, epsabs=1e-6, limit=200)[0]


@given(any_size, any_size, priors)
def test_the_two_orders_add_to_one(first, second, prior):
    x, y = posterior(first, prior), posterior(second, prior)
    assert p_below(x, y) + p_below(y, x) == pytest.approx(1, abs=1e-6)


@given(any_size, any_size)
def test_one_more_success_never_lowers_a_rate(cell, other):
    fewer, more = posterior((cell[0], cell[1] + 1)), posterior((cell[0] + 1, cell[1] + 1))
    assert p_below(more, posterior(other)) <= p_below(fewer, posterior(other)) + 1e-7
    assert more.quantile(0.05) >= fewer.quantile(0.05)


@given(cells(20) | cells(3000), cells(20) | cells(3000))
def test_agrees_with_the_finite_sum(first, second):
    x, y = posterior(first), posterior(second)
    i = np.arange(y.a[0])
    terms = betaln(x.a + i, x.b + y.b) - np.log(y.b + i) - betaln(1 + i, y.b) - betaln(x.a, x.b)
    assert p_below(x, y) == pytest.approx(np.exp(terms).sum(), abs=1e-7)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ((4, 5), (80, 100)),
        ((0, 3), (0, 9)),
        ((7, 7), (2, 30)),
        ((12, 90), (1500, 10**4)),
        ((430, 500), (89, 100)),
        ((1990, 2000), (2990, 3000)),
    ],
)
def test_intervals_and_meaningful_gaps_agree_with_adaptive_quadrature(first, second):
    x, y = posterior(first), posterior(second)
    gap, ratio = gap_quantile(x, y, 0.05)[0], ratio_quantile(x, y, 0.95)[0]
    assert by_quadrature(x, y, lambda rate: rate + gap) == pytest.approx(0.05, abs=1e-5)
    assert by_quadrature(x, y, lambda rate: rate * ratio) == pytest.approx(0.95, abs=1e-5)
    expected = by_quadrature(x, y, lambda rate: max(rate - 0.03, 0.8 * rate, 1 - (1 - rate) / 0.8))
    assert p_meaningfully_below(x, y, Meaningful()) == pytest.approx(expected, abs=1e-5)


@given(cells(12) | cells(10**5), cells(12) | cells(10**5))
def test_fisher_agrees_with_scipy(first, second):
    expected = stats.fisher_exact([[y, n - y] for y, n in (first, second)]).pvalue
    assert fisher_p(*np.array([[*first, *second]]).T) == pytest.approx(
        expected, rel=1e-6, abs=1e-250
    )


@given(any_size, any_size, st.sampled_from([(3, 0.8), (0, 0.8), (20, 0.8), (3, 1), (3, 0.1)]))
def test_calling_the_other_outcome_yes_changes_no_probability(first, second, rule):
    meaningful = Meaningful(points=rule[0], ratio=rule[1])
    x, y, not_x, not_y = (
        posterior((n - k if flipped else k, n))
        for flipped in (False, True)
        for k, n in (first, second)
    )
    assert p_meaningfully_below(x, y, meaningful) == pytest.approx(
        p_meaningfully_below(not_y, not_x, meaningful), abs=1e-4
    )
