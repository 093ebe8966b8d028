"""Fisher's exact test for many 2 × 2 tables at once; SciPy's takes one at a time."""

import numpy as np
from scipy.special import betaln

from evenhand.arrays import Array

BLOCK = np.arange(16)[:, None]


def fisher_p(y1: Array, n1: Array, y2: Array, n2: Array) -> Array:
    """Two-sided: the probability of all tables with these margins that are no more likely."""
    y1, n1, y2, n2 = (np.asarray(value, float) for value in (y1, n1, y2, n2))
    total = y1 + y2
    fewest, most = np.maximum(0, total - n2), np.minimum(n1, total)
    mode = np.floor((n1 + 1) * (total + 1) / (n1 + n2 + 2))

    def log_choose(n: Array, k: Array) -> Array:
        return -np.log1p(n) - betaln(n - k + 1, k + 1)

    def log_pmf(k: Array) -> Array:
        return log_choose(n1, k) + log_choose(n2, total - k) - log_choose(n1 + n2, total)

    limit = log_pmf(y1) + 1e-7
    p = np.zeros(len(y1))
    for step, edge in ((-1, fewest), (1, most)):
        # Bisect for this tail's first table that is no more likely than the one observed.
        likelier, start = mode.copy(), edge + step
        while (wide := np.abs(start - likelier) > 1).any():
            middle = np.where(wide, np.floor((start + likelier) / 2), likelier)
            in_tail = wide & (log_pmf(middle) <= limit)
            start, likelier = np.where(in_tail, middle, start), np.where(in_tail, likelier, middle)
        rows = np.flatnonzero(start != edge + step)
        k, term = start[rows], np.exp(log_pmf(np.clip(start, fewest, most)))[rows]
        while len(rows):
            at = k + step * BLOCK
            a, b, c = n1[rows] - at, total[rows] - at, n2[rows] - total[rows] + at
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = a * b / ((at + 1) * (c + 1)) if step > 0 else at * c / ((a + 1) * (b + 1))
            terms = term * np.cumprod(np.where(step * (edge[rows] - at) > 0, ratio, 0), axis=0)
            p[rows] += term + terms[:-1].sum(0)
            more = terms[-1] > 1e-12 * p[rows]
            rows, k, term = rows[more], k[more] + step * len(BLOCK), terms[-1][more]
    return np.where(log_pmf(mode) <= limit, 1, np.minimum(p, 1))
