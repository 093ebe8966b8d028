"""The rows of `strata.csv`: the model's gap in each stratum, beside the stratum's own evidence."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.core.arrays import Array, logit
from evenhand.estimates import estimands
from evenhand.estimates.effects import Effects
from evenhand.estimates.judging import FEW_PEOPLE
from evenhand.estimates.summary import prefixed
from evenhand.evidence.own import Evidence
from evenhand.evidence.verdicts import NEGLIGIBLE
from evenhand.fitting.draws import thin

NOBODY_HERE = "No gap: the group or the reference has nobody here."
BORROWED = "The model borrows this gap from the other strata; its own counts do not show it."
NOT_CLEARED = "Its own counts show a gap past the margin, which the model draws toward the others."
TYPICAL_DRAWS = 400


def judged_strata(effects: Effects, g: int, evidence: Evidence) -> dict[str, Any]:
    """Each stratum's summary, with only the verdict that its own counts bear out."""
    counts, pair = effects.counts, [g, effects.r]
    rows, heads = counts.n[:, pair], counts.heads[:, pair]
    repeats = (rows / np.maximum(heads, 1)).max(1).clip(min=1)
    summary = effects.summarise(estimands.in_strata(effects.p, *pair), repeats)
    modelled, both = np.array(summary.pop("verdict")), counts.shared(*pair)
    verdict = evidence.observed.support(modelled, effects.summarise.meaningful)
    few = np.full(len(both), counts.too_few_people(*pair))
    notes = {
        NOBODY_HERE: ~both,
        FEW_PEOPLE: few,
        NOT_CLEARED: (verdict != modelled) & (modelled == NEGLIGIBLE),
        BORROWED: verdict != modelled,
    }
    return {name: np.where(both, values, np.nan) for name, values in summary.items()} | {
        "verdict": np.where(both & ~few, verdict, ""),
        "note": np.select(list(notes.values()), list(notes), ""),
    }


def typical_gap(effects: Effects, g: int) -> Array:
    """Draws of the middle stratum's log odds ratio."""
    p = thin(effects.p, TYPICAL_DRAWS)[:, effects.counts.shared(g, effects.r)]
    log_odds = logit(p[..., [g, effects.r]].astype(float).clip(1e-15, 1 - 1e-15))
    return np.median(log_odds[..., 0] - log_odds[..., 1], axis=1)


def strata_rows(effects: Effects, g: int, mix: Array, evidence: Evidence) -> pd.DataFrame:
    counts, r, p = effects.counts, effects.r, effects.p
    judged = judged_strata(effects, g, evidence)
    parts = estimands.indirect_parts(p, g, r, counts.weights, mix, effects.reference_mix)
    rate, reference_rate = (p[..., each].mean(0, dtype=float) for each in (g, r))
    return pd.DataFrame(
        effects.names(g)
        | {"stratum": counts.strata}
        | judged
        | {
            "rate": rate,
            "reference_rate": reference_rate,
            "trials": counts.n[:, g],
            "reference_trials": counts.n[:, r],
            "weight": counts.weights,
            "mix": counts.n[:, g] / counts.n[:, g].sum(),
            "reference_mix": counts.n[:, r] / counts.n[:, r].sum(),
            "people": counts.n[:, g] * (rate - reference_rate) + 0.0,
            "successes": counts.y[:, g],
            "reference_successes": counts.y[:, r],
            "raw": evidence.observed.raw,
            "own_p": evidence.observed.p,
        }
        | prefixed("indirect_part", effects.summarise.describe(parts))
    )
