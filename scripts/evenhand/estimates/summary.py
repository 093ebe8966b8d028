"""Draws of a gap to its summary and verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.config.settings import Meaningful
from evenhand.core.arrays import Array
from evenhand.estimates.estimands import Gap
from evenhand.evidence.verdicts import ROUNDING, negligible_range, sign, verdict


@dataclass(frozen=True)
class Summariser:
    interval: float
    meaningful: Meaningful

    def describe(self, draws: Array) -> dict[str, Any]:
        """Mean, sd and equal-tailed interval over the first axis."""
        ordered = draws.T.copy(order="C")
        ordered.sort()  # several times faster than the selection that np.quantile uses

        def quantile(p: float) -> Array:
            below, fraction = divmod(p * (len(draws) - 1), 1)
            return (1 - fraction) * ordered[..., int(below)] + fraction * ordered[
                ..., int(below) + 1
            ]

        return {
            "mean": ordered.mean(-1, dtype=float),
            "sd": ordered.std(-1, ddof=1),
            "lower": quantile((1 - self.interval) / 2),
            "upper": quantile((1 + self.interval) / 2),
        }

    def chances(self, draws: Gap, repeats: Any = 1) -> tuple[Array, Array]:
        """The probabilities of a meaningful gap downwards and upwards."""
        low, high = negligible_range(draws.base, self.meaningful)
        gap = _widened(draws.gap, repeats)
        return (gap < low).mean(0), (gap > high).mean(0)

    def judge(self, draws: Gap, repeats: Any = 1) -> dict[str, Any]:
        """With `repeats` rows to a person, a verdict must hold were a person's rows all alike."""
        p_lower, p_higher = chances = self.chances(draws)
        if np.any(repeats > 1):
            chances = self.chances(draws, repeats)
        return {
            "p_negative": (draws.gap < 0).mean(0),
            "verdict": verdict(*chances, self.meaningful).tolist(),
            "p_lower": p_lower,
            "p_higher": p_higher,
        }

    def sign(self, gap: Array, repeats: float = 1) -> str:
        gap = _widened(gap, repeats)
        return sign((gap < -ROUNDING).mean(), (gap > ROUNDING).mean(), self.meaningful).item()

    def __call__(self, draws: Gap, repeats: Any = 1) -> dict[str, Any]:
        return self.describe(draws.gap) | self.judge(draws, repeats)


def _widened(gap: Array, repeats: Any) -> Array:
    if np.all(repeats == 1):
        return gap
    return gap + (np.sqrt(repeats) - 1) * (gap - gap.mean(0))


def prefixed(prefix: str, summary: dict[str, Any]) -> dict[str, Any]:
    """A mean and interval as three columns of their own."""
    return {prefix: summary["mean"]} | {
        f"{prefix}_{end}": summary[end] for end in ("lower", "upper")
    }
