"""The rows of `changes.csv`: each effect in one cycle, minus the same in the one before."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.arrays import Array
from evenhand.counts import Counts
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import Summariser
from evenhand.fitting.draws import thin

WITHHELD = "No verdict: this gap has none in one of the two cycles."
NOTHING_SHARED = "Not estimated: the two cycles have no stratum in common."


@dataclass(frozen=True)
class Estimated:
    counts: Counts
    p: Array
    gaps: dict[tuple[str, str], Gap]  # by group and estimand
    withheld: set[tuple[str, str]]  # those that have no verdict


def shared_strata(first: Counts, second: Counts) -> tuple[Array, Array]:
    """The positions, in each cycle, of the strata that both have."""
    _, in_first, in_second = np.intersect1d(first.strata, second.strata, return_indices=True)
    return in_first, in_second


def _direct_gaps(cycles: list[Estimated], group: str, reference: str) -> tuple[list[Gap], float]:
    """Both cycles' direct gaps under one set of weights, so that a new mix is not a change."""
    positions = shared_strata(cycles[0].counts, cycles[1].counts)
    common = sum(c.counts.n[own].sum(1) for c, own in zip(cycles, positions, strict=True))
    gaps, unsupported = [], 0.0
    for cycle, own in zip(cycles, positions, strict=True):
        weights = np.zeros(len(cycle.counts.strata))
        weights[own] = common
        g, r = map(cycle.counts.groups.index, (group, reference))
        gaps.append(estimands.direct(cycle.p, g, r, weights))
        unsupported = max(unsupported, estimands.unsupported(cycle.counts.n, g, r, weights))
    return gaps, unsupported


def change_rows(
    now: Estimated, before: Estimated, reference: str, summarise: Summariser
) -> list[dict[str, Any]]:
    rows = []
    for group, estimand in [name for name in now.gaps if name in before.gaps]:
        row: dict[str, Any] = {"estimand": estimand, "group": group, "reference": reference}
        gaps = [now.gaps[group, estimand], before.gaps[group, estimand]]
        if estimand == "direct":
            if not set(now.counts.strata) & set(before.counts.strata):
                rows.append(row | {"note": NOTHING_SHARED})
                continue
            gaps, row["unsupported"] = _direct_gaps([now, before], group, reference)
        draws = min(len(gap.gap) for gap in gaps)  # a retry may have kept more
        change = thin(gaps[0].gap, draws) - thin(gaps[1].gap, draws)
        row |= summarise(Gap(change, thin(gaps[0].base, draws)))
        if (group, estimand) in now.withheld | before.withheld or row.get("unsupported") == 1:
            row |= {"verdict": "", "note": WITHHELD}
        rows.append(row)
    return rows
