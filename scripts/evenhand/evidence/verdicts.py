"""What may be said of a gap: its sign, and its size against the margin. Shared by every method."""

from typing import Any, NamedTuple

import numpy as np

from evenhand.config.settings import Meaningful
from evenhand.core.arrays import Array

LOWER, HIGHER, NEGLIGIBLE, UNDETERMINED = "lower", "higher", "negligible", "undetermined"
NARROWING, WIDENING, REVERSED, STEADY = "narrowing", "widening", "reversed", "steady"
PROBABLY = "probably "
BEYOND_DOUBT = 0.99  # a sign that is less sure than this is only probable
OWN_P = 0.05  # two-sided
ROUNDING = 1e-12  # 3800 draws of 4000 are 95%


def negligible_range(base: Any, meaningful: Meaningful) -> tuple[Array, Array]:
    """The gaps from the rate `base` that are not meaningful, by points or by ratio.

    The ratio holds for those with the outcome and for those without, so either may be called yes.
    """
    margin, fall, rise = meaningful.points / 100, 1 - meaningful.ratio, 1 / meaningful.ratio - 1
    return (
        -np.minimum(margin, np.minimum(base * fall, (1 - base) * rise)),
        np.minimum(margin, np.minimum(base * rise, (1 - base) * fall)),
    )


def verdict(p_lower: Any, p_higher: Any, meaningful: Meaningful) -> Array:
    """The verdict, from the probabilities of a meaningful gap in each direction."""
    sure = meaningful.probability - ROUNDING
    cases = [p_lower >= sure, p_higher >= sure, 1 - p_lower - p_higher >= sure]
    return np.select(cases, [LOWER, HIGHER, NEGLIGIBLE], UNDETERMINED)


def sign(p_negative: Any, p_positive: Any, meaningful: Meaningful) -> Array:
    """Whether there is a gap at all, of whatever size, and which way; else ''."""
    sure = np.maximum(p_negative, p_positive) + ROUNDING
    way = np.where(p_negative > p_positive, LOWER, HIGHER)
    said = np.where(sure >= BEYOND_DOUBT, way, np.strings.add(PROBABLY, way))
    return np.where(sure >= meaningful.probability, said, "")


def way_of(sign: str) -> str:
    return sign.removeprefix(PROBABLY)


def unfavourable(adverse: bool) -> str:
    """The verdict that is bad news for the group."""
    return HIGHER if adverse else LOWER


class Observed(NamedTuple):
    """The gap in the counts themselves. An average has no test, so only its way counts."""

    raw: Any
    base: Any = np.nan
    p: Any = 0.0

    @property
    def way(self) -> Array:
        return np.select([self.raw < -ROUNDING, self.raw > ROUNDING], [LOWER, HIGHER], "")

    def shows(self, meaningful: Meaningful) -> Array:
        """The way of a gap that is past the margin and beyond chance; else ''."""
        low, high = negligible_range(self.base, meaningful)
        past = (self.raw < low - ROUNDING) | (self.raw > high + ROUNDING)
        return np.where(past & (self.p <= OWN_P), self.way, "")

    def support(self, verdict: Any, meaningful: Meaningful) -> Array:
        """The verdict where the counts bear it out, and elsewhere undetermined."""
        accused = (verdict == self.way) & (self.p <= OWN_P)
        cleared = (np.asarray(verdict) == NEGLIGIBLE) & (self.shows(meaningful) == "")
        return np.where(accused | cleared, verdict, UNDETERMINED)

    def support_sign(self, sign: Any) -> Array:
        """A sign is a one-sided claim, and so is its test."""
        agrees = (sign == self.way) | (sign == np.strings.add(PROBABLY, self.way))
        return np.where(agrees & (self.p / 2 <= OWN_P), sign, "")
