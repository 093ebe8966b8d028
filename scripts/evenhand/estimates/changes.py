"""The rows of `changes.csv`: each effect in one cycle, minus the same in the one before."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap
from evenhand.estimates.headline import ESTIMANDS
from evenhand.estimates.summary import Summariser
from evenhand.evidence.verdicts import (
    HIGHER,
    LOWER,
    NARROWING,
    NEGLIGIBLE,
    REVERSED,
    STEADY,
    UNDETERMINED,
    WIDENING,
    way_of,
)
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


def _common_gaps(
    cycles: list[Estimated], group: str, reference: str, weigh: Callable[[Array, int], Array]
) -> tuple[list[Gap], float]:
    """Both cycles' gaps within strata under one set of weights, so that a new mix is no change."""
    positions = shared_strata(cycles[0].counts, cycles[1].counts)

    def applications(counts: Counts) -> Array:
        return weigh(counts.n, counts.groups.index(group))

    common = sum(applications(c.counts)[own] for c, own in zip(cycles, positions, strict=True))
    if not np.any(common):
        return [], 1.0
    gaps, unsupported = [], 0.0
    for cycle, own in zip(cycles, positions, strict=True):
        weights = np.zeros(len(cycle.counts.strata))
        weights[own] = common
        g, r = map(cycle.counts.groups.index, (group, reference))
        gaps.append(estimands.direct(cycle.p, g, r, weights))
        unsupported = max(unsupported, estimands.unsupported(cycle.counts.n, g, r, weights))
    return gaps, unsupported


def direction(before: Array, after: Array, change: dict[str, Any], summarise: Summariser) -> str:
    """What a change did to the size of a gap, whichever group the gap is against."""
    if not change["sign"]:
        return STEADY if change["verdict"] == NEGLIGIBLE else UNDETERMINED
    if {way_of(summarise.sign(gap)) for gap in (before, after)} == {LOWER, HIGHER}:
        return REVERSED
    growth = way_of(summarise.sign(np.abs(after) - np.abs(before)))
    return {LOWER: NARROWING, HIGHER: WIDENING}.get(growth, UNDETERMINED)


def change_rows(
    now: Estimated, before: Estimated, reference: str, summarise: Summariser
) -> list[dict[str, Any]]:
    rows = []
    for group, estimand in [name for name in now.gaps if name in before.gaps]:
        row: dict[str, Any] = {"estimand": estimand, "group": group, "reference": reference}
        gaps = [now.gaps[group, estimand], before.gaps[group, estimand]]
        if (weigh := ESTIMANDS[estimand].weights) and not ESTIMANDS[estimand].left_over:
            gaps, unsupported = _common_gaps([now, before], group, reference, weigh)
            if not gaps:
                rows.append(row | {"note": NOTHING_SHARED})
                continue
            row["unsupported"] = unsupported
        draws = min(len(gap.gap) for gap in gaps)  # a retry may have kept more
        later, earlier = (thin(gap.gap, draws) for gap in gaps)
        repeats = max(
            c.repeats(*map(c.groups.index, (group, reference))) for c in (now.counts, before.counts)
        )
        row |= summarise(Gap(later - earlier, thin(gaps[0].base, draws)), repeats)
        row |= {"before": earlier.mean(), "after": later.mean()}
        if (group, estimand) in now.withheld | before.withheld or row.get("unsupported") == 1:
            rows.append(row | {"verdict": "", "note": WITHHELD})
            continue
        row["sign"] = summarise.sign(later - earlier, repeats)
        rows.append(row | {"direction": direction(earlier, later, row, summarise)})
    return rows
