"""The generative model, group → stratum → outcome, and the true value of each estimand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.arrays import Array, logit
from evenhand.checks.confounding import rate_with_merit
from evenhand.counts import Counts
from evenhand.errors import InputError
from evenhand.simulation.design import Design

FIRST_YEAR = 2001
REFERENCE = "group 1"
WIDEST_SHIFT = 12.0
ROGUE_LOG_ODDS = np.log(1 / 4)


@dataclass(frozen=True)
class Simulated:
    counts: Counts
    truth: list[dict[str, Any]]


def shift_for_gap(rates: Callable[[float], Array], weights: Array, target: float) -> float:
    """The shift in log-odds at which the weighted mean of `rates(shift)` is `target`."""
    low, high = -WIDEST_SHIFT, WIDEST_SHIFT
    for _ in range(45):
        middle = (low + high) / 2
        low, high = (middle, high) if weights @ rates(middle) < target else (low, middle)
    return (low + high) / 2


def _levels(design: Design, rng: np.random.Generator) -> Array:
    """How easy each stratum is, in sds."""
    if design.skew:
        shape = 4 / design.skew**2
        ease = (
            np.sign(design.skew) * (rng.gamma(shape, size=design.strata) - shape) / np.sqrt(shape)
        )
    else:
        ease = rng.normal(size=design.strata)
    outliers = min(design.outliers, design.strata)
    ease[:outliers] = 4 * (-1) ** np.arange(outliers)
    return ease


def _group_rates(
    design: Design, level: Array, weights: Array, points: float, noise: Array
) -> Array:
    """Rates whose direct gap at equal merit averages this many points, rogue strata aside."""
    level = level + design.beta * design.delta

    def rates(shift: float | Array) -> Array:
        return rate_with_merit(level + noise + shift, design.beta)

    rogue = ROGUE_LOG_ODDS * (np.arange(design.strata) >= design.strata - design.rogue)
    if not points and not design.interaction:
        return rates(rogue)
    target = weights @ rate_with_merit(level, design.beta) + points / 100
    if not 0.0001 < target < 0.9999:
        raise InputError(
            f"A direct gap of {points:g} points would take the rate outside 0 to 100%."
        )
    return rates(shift_for_gap(rates, weights, target) + rogue)


def _truth(
    counts: Counts, rates: Array, fair: Array, mix: Array, used: Array
) -> list[dict[str, Any]]:
    """Worked out from the definitions, apart from the code that estimates them."""
    rows, weights = [], np.zeros(len(rates))
    weights[used] = counts.weights
    for g, group in counts.others(REFERENCE):
        gaps = rates[:, g] - rates[:, 0]
        total = mix[:, g] @ rates[:, g] - mix[:, 0] @ rates[:, 0]
        values = {
            "total": total,
            "direct": weights @ gaps,
            "indirect": total - weights @ gaps,
            "choice": (mix[:, g] - mix[:, 0]) @ rates[:, 0],
            "within": mix[:, g] @ gaps,
            "direct at equal merit": weights @ (rates[:, g] - fair),
            "people": counts.n[:, g] @ gaps[used],
        }
        names = {"cycle": counts.cycle, "group": group, "reference": REFERENCE}
        rows += [names | {"estimand": e, "stratum": "", "value": v} for e, v in values.items()]
        in_strata = zip(counts.strata, gaps[used], strict=True)
        rows += [names | {"estimand": "direct", "stratum": s, "value": v} for s, v in in_strata]
    return rows


def simulate(design: Design) -> list[Simulated]:
    """Strata keep their difficulty and their gaps from cycle to cycle; applicants are new."""
    rng, groups = np.random.default_rng(design.seed), len(design.shares)
    ease = _levels(design, rng)
    level = logit(design.rate) + design.stratum_sd * ease
    size = np.exp(design.size_sd * rng.normal(size=design.strata))
    noise = design.interaction * rng.normal(size=(groups, design.strata))
    # Within each stratum's applicants, the odds of being from another group fall as it gets easier.
    odds = np.array(design.shares) * np.exp(-design.sorting * np.outer(ease, np.arange(groups) > 0))
    chances = size[:, None] * odds / odds.sum(1, keepdims=True)
    mix = chances / chances.sum(0)
    applicants = np.maximum(
        1, np.rint(design.strata * design.size * np.array(design.shares) / sum(design.shares))
    )
    points = np.broadcast_to(design.direct, groups - 1)
    fair = rate_with_merit(level + design.beta * design.delta, design.beta)

    cycles = []
    for index in range(design.cycles):
        trials = rng.multinomial(applicants.astype(int), mix.T).T
        weights, used = trials.sum(1) / trials.sum(), trials.sum(1) > 0
        others = [
            _group_rates(design, level, weights, *each)
            for each in zip(points, noise[1:], strict=True)
        ]
        rates = np.column_stack([rate_with_merit(level, design.beta), *others])
        counts = Counts(
            cycle=str(FIRST_YEAR + index),
            strata=[f"department {d + 1}" for d in np.flatnonzero(used)],
            groups=[f"group {g + 1}" for g in range(groups)],
            successes=rng.binomial(trials, np.clip(rates, 0, 1))[used].tolist(),
            trials=trials[used].tolist(),
        )
        cycles.append(Simulated(counts, _truth(counts, rates, fair, mix, used)))
    return cycles
