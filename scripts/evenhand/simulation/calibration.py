"""False alarms and detectable gaps at an analysis's own cell sizes and stratum rates."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.config.settings import Meaningful
from evenhand.core.arrays import Array, expit, logit
from evenhand.core.counts import Counts
from evenhand.estimates.averages import headline_rows
from evenhand.estimates.effects import Effects, headline_draws
from evenhand.estimates.strata import judged_strata
from evenhand.evidence.naming import name_strata
from evenhand.evidence.own import own_evidence
from evenhand.evidence.verdicts import HIGHER, LOWER, negligible_range, unfavourable
from evenhand.simulation.generator import shift_for_gap

POWER = 0.8


def _stratum_levels(counts: Counts) -> Array:
    """Each stratum's log-odds, drawn slightly toward the overall rate so that none is infinite."""
    overall = (counts.y.sum() + 0.5) / (counts.n.sum() + 1)
    return logit((counts.y.sum(1) + 2 * overall) / (counts.n.sum(1) + 2))


def _standard_error(counts: Counts, rates: Array, g: int, r: int) -> float:
    """Roughly that of the average gap. It only spaces the planted gaps."""
    n, variance, weights = counts.n, rates * (1 - rates), counts.n[:, g] / counts.n[:, g].sum()
    shared = n[:, g] * n[:, r] / np.maximum(n[:, g] + n[:, r], 1)
    pooled = (weights @ variance) ** 2 / max(shared @ variance, 1e-9)
    separate = weights**2 @ (variance * (1 / (n[:, g] + 1) + 1 / (n[:, r] + 1)))
    return float(np.sqrt(max(pooled, (pooled + min(separate, 4 * pooled)) / 2)))


def plant(
    counts: Counts, reference: str, rung: float, meaningful: Meaningful, adverse: bool, seed: int
) -> tuple[Counts, Array]:
    """New outcomes for the same cells, and each group's true `within` gap, which is against it."""
    level, mixes, r = (
        _stratum_levels(counts),
        counts.n / counts.n.sum(0),
        counts.groups.index(reference),
    )
    rates = np.repeat(expit(level)[:, None], len(counts.groups), axis=1)
    for g, _ in counts.others(reference) if rung else []:
        weights = mixes[:, g]
        base = weights @ expit(level)
        margin = negligible_range(base, meaningful)[adverse]
        gap = margin + (1 if adverse else -1) * rung * _standard_error(counts, expit(level), g, r)
        target = np.clip(base + gap, 0.02 * base, 1 - 0.02 * (1 - base))
        rates[:, g] = expit(level + shift_for_gap(lambda s: expit(level + s), weights, target))
    successes = np.random.default_rng(seed).binomial(counts.n, rates).tolist()
    planted = Counts(**counts.model_dump() | {"successes": successes})
    return planted, (mixes * (rates - rates[:, [r]])).sum(0)


def replicate_rows(
    effects: Effects, gaps: Array, false_discovery_rate: float
) -> list[dict[str, Any]]:
    """The verdicts and names that the audit would have given on one simulated data set."""
    counts, r, rows = effects.counts, effects.r, []
    evidence = [own_evidence(counts, g, r) for g, _ in effects.others]
    names = name_strata(evidence, effects.summarise.meaningful, false_discovery_rate)
    for (g, group), own, (_, named) in zip(effects.others, evidence, names, strict=True):
        pairs, name = effects.pairs(g), "within" if counts.stratified else "total"
        average = headline_rows(effects, g, pairs, {name: headline_draws(pairs)[name]})[name]
        alarms = np.zeros(0, bool)
        if counts.stratified:
            called = np.isin(judged_strata(effects, g, own)["verdict"], [LOWER, HIGHER])
            alarms = (called | (named != ""))[counts.shared(g, r)]
        rows.append(
            {"group": group, "gap": gaps[g], "verdict": average["verdict"]}
            | {"strata": len(alarms), "strata_alarms": alarms.sum()}
        )
    return rows


def summarise_replicates(
    replicates: pd.DataFrame, adverse: bool
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The rows of `calibration.csv` and `power.csv`, less the columns that name the analysis."""
    calibration, power = [], []
    for group, own in replicates.groupby("group", sort=False):
        passed = own[own.passed]
        null, planted = passed[passed.gap == 0], passed[passed.gap != 0]
        curve = (
            (planted.verdict == unfavourable(adverse)).groupby(planted.gap).agg(["mean", "size"])
        )
        curve = curve.sort_index(key=np.abs)
        power += [
            {"group": group, "gap": gap, "detected": share, "replicates": size}
            for gap, share, size in curve.itertuples()
        ]
        # Power cannot fall as the gap grows, so noise is smoothed the cautious way.
        rising = np.minimum.accumulate(curve["mean"].to_numpy()[::-1])[::-1]
        enough = np.flatnonzero(rising >= POWER)
        around = slice(max(enough[0] - 1, 0), enough[0] + 1) if len(enough) else None
        calibration.append(
            {
                "group": group,
                "replicates": len(null),
                "failed_fits": len(own) - len(passed),
                "false_alarms": null.verdict.isin([LOWER, HIGHER]).mean(),
                "strata_false_alarms": null.strata_alarms.sum() / (null.strata.sum() or np.nan),
                "detectable_gap": around and np.interp(POWER, rising[around], curve.index[around]),
            }
        )
    return calibration, power
