"""The rows of `contrasts.csv`, `strata.csv` and `spread.csv`, for one group."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.arrays import Array
from evenhand.estimates import estimands
from evenhand.estimates.effects import Effects
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import prefixed
from evenhand.fitting.draws import thin

FINE_BINS, SHOWN_BINS = 2000, 100  # to each unit of the probability scale
SPREAD_DRAWS = 1000
NOBODY_HERE = "No verdict: the group or the reference has nobody here, so the gap is extrapolated."


def contrast_rows(effects: Effects, g: int, gaps: dict[str, Gap]) -> list[dict[str, Any]]:
    counts, r, describe = effects.counts, effects.r, effects.summarise.describe
    own, applications = counts.n[:, g], counts.n[:, g].sum()
    raw_total = effects.raw_total(g, own, counts.n[:, r])
    total = effects.average_row(g, "total", gaps["total"], raw_total, 0, "total")
    total |= prefixed("people", describe(applications * gaps["total"].gap))
    if not counts.stratified:
        return [total]
    raw = effects.raw_direct(g, counts.weights)
    unsupported = estimands.unsupported(counts.n, g, r, counts.weights)
    direct = effects.average_row(g, "direct", gaps["direct"], raw, unsupported)
    direct |= prefixed(
        "people", describe(applications * estimands.direct(effects.p, g, r, own).gap)
    )
    indirect = effects.average_row(g, "indirect", gaps["indirect"], raw_total - raw, unsupported)
    return [total, direct, indirect]


def strata_rows(effects: Effects, g: int, mix: Array) -> pd.DataFrame:
    counts, r, p = effects.counts, effects.r, effects.p
    summary = effects.summarise(estimands.in_strata(p, g, r))
    parts = estimands.indirect_parts(p, g, r, counts.weights, mix, effects.reference_mix)
    both = counts.shared(g, r)
    return pd.DataFrame(
        effects.names(g)
        | {"stratum": counts.strata}
        | summary
        | {
            "verdict": np.where(both, summary["verdict"], ""),
            "rate": p[..., g].mean(0, dtype=float),
            "reference_rate": p[..., r].mean(0, dtype=float),
            "trials": counts.n[:, g],
            "reference_trials": counts.n[:, r],
            "weight": counts.weights,
            "mix": counts.n[:, g] / counts.n[:, g].sum(),
            "reference_mix": counts.n[:, r] / counts.n[:, r].sum(),
            "people": counts.n[:, g] * summary["mean"] + 0.0,
            "note": np.where(both, "", NOBODY_HERE),
        }
        | prefixed("indirect_part", effects.summarise.describe(parts))
    )


def spread_rows(effects: Effects, g: int) -> tuple[pd.DataFrame, dict[str, float]]:
    """The spread in bins of one point, and its range for the direct gap's row."""
    p, interval = thin(effects.p, SPREAD_DRAWS), effects.summarise.interval
    shares = estimands.spread(p, g, effects.r, effects.counts.weights, FINE_BINS)
    gaps = np.linspace(-1, 1, len(shares))
    low, high = np.searchsorted(shares.cumsum(), [(1 - interval) / 2, (1 + interval) / 2])
    shown = pd.Series(shares).groupby(np.floor(gaps * SHOWN_BINS + 0.501) / SHOWN_BINS).sum()
    shown = shown[shown > 0]
    table = pd.DataFrame(effects.names(g) | {"gap": shown.index, "share": shown.to_numpy()})
    return table, {"spread_lower": gaps[low], "spread_upper": gaps[high]}
