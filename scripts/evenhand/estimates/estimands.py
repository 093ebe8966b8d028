"""Every estimand, for every model, from one array `p` of rates: draw × stratum × group.

Each is computed draw by draw on the probability scale. Summaries come last, elsewhere.
"""

from typing import NamedTuple

import numpy as np

from evenhand.core.arrays import Array, average


class Gap(NamedTuple):
    """Draws of a difference in rates, and of the reference's rate that it starts from."""

    gap: Array
    base: Array


def in_strata(p: Array, g: int, r: int) -> Gap:
    return Gap(p[..., g] - p[..., r], p[..., r])


def direct(p: Array, g: int, r: int, weights: Array) -> Gap:
    """The gap within strata, averaged. Under the group's own mix it is `within`."""
    return total(p, g, r, weights, weights)


def total(p: Array, g: int, r: int, mix: Array, reference_mix: Array) -> Gap:
    """The gap when each group applies in its own pattern."""
    base = average(p[..., r], reference_mix)
    return Gap(average(p[..., g], mix) - base, base)


def indirect(p: Array, g: int, r: int, weights: Array, mix: Array, reference_mix: Array) -> Gap:
    overall = total(p, g, r, mix, reference_mix)
    return Gap(overall.gap - direct(p, g, r, weights).gap, overall.base)


def choice(p: Array, r: int, mix: Array, reference_mix: Array) -> Gap:
    """The gap that would remain if the group had the reference's rates."""
    return total(p, r, r, mix, reference_mix)


def indirect_parts(
    p: Array, g: int, r: int, weights: Array, mix: Array, reference_mix: Array
) -> Array:
    """Each stratum's part in the indirect effect; the parts add up to it.

    Rates are measured from the group's average, so that a part is negative where the group
    crowds into a stratum that is harder than average, or stays away from an easier one.
    """

    def sorting(rates: Array, own_mix: Array) -> Array:
        part = rates - average(rates, weights).astype(p.dtype)[..., None]
        part *= own_mix - weights.astype(p.dtype)
        return part

    parts = sorting(p[..., g], mix)
    parts -= sorting(p[..., r], reference_mix)
    return parts


def draw_mix(trials: Array, draws: int, seed: int) -> Array:
    """Where a group applies: draws from Dirichlet(its applications)."""
    # NumPy keeps RandomState's stream the same in every version, so a reviewer gets these draws.
    mix = (
        np.random.RandomState(seed).standard_gamma(trials, (draws, len(trials))).astype(np.float32)
    )
    mix /= mix.sum(1, keepdims=True)
    return mix


def spread(p: Array, g: int, r: int, weights: Array, bins_per_unit: int) -> Array:
    """The gap that one application meets: its distribution over bins centred from -1 to 1."""
    bins = np.rint((in_strata(p, g, r).gap + 1) * bins_per_unit).astype(int)
    shares = np.broadcast_to(weights / weights.sum() / len(p), bins.shape)
    return np.bincount(bins.ravel(), shares.ravel(), minlength=2 * bins_per_unit + 1)


def unsupported(trials: Array, g: int, r: int, weights: Array) -> float:
    """The share of the weight on strata where the group or the reference has nobody."""
    return float(weights[(trials[:, [g, r]] == 0).any(1)].sum() / weights.sum())


def stage_parts(rates: Array, reference_rates: Array) -> Array:
    """Each stage's Shapley part of the gap between two products of rates, stage × draw.

    A part is the stage's own gap, times the other stages' product averaged along the straight path
    from the reference's rates to the group's. That is a polynomial, so the quadrature is exact.
    """
    points, weights = np.polynomial.legendre.leggauss(len(rates))
    gaps = rates - reference_rates
    path = reference_rates + np.multiply.outer((points + 1) / 2, gaps)
    others = np.stack([np.delete(path, k, 1).prod(1) for k in range(len(rates))], 1)
    return gaps * np.einsum("t,tk...->k...", weights / 2, others)
