"""A stratum's gap beside the other strata's, from the published figures alone.

The full report's test leans on hidden counts. This one is stricter, so that it singles out no
stratum that the full report would not.
"""

from dataclasses import dataclass
from enum import Enum

import numpy as np
import pandas as pd
from scipy.special import logit, ndtri

from evenhand.config.settings import Config
from evenhand.evidence.verdicts import HIGHER, LOWER, OWN_P
from evenhand.publishing.claims import WORST_LEANING
from evenhand.publishing.disclosure import ALL_OTHERS, PLUS_OTHERS


class Standing(Enum):
    BELOW = "Stands out: lower"
    ABOVE = "Stands out: higher"
    SHARES = "Shares the gap"
    IN_LINE = "In line"
    UNSETTLED = "Unsettled"


@dataclass(frozen=True)
class Average:
    """Observed gaps, weighted by the group's own people."""

    mean: float
    sd: float
    lower: float
    upper: float

    def is_clear(self, doubt: float, pull: float = 0) -> bool:
        return abs(self.mean) - pull >= -ndtri(doubt / 2) * self.sd


def average(rows: pd.DataFrame, interval: float) -> Average:
    """Rows have `raw`, and each side's `rate` and `trials`; the reference's end in `_base`."""
    weights = rows.trials.to_numpy(float) / rows.trials.sum()
    sides = ((rows.rate, rows.trials), (rows.rate_base, rows.trials_base))
    variances = sum((rate * (1 - rate) / n).to_numpy(float) for rate, n in sides)
    mean, sd = float(weights @ rows.raw), float(np.sqrt(weights**2 @ variances))
    margin = ndtri((1 + interval) / 2) * sd
    return Average(mean, sd, max(mean - margin, -1), min(mean + margin, 1))


def _log_odds_ratios(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """With their variances, which allow for the rounding of the rates."""
    variances = np.zeros(len(rows))
    for rate, n in ((rows.rate, rows.trials), (rows.rate_base, rows.trials_base)):
        spread = (rate * (1 - rate)).to_numpy(float)
        step = np.minimum(0.01, 10 ** np.floor(np.log10(np.minimum(rate, 1 - rate))))
        variances += 1 / (spread * n.to_numpy(float)) + (step / spread) ** 2 / 12
    return (logit(rows.rate) - logit(rows.rate_base)).to_numpy(float), variances


def _distance(own: pd.DataFrame, others: pd.DataFrame) -> float:
    """From each cycle's middle stratum, in standard errors."""
    distances, precisions = [], []
    for cycle, theirs in others.groupby("cycle"):
        ratios, variances = _log_odds_ratios(own[own.cycle == cycle])
        typical, spreads = _log_odds_ratios(theirs)
        of_median = np.pi / 2 * len(typical) / (spreads**-0.5).sum() ** 2
        distances.append(np.average(ratios, weights=1 / variances) - np.median(typical))
        precisions.append(1 / (1 / (1 / variances).sum() + of_median))
    return float(np.dot(distances, precisions) / np.sqrt(sum(precisions)))


def _pull(rows: pd.DataFrame, margin: float) -> float:
    """The most that the others in merged rows move the average. Unlike chance, it adds up."""
    each = np.minimum(np.sqrt(rows.rate * (1 - rows.rate) / rows.trials), margin)
    return float(np.average(each * rows.group.str.endswith(PLUS_OTHERS), weights=rows.trials))


def standing(own: pd.DataFrame, others: pd.DataFrame, tests: int, config: Config) -> Standing:
    """`others` has rows only in the cycles of `own`. `tests` is how many could be singled out."""
    gap, elsewhere = average(own, config.interval), average(others, config.interval)
    z, doubt = _distance(own, others), config.false_discovery_rate / 2 / tests
    apart, margin = gap.mean - elsewhere.mean, config.meaningful.points / 100
    pull = _pull(own, margin)
    if abs(z) < -ndtri(OWN_P / 2) or (abs(apart) < margin and abs(z) < -ndtri(doubt / 2)):
        alike = gap.mean * elsewhere.mean > 0 and gap.is_clear(OWN_P) and elsewhere.is_clear(OWN_P)
        if alike and not (gap.is_clear(OWN_P, pull) or own.named.isin([LOWER, HIGHER]).any()):
            return Standing.UNSETTLED
        return Standing.SHARES if alike else Standing.IN_LINE
    if abs(z) < -ndtri(doubt / 2) or z * apart < 0 or abs(apart) < margin:
        return Standing.UNSETTLED
    if gap.mean * apart > 0 and not (own.named == (LOWER if z < 0 else HIGHER)).any():
        # A wider gap accuses. One group's in one cycle is the full report's to name. People who
        # recur are less evidence than their rows.
        unnamed = len(own) == 1 and own.group.iloc[0] != ALL_OTHERS
        if unnamed or config.data.person or not gap.is_clear(doubt / WORST_LEANING, pull):
            return Standing.UNSETTLED
    return Standing.BELOW if z < 0 else Standing.ABOVE
