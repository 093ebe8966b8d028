"""The exact test of a group against the reference, on one stratum's counts at a time."""

from dataclasses import dataclass

import numpy as np

from evenhand.arrays import Array
from evenhand.counts import Counts
from evenhand.evidence.margins import Margins
from evenhand.verdicts import Observed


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
