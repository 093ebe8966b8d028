"""The exact test of a group against the reference, on one stratum's counts at a time."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.evidence.margins import Margins
from evenhand.evidence.verdicts import Observed

NEARLY_NORMAL = 200  # the variance of a sum of counts


@dataclass(frozen=True)
class Evidence:
    """Each array has a value for each stratum. `observed` is NaN where either group has nobody."""

    observed: Observed
    successes: Array  # the group's, as tested
    margins: Margins

    @property
    def excess(self) -> Array:
        """The group's successes beyond those that it would expect, were the groups alike."""
        return self.successes - self.margins.mean

    @property
    def least_p(self) -> Array:
        """The smallest p that any table with these margins could give."""
        margins = self.margins
        return np.minimum(margins.pmf(margins.fewest), margins.pmf(margins.most))


def weigh(y: Array, n: Array, heads: Array | None = None) -> Evidence:
    """From stratum × (group, reference) counts. One person's several rows count as one."""
    with np.errstate(invalid="ignore"):
        rate, base = (y / n).T
    if heads is not None:
        y, n = np.rint(y * (heads / np.maximum(n, 1))), heads
    margins, raw = Margins(n[:, 0], n[:, 1], y.sum(1)), rate - base
    p = np.where(np.isnan(raw), np.nan, margins.mid_p(y[:, 0]))
    return Evidence(Observed(raw, base, p), y[:, 0], margins)


def own_evidence(counts: Counts, g: int, r: int) -> Evidence:
    """A handful of people, who recur from stratum to stratum, are no evidence against any."""
    heads = 0 * counts.n if counts.too_few_people(g, r) else counts.heads
    return weigh(*(cells[:, [g, r]] for cells in (counts.y, counts.n, heads)))


def overall_gap(counts: Counts, g: int, r: int) -> Observed:
    """With strata ignored."""
    return Observed(*(value.item() for value in own_evidence(counts.overall(), g, r).observed))


def combined_p(evidence: Evidence, repeats: float = 1) -> float:
    """The same test over all the strata at once, given each one's margins (Cochran's and Mantel's).

    It is exact where outcomes are few. People who recur across strata widen it.
    """
    margins, variance = evidence.margins, evidence.margins.variance.sum()
    if not variance:
        return np.nan
    if variance > NEARLY_NORMAL or repeats > 1:
        return float(2 * ndtr(-abs(evidence.excess.sum()) / np.sqrt(variance * repeats)))
    reach = 10 + 10 * np.sqrt(margins.variance)
    first = np.maximum(margins.fewest, np.floor(margins.mean - reach))
    last = np.minimum(margins.most, np.ceil(margins.mean + reach))
    chances, start = np.ones(1), first.sum()
    for d in np.flatnonzero(last > first):
        own = Margins(margins.n1[d], margins.n2[d], margins.total[d])
        chances = np.convolve(chances, own.pmf(np.arange(first[d], last[d] + 1)))
        kept = np.flatnonzero(chances > 1e-30)
        chances, start = chances[kept[0] : kept[-1] + 1], start + kept[0]
    side = np.sign(start + np.arange(len(chances)) - evidence.successes.sum())
    return float(min(1, chances @ (1 - side), chances @ (1 + side)))
