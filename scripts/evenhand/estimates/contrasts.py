"""The rows of `contrasts.csv`, `decomposition.csv` and `spread.csv`, for one group."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.estimates import estimands
from evenhand.estimates.effects import Effects
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import prefixed
from evenhand.evidence.own import own_evidence
from evenhand.fitting.draws import thin
from evenhand.verdicts import Observed

FINE_BINS, SHOWN_BINS = 2000, 100  # to each unit of the probability scale
SPREAD_DRAWS = 1000


def _in_people(effects: Effects, g: int, draws: Gap) -> dict[str, Any]:
    return prefixed("people", effects.summarise.describe(effects.counts.n[:, g].sum() * draws.gap))


def _observed_total(effects: Effects, g: int) -> Observed:
    observed = own_evidence(effects.counts.overall(), g, effects.r).observed
    return Observed(*(value.item() for value in observed))


def total_row(effects: Effects, g: int, total: Gap) -> dict[str, Any]:
    row = effects.average_row(g, "total", total, _observed_total(effects, g), 0)
    return row | _in_people(effects, g, total)


def direct_rows(effects: Effects, g: int, gaps: dict[str, Gap]) -> tuple[dict[str, Any], ...]:
    """The split that weights strata by everyone's applications: direct, then indirect."""
    counts, r = effects.counts, effects.r
    raw = effects.raw_direct(g, counts.weights)
    unsupported = estimands.unsupported(counts.n, g, r, counts.weights)
    direct = effects.average_row(g, "direct", gaps["direct"], Observed(raw), unsupported)
    direct |= _in_people(effects, g, estimands.direct(effects.p, g, r, counts.n[:, g]))
    rest = Observed(_observed_total(effects, g).raw - raw)
    return direct, effects.average_row(g, "indirect", gaps["indirect"], rest, unsupported)


def decomposition_rows(effects: Effects, g: int, gaps: dict[str, Gap]) -> dict[str, dict[str, Any]]:
    """The split that follows the group's own people, by part."""
    own = effects.counts.n[:, g]
    within = effects.raw_direct(g, own)
    raw = {"choice": _observed_total(effects, g).raw - within, "within": within}
    unsupported, rows = estimands.unsupported(effects.counts.n, g, effects.r, own), {}
    for part in estimands.PARTS:
        row = effects.average_row(g, part, gaps[part], Observed(raw[part]), unsupported)
        rows[part] = {"part": row.pop("estimand")} | row | _in_people(effects, g, gaps[part])
    return rows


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
