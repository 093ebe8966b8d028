"""Gaps from the released counts alone, for a cycle whose fits lean on hidden cells."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri
from statsmodels.stats.proportion import confint_proportions_2indep

from evenhand import phrases
from evenhand.config.settings import Config, Priors
from evenhand.publishing.disclosure import OBSERVED
from evenhand.publishing.release import Release
from evenhand.verdicts import HIGHER, LOWER, NEGLIGIBLE, UNDETERMINED, negligible_range

# The full report's verdict cannot be consulted, as it leans on hidden cells. So one is given only
# well clear of the line: at a `probability` of 95%, from 98%, or as undetermined up to 90%.
LESS_DOUBT, MORE_DOUBT = 0.4, 2
LEAST_COVERED = 0.75  # of all applications, by the strata behind an average


def _variance(successes: Any, trials: Any) -> Any:
    rate = (successes + 1) / (trials + 2)
    return rate * (1 - rate) / (trials + 2)


def _verdict(gap: float, sd: float, base: float, config: Config) -> str:
    if config.models[0] != "pooled" or config.priors.pooled != Priors().pooled:
        return ""  # other priors may take the full report far from the counts
    low, high = negligible_range(base, config.meaningful)
    lower, higher = ndtr((low - gap) / sd), ndtr((gap - high) / sd)
    doubts = {LOWER: 1 - lower, HIGHER: 1 - higher, NEGLIGIBLE: lower + higher}
    allowed = 1 - config.meaningful.probability
    for verdict, doubt in doubts.items():
        if doubt <= LESS_DOUBT * allowed:
            return verdict
    return UNDETERMINED if min(doubts.values()) >= MORE_DOUBT * allowed else ""


def paired(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each group's row beside the reference's own in the same stratum."""
    own = rows.loc[(rows.main == reference) & ~rows.merged, ["stratum", "successes", "trials"]]
    others = rows[~rows.main.isin(["", reference])]
    return others.merge(own, on="stratum", suffixes=("", "_reference"))


def _gaps(rows: pd.DataFrame, reference: str, interval: float) -> pd.DataFrame:
    """Differences of observed rates, with Newcombe's interval."""
    pairs = paired(rows, reference)
    names = ["successes", "trials", "successes_reference", "trials_reference"]
    y, n, y_reference, n_reference = pairs[names].to_numpy(float).T
    lower, upper = confint_proportions_2indep(
        y, n, y_reference, n_reference, method="newcomb", alpha=1 - interval
    )
    return pairs.assign(
        model=OBSERVED,
        reference=reference,
        base=y_reference / n_reference,
        mean=y / n - y_reference / n_reference,
        sd=np.sqrt(_variance(y, n) + _variance(y_reference, n_reference)),
        lower=lower,
        upper=upper,
    )


def total_gaps(release: Release, config: Config) -> pd.DataFrame:
    gaps = _gaps(release.totals, release.reference, config.interval)
    rows: Any = gaps.itertuples()
    verdicts = [_verdict(row.mean, row.sd, row.base, config) for row in rows]
    return gaps.assign(estimand="total", verdict=verdicts)


def strata_gaps(release: Release, config: Config) -> pd.DataFrame:
    """These have no verdict, which in the full report draws on every other stratum."""
    cells = release.cells[release.cells.stratum != ""]
    return _gaps(cells, release.reference, config.interval)


def direct_gaps(release: Release, config: Config) -> pd.DataFrame:
    """The strata's gaps, weighted by size as in the full report. These have no verdict either.

    Alone, an overall gap would pass off where people apply as how they are treated.
    """
    sizes, totals = release.cells.groupby("stratum").trials.sum(), release.totals
    labels, words, rows = dict(zip(totals.main, totals.group, strict=True)), config.words, []
    for group, own in strata_gaps(release, config).groupby("main", sort=False):
        size = own.stratum.map(sizes)
        if group not in labels or (covered := size.sum() / totals.trials.sum()) < LEAST_COVERED:
            continue
        weights = size / size.sum()
        mean = weights @ own["mean"]
        margin = ndtri((1 + config.interval) / 2) * np.linalg.norm(weights * own.sd)
        note = (
            f"The gap within {words.strata} averages"
            f" {phrases.counted(len(own), words.stratum, words.strata)}, with"
            f" {phrases.percent(covered, 0)} of all {words.people}."
        )
        if merged := own.merged.sum():
            note += f" In {merged:,} of them, the group is counted with others."
        ends = {"lower": max(mean - margin, -1), "upper": min(mean + margin, 1)}
        rows.append({"group": labels[group], "mean": mean, **ends, "note": note})
    return pd.DataFrame(rows).assign(model=OBSERVED, estimand="direct", reference=release.reference)
