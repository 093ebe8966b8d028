"""The checks that a fit must pass before anything is estimated from it."""

from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from evenhand.arrays import Array

MAX_RHAT = 1.01
MAX_CELL_RHAT, CELL_ALLOWANCE = 1.05, 0.01  # among thousands of cells, a few exceed 1.01 by chance
MIN_ESS = 400
MIN_BFMI = 0.3
SHARED, AVERAGE, CELL = "shared", "average", "cell"
MIXING = ["rhat", "ess_bulk", "ess_tail"]
RANK_BINS = 20


def mixing(kind: str, names: list[str], draws: Array) -> pd.DataFrame:
    """R-hat and ESS of draws shaped chain × draw × quantity. Constant or broken draws give NaN."""
    draws = np.moveaxis(draws, -1, 0)
    sound = np.isfinite(draws).all((1, 2)) & (draws != draws[:, :1, :1]).any((1, 2))
    figures = np.full((3, len(draws)), np.nan)
    for start in range(0, len(draws), 256):
        rows = start + np.flatnonzero(sound[start : start + 256])
        if len(rows):
            block = np.ascontiguousarray(draws[rows], float)
            with np.errstate(all="ignore"):
                figures[0, rows] = array_stats.rhat(block)
                figures[1, rows] = array_stats.ess(block, method="bulk")
                figures[2, rows] = array_stats.ess(block, method="tail", prob=(0.05, 0.95))
    return pd.DataFrame(
        {"parameter": names, "kind": kind, **dict(zip(MIXING, figures, strict=True))}
    )


def rank_histograms(quantities: dict[str, Array]) -> list[dict[str, Any]]:
    """How each chain's draws rank among all. Chains that agree fill the bins evenly."""
    rows = []
    for name, draws in quantities.items():
        bins = (
            draws.argsort(None, kind="stable").argsort().reshape(draws.shape)
            * RANK_BINS
            // draws.size
        )
        for chain, own in enumerate(bins, 1):
            heights = enumerate(np.bincount(own, minlength=RANK_BINS), 1)
            rows += [{"parameter": name, "chain": chain, "bin": b, "draws": n} for b, n in heights]
    return rows


def mixing_failures(table: pd.DataFrame) -> list[str]:
    """What fails in a table from `mixing`."""
    broken = table[MIXING].isna().any(axis=1)
    failures = [f"{name} is constant or not a number" for name in table.parameter[broken][:1]]
    table, is_cell = table[~broken], table.kind[~broken] == CELL
    high = table.rhat > MAX_RHAT
    if (high & is_cell).sum() <= CELL_ALLOWANCE * is_cell.sum():
        high &= ~is_cell | (table.rhat > MAX_CELL_RHAT)
    if high.any():
        worst = table.loc[table.rhat[high].idxmax()]
        failures.append(f"R-hat of {worst.parameter} is {worst.rhat:.3f} (at most {MAX_RHAT})")
    for column, name in (("ess_bulk", "bulk ESS"), ("ess_tail", "tail ESS")):
        if (table[column] < MIN_ESS).any():
            worst = table.loc[table[column].idxmin()]
            failures.append(
                f"{name} of {worst.parameter} is {int(worst[column])} (at least {MIN_ESS})"
            )
    return failures


def judge(parameters: pd.DataFrame, statistics: dict[str, Array], max_depth: int) -> dict[str, Any]:
    """A fit's row of `diagnostics.csv`."""
    failures = mixing_failures(parameters)
    if divergences := int(statistics["diverging"].sum()):
        failures.append(f"{divergences} of the transitions diverged (none may)")
    with np.errstate(all="ignore"):
        bfmi = float(np.min(array_stats.bfmi(statistics["energy"].astype(float))))
    if not bfmi >= MIN_BFMI:
        failures.append(f"E-BFMI is {bfmi:.2f} (at least {MIN_BFMI})")
    return {
        "max_rhat": parameters.rhat.max(skipna=False),
        "min_ess_bulk": parameters.ess_bulk.min(skipna=False),
        "min_ess_tail": parameters.ess_tail.min(skipna=False),
        "divergences": divergences,
        "min_bfmi": bfmi,
        "tree_depth_hits": int((statistics["tree_depth"] >= max_depth).sum()),
        "passed": not failures,
        "failures": "; ".join(failures),
    }
