"""Fisher's exact test for many 2 × 2 tables at once."""

import numpy as np

from evenhand.core.arrays import Array
from evenhand.evidence.margins import Margins


def fisher_p(y1: Array, n1: Array, y2: Array, n2: Array) -> Array:
    """Two-sided: the probability of all tables with these margins that are no more likely."""
    margins = Margins(n1, n2, y1 + y2)
    mode = np.floor((n1 + 1) * (margins.total + 1) / (n1 + n2 + 2))
    limit = margins.log_pmf(y1) + 1e-7
    p = np.zeros(len(y1))
    for step, edge in ((-1, margins.fewest), (1, margins.most)):
        # Bisect for this tail's first table that is no more likely than the one observed.
        likelier, start = mode.copy(), edge + step
        while (wide := np.abs(start - likelier) > 1).any():
            middle = np.where(wide, np.floor((start + likelier) / 2), likelier)
            in_tail = wide & (margins.log_pmf(middle) <= limit)
            start, likelier = np.where(in_tail, middle, start), np.where(in_tail, likelier, middle)
        p += margins.tail(start, step)
    return np.where(margins.log_pmf(mode) <= limit, 1, np.minimum(p, 1))
