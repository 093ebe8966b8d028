"""The averages as the observed rates give them, over the cells that have people."""

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts


def _rate(counts: Counts, g: int, weights: Array) -> float:
    used = (counts.n[:, g] > 0) & (weights > 0)
    if not used.any():
        return np.nan
    return float(np.average(counts.y[used, g] / counts.n[used, g], weights=weights[used]))


def total(counts: Counts, g: int, r: int, mix: Array, reference_mix: Array) -> float:
    return _rate(counts, g, mix) - _rate(counts, r, reference_mix)


def direct(counts: Counts, g: int, r: int, weights: Array) -> float:
    shared = np.where(counts.shared(g, r), weights, 0)
    return total(counts, g, r, shared, shared)
