"""Draws of a gap to its summary and verdict."""

from dataclasses import dataclass
from typing import Any

from evenhand.arrays import Array
from evenhand.config.settings import Meaningful
from evenhand.estimates.estimands import Gap
from evenhand.verdicts import negligible_range, verdict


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

    def judge(self, draws: Gap) -> dict[str, Any]:
        low, high = negligible_range(draws.base, self.meaningful)
        p_lower, p_higher = (draws.gap < low).mean(0), (draws.gap > high).mean(0)
        return {
            "p_negative": (draws.gap < 0).mean(0),
            "verdict": verdict(p_lower, p_higher, self.meaningful).tolist(),
            "p_lower": p_lower,
            "p_higher": p_higher,
        }

    def __call__(self, draws: Gap) -> dict[str, Any]:
        return self.describe(draws.gap) | self.judge(draws)


def prefixed(prefix: str, summary: dict[str, Any]) -> dict[str, Any]:
    """A mean and interval as three columns of their own."""
    return {prefix: summary["mean"]} | {
        f"{prefix}_{end}": summary[end] for end in ("lower", "upper")
    }
