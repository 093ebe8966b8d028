"""The generative model, group → stratum → outcome, and the true value of each estimand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq

from evenhand.checks.confounding import rate_with_merit
from evenhand.core.arrays import Array, logit
from evenhand.core.counts import Counts
from evenhand.core.errors import InputError
from evenhand.simulation.design import Design
from evenhand.simulation.names import Names, numbered

FIRST_YEAR = 2001
REFERENCE = numbered("group", 1)[0]
WIDEST_SHIFT = 12.0
ROGUE_LOG_ODDS = np.log(1 / 4)


@dataclass(frozen=True)
class Simulated:
    counts: Counts
    truth: list[dict[str, Any]]


def shift_for_gap(rates: Callable[[float], Array], weights: Array, target: float) -> float:
    """The shift in log-odds at which the weighted mean of `rates(shift)` is `target`."""
    ends = -WIDEST_SHIFT, WIDEST_SHIFT
    reached = np.clip(target, *(weights @ rates(end) for end in ends))
    return brentq(lambda shift: weights @ rates(shift) - reached, *ends)


def draw_ease(design: Design, rng: np.random.Generator) -> Array:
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


@dataclass(frozen=True)
class Selection:
    """One stage of one cycle, by stratum and group. The first group is the reference."""

    trials: Array
    successes: Array
    mix: Array  # the true share of each group's people in each stratum
    rates: Array
    fair: Array  # by stratum, the reference's rate at the other groups' merit

    def simulated(self, index: int, strata: list[str], groups: list[str]) -> Simulated:
        used, present = self.trials.any(1), self.trials.any(0)
        counts = Counts(
            cycle=str(FIRST_YEAR + index),
            strata=[strata[d] for d in np.flatnonzero(used)],
            groups=[groups[g] for g in np.flatnonzero(present)],
            successes=self.successes[used][:, present].tolist(),
            trials=self.trials[used][:, present].tolist(),
        )
        return Simulated(counts, _truth(self, counts, groups))


def _truth(selection: Selection, counts: Counts, groups: list[str]) -> list[dict[str, Any]]:
    """Worked out from the definitions, apart from the code that estimates them."""
    rates, fair, mix, trials = selection.rates, selection.fair, selection.mix, selection.trials
    rows, weights, used = [], trials.sum(1) / trials.sum(), trials.any(1)
    for g, group in list(enumerate(groups))[1:]:
        gaps = rates[:, g] - rates[:, 0]
        total = mix[:, g] @ rates[:, g] - mix[:, 0] @ rates[:, 0]
        values = {
            "total": total,
            "direct": weights @ gaps,
            "indirect": total - weights @ gaps,
            "choice": (mix[:, g] - mix[:, 0]) @ rates[:, 0],
            "within": mix[:, g] @ gaps,
            "direct at equal merit": weights @ (rates[:, g] - fair),
            "people": trials[used, g] @ gaps[used],
        }
        names = {"cycle": counts.cycle, "group": group, "reference": groups[0]}
        rows += [names | {"estimand": e, "stratum": "", "value": v} for e, v in values.items()]
        in_strata = zip(counts.strata, gaps[used], strict=True)
        rows += [names | {"estimand": "direct", "stratum": s, "value": v} for s, v in in_strata]
    return rows


def draw_noise(design: Design, rng: np.random.Generator) -> Array:
    """By group and stratum, how far the gap's log-odds lie from the group's usual."""
    return design.interaction * rng.normal(size=(len(design.shares), design.strata))


def group_odds(design: Design, ease: Array) -> Array:
    """Within each stratum's applicants, the odds of being from another group fall with `ease`."""
    others = np.arange(len(design.shares)) > 0
    return np.array(design.shares) * np.exp(-design.sorting * np.outer(ease, others))


def select(
    design: Design, ease: Array, noise: Array, trials: Array, mix: Array, rng: np.random.Generator
) -> Selection:
    level, weights = logit(design.rate) + design.stratum_sd * ease, trials.sum(1) / trials.sum()
    points = np.broadcast_to(design.direct, len(design.shares) - 1)
    others = [
        _group_rates(design, level, weights, *each) for each in zip(points, noise[1:], strict=True)
    ]
    rates = np.column_stack([rate_with_merit(level, design.beta), *others])
    fair = rate_with_merit(level + design.beta * design.delta, design.beta)
    return Selection(trials, rng.binomial(trials, np.clip(rates, 0, 1)), mix, rates, fair)


def first_stage(design: Design) -> tuple[Array, list[Selection]]:
    """The strata's ease, and each cycle. Strata keep their ease and gaps; applicants are new."""
    design, rng = design.at_stage(1), np.random.default_rng(design.seed)
    ease = draw_ease(design, rng)
    size = np.exp(design.size_sd * rng.normal(size=design.strata))
    noise, odds = draw_noise(design, rng), group_odds(design, ease)
    chances = size[:, None] * odds / odds.sum(1, keepdims=True)
    mix = chances / chances.sum(0)
    applicants = np.maximum(
        1, np.rint(design.strata * design.size * np.array(design.shares) / sum(design.shares))
    )
    return ease, [
        select(design, ease, noise, rng.multinomial(applicants.astype(int), mix.T).T, mix, rng)
        for _ in range(design.cycles)
    ]


def simulate(design: Design) -> list[Simulated]:
    """Each cycle of the first question. `funnel.simulate_audit` gives every question."""
    names = Names.numbered(design)
    groups = next(iter(names.characteristics.values()))
    _, cycles = first_stage(design)
    return [cycle.simulated(index, names.strata, groups) for index, cycle in enumerate(cycles)]
