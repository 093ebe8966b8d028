"""Successes that fitted rates predict, beside what happened: model checks and the forecast."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.estimates.changes import shared_strata
from evenhand.estimates.summary import Summariser, prefixed
from evenhand.fitting.draws import thin

DRAWS = 1000
SURPRISING = 0.01  # a two-sided tail probability


def _against(predicted: Array, observed: Array | None, summarise: Summariser) -> dict[str, Any]:
    row = prefixed("expected", summarise.describe(predicted))
    if observed is None:
        return row
    tail = np.minimum((predicted <= observed).mean(0), (predicted >= observed).mean(0))
    p_tail = np.minimum(2 * tail, 1)
    return row | {"successes": observed, "p_tail": p_tail, "surprising": p_tail < SURPRISING}


def predict(
    fitted: Counts, p: Array, counts: Counts, summarise: Summariser, seed: int
) -> pd.DataFrame:
    """Apply the rates fitted to one cycle to the applications of the same or another.

    There is a row for each cell, and one with an empty stratum for each group's sum. Strata
    that the fit never saw are left out of the sum, and counted in `unsupported`.
    """
    rng, p, parts = np.random.default_rng(seed), thin(p, DRAWS), []
    here, there = shared_strata(counts, fitted)
    order = np.argsort(here)
    for g, group in enumerate(counts.groups):
        applied = order[counts.n[here[order], g] > 0]
        if group not in fitted.groups or not len(applied):
            continue
        strata, f = here[applied], fitted.groups.index(group)
        trials = counts.n[strata, g]
        predicted = rng.binomial(trials, p[:, there[applied], f])
        observed = None if counts.successes is None else counts.y[strata, g]
        seen = fitted.n[there[applied], f] > 0
        overall = _against(
            predicted.sum(1, keepdims=True),
            None if observed is None else observed.sum(keepdims=True),
            summarise,
        )
        unsupported = 1 - trials[seen].sum() / counts.n[:, g].sum()
        row = {"stratum": "", "group": group, "trials": trials.sum(), "unsupported": unsupported}
        parts.append(pd.DataFrame(row | overall))
        if counts.stratified:
            names = {"stratum": np.array(counts.strata)[strata], "group": group, "trials": trials}
            cells = _against(predicted, observed, summarise)
            parts.append(pd.DataFrame(names | {"unsupported": 1.0 - seen} | cells))
    return pd.concat(parts) if parts else pd.DataFrame()
