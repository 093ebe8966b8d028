"""Whether a gap is widespread, and which strata stand out from it."""

import numpy as np
from scipy.special import ndtr

from evenhand.config.settings import Meaningful
from evenhand.core.arrays import Array, expit, logit
from evenhand.evidence.naming import q_values
from evenhand.evidence.own import Evidence
from evenhand.evidence.verdicts import HIGHER, LOWER, Observed

FEWEST_STRATA = 3
MOST = 2 / 3
UNLIKELY = 0.01


def is_widespread(evidence: Evidence, way: str, meaningful: Meaningful) -> bool:
    """Most strata show the gap, or two in three point its way and chance would not explain it."""
    margins, step = evidence.margins, -1 if way == LOWER else 1
    strata = (margins.variance > 0).sum()
    if strata < FEWEST_STRATA:
        return False
    if (evidence.observed.shows(meaningful) == way).sum() > strata / 2:
        return True
    sides = np.sign(np.round(evidence.excess, 9))
    # Not a half: with a rare outcome, a small group's count is usually under its expectation.
    chance = margins.tail(step * (np.floor(np.round(step * margins.mean, 9)) + 1), step)
    pointing, sd = (sides == step).sum(), np.sqrt(chance @ (1 - chance))
    surprising = ndtr((chance.sum() + 0.5 - pointing) / sd) <= UNLIKELY
    gaps = step * evidence.observed.raw[margins.variance > 0]
    typical = np.median(gaps) >= gaps.mean() / 2  # or tiny gaps would vote beside a few large ones
    return bool(surprising and typical and pointing >= MOST * (sides != 0).sum())


def standing_out(
    evidence: Evidence, typical: Array, meaningful: Meaningful, false_discovery_rate: float
) -> Array:
    """Where a stratum's own counts put its gap below or above the typical one.

    `typical` holds draws of a log odds ratio. The test is a stratum's term in Breslow and Day's.
    """
    margins, stands_out = evidence.margins, np.full(len(evidence.successes), "", object)
    tested = margins.variance > 0
    n1, n2, total = margins.n1[tested], margins.n2[tested], margins.total[tested]
    # The count at which the table has the typical odds ratio is the root of a quadratic.
    odds = np.exp(typical.mean(dtype=float))
    b = odds * (n1 + total) + n2 - total
    count = 2 * odds * n1 * total / (b + np.sqrt(b * b - 4 * (odds - 1) * odds * n1 * total))
    cells = np.maximum([count, n1 - count, total - count, n2 - total + count], 1e-9)
    variance = 1 / (1 / cells).sum(0)
    distance = np.abs(evidence.successes[tested] - count) - 0.5
    p = np.minimum(2 * ndtr(-distance / np.sqrt(variance + variance**2 * typical.var())), 1)
    expected = expit(logit(evidence.observed.base[tested]) + np.log(odds))
    rate = (evidence.observed.base + evidence.observed.raw)[tested]
    apart = Observed(rate - expected, expected, p).shows(meaningful) != ""
    clear = apart & (q_values(p, len(p)) <= false_discovery_rate)
    way = np.where(evidence.successes[tested] < count, LOWER, HIGHER)
    stands_out[tested] = np.where(clear, way, "")
    return stands_out
