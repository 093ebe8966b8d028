"""What counts as a meaningful gap, and the verdict that follows. Shared by every method."""

from typing import Any

import numpy as np

from evenhand.arrays import Array
from evenhand.config.settings import Meaningful

LOWER, HIGHER, NEGLIGIBLE, UNDETERMINED = "lower", "higher", "negligible", "undetermined"


def negligible_range(base: Any, meaningful: Meaningful) -> tuple[Array, Array]:
    """The gaps from the rate `base` that are not meaningful, by points or by ratio."""
    margin = meaningful.points / 100
    return (
        -np.minimum(margin, base * (1 - meaningful.ratio)),
        np.minimum(margin, base * (1 / meaningful.ratio - 1)),
    )


def verdict(p_lower: Any, p_higher: Any, meaningful: Meaningful) -> Array:
    """The verdict, from the probabilities of a meaningful gap in each direction."""
    sure = meaningful.probability - 1e-12  # 3800 draws of 4000 are 95%, whatever the rounding
    cases = [p_lower >= sure, p_higher >= sure, 1 - p_lower - p_higher >= sure]
    return np.select(cases, [LOWER, HIGHER, NEGLIGIBLE], UNDETERMINED)


def unfavourable(adverse: bool) -> str:
    """The verdict that is bad news for the group."""
    return HIGHER if adverse else LOWER
