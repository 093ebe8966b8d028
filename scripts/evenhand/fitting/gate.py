"""The checks that a fit must pass before anything is estimated from it."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from evenhand.core.arrays import Array
from evenhand.core.imports import IMPORTING

MAX_RHAT = 1.01
MAX_CELL_RHAT, CELL_ALLOWANCE = 1.05, 0.01  # among thousands of cells, a few exceed 1.01 by chance
MIN_ESS = 400
MIN_BFMI = 0.3
SHARED, AVERAGE, CELL = "shared", "average", "cell"
MIXING = ["rhat", "ess_bulk", "ess_tail"]
TAILS = 0.05, 0.95
RANK_BINS = 20
BLOCK = 64  # quantities at a time


@cache
def _arviz() -> Any:
    """Loaded when the first fit needs it, so that it loads while the slower fits sample."""
    with IMPORTING:
        from arviz_stats.base import array_stats

    return array_stats


@cache
def _blom_scores(draws: int) -> Array:
    """The normal score of each rank, at half steps for ties."""
    shares = (np.arange(2 * draws - 1) / 2 + 5 / 8) / (draws + 1 / 4)
    return np.array([NormalDist().inv_cdf(share) for share in shares.tolist()])


def _normal_scores(values: Array) -> tuple[Array, Array]:
    """Each row's rank-normalised values, and the row in order."""
    order = values.argsort(1)
    ordered, position = np.take_along_axis(values, order, 1), np.arange(values.shape[1], dtype="i4")
    steps = np.pad(ordered[:, 1:] != ordered[:, :-1], [(0, 0), (1, 1)], constant_values=True)
    first = np.maximum.accumulate(position * steps[:, :-1], 1)
    last = position[-1] - np.maximum.accumulate(position * steps[:, :0:-1], 1)[:, ::-1]
    scores = np.empty(values.shape)
    np.put_along_axis(scores, order, _blom_scores(len(position))[first + last], 1)
    return scores, ordered


def _block_mixing(draws: Array) -> Array:
    """ArviZ's rank R-hat, bulk ESS and tail ESS of quantity × chain × draw values.

    ArviZ would rank one quantity at a time, three times over, which is most of its cost.
    """
    flat = np.ascontiguousarray(draws).reshape(len(draws), -1)
    size = flat.shape[1]
    bulk, ordered = _normal_scores(flat)
    median = ordered[:, [(size - 1) // 2, size // 2]].mean(1, float, keepdims=True)
    folded, _ = _normal_scores(np.abs(flat - median))
    tails = [flat <= ordered[:, [int(tail * (size - 1))]] for tail in TAILS]
    with np.errstate(all="ignore"):
        rhat = _arviz().rhat(np.reshape([bulk, folded], (2, *draws.shape)), method="split")
        ess = _arviz().ess(np.reshape([bulk, *tails], (3, *draws.shape)), method="mean")
    sound = np.isfinite(ordered[:, [0, -1]]).all(1) & (ordered[:, 0] < ordered[:, -1])
    return np.where(sound, [rhat.max(0), ess[0], ess[1:].min(0)], np.nan)


def mixing(kind: str, names: list[str], draws: Array) -> pd.DataFrame:
    """R-hat and ESS of draws shaped chain × draw × quantity. Constant or broken draws give NaN."""
    blocks = np.split(np.moveaxis(draws, -1, 0), range(BLOCK, len(names), BLOCK))
    # While one thread is in ArviZ's Python loops, the other can sort.
    with ThreadPoolExecutor(2) as pool:
        figures = np.hstack(list(pool.map(_block_mixing, blocks)))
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
        bfmi = float(np.min(_arviz().bfmi(statistics["energy"].astype(float))))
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
