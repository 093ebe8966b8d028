"""The rows of `contrasts.csv` and `decomposition.csv`: each headline gap, gated and judged."""

from typing import Any

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.errors import GateError
from evenhand.estimates import estimands, raw
from evenhand.estimates.effects import Effects
from evenhand.estimates.estimands import Gap
from evenhand.estimates.headline import ESTIMANDS, Pair
from evenhand.estimates.judging import judged_average
from evenhand.estimates.summary import prefixed
from evenhand.evidence.own import overall_gap
from evenhand.evidence.verdicts import Observed
from evenhand.fitting import gate


def checked_mixing(effects: Effects, draws: Array, name: str) -> dict[str, float]:
    """R-hat and ESS of a reported average, which must pass the gate as its fit did."""
    if np.abs(draws).max() < 1e-12:
        return {}  # with one stratum, the indirect effect is zero by construction
    table = gate.mixing(gate.AVERAGE, [name], draws.reshape(effects.chains, -1, 1))
    if failures := gate.mixing_failures(table):
        raise GateError(
            f"Cycle {effects.counts.cycle}, {effects.model} model: {'; '.join(failures)}."
            " Raise `sampler.draws` and run again."
        )
    return {column: table[column].item() for column in gate.MIXING}


def average_row(
    effects: Effects, g: int, estimand: str, draws: Gap, observed: Observed, unsupported: float
) -> dict[str, Any]:
    names = effects.names(g) | {"estimand": estimand}
    row = judged_average(draws, observed, names, [effects.counts], effects.summarise)
    mixing = checked_mixing(effects, draws.gap, f"the {estimand} gap of {row['group']}")
    return row | mixing | {"unsupported": unsupported}


def headline_rows(
    effects: Effects, g: int, pairs: dict[str, Pair], gaps: dict[str, Gap]
) -> dict[str, dict[str, Any]]:
    """A row for each of `gaps`, by estimand."""
    counts, r, rows = effects.counts, effects.r, {}
    overall = overall_gap(counts, g, r)
    for name, gap in gaps.items():
        estimand, observed, unsupported = ESTIMANDS[name], overall, 0.0
        if estimand.weights:
            weights = estimand.weights(counts.n, g)
            inside = raw.direct(counts, g, r, weights)
            observed = Observed(overall.raw - inside if estimand.left_over else inside)
            unsupported = estimands.unsupported(counts.n, g, r, weights)
        rows[name] = average_row(effects, g, name, gap, observed, unsupported)
        if estimand.per_person:
            people = counts.n[:, g].sum() * estimand.per_person(pairs[estimand.effect], gap).gap
            rows[name] |= prefixed("people", effects.summarise.describe(people))
    return rows
