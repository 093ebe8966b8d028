"""The averages that lead a report. A new one is an entry here, and its function in `estimands`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from evenhand.core.arrays import Array
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap


class Pair(NamedTuple):
    """A group and the reference in one fit."""

    p: Array
    g: int
    r: int
    trials: Array  # stratum × group
    mix: Array  # draws of where the group applies
    reference_mix: Array

    @property
    def weights(self) -> Array:
        return self.trials.sum(1) / self.trials.sum()


def _everyones(trials: Array, g: int) -> Array:
    return trials.sum(1)


def _groups_own(trials: Array, g: int) -> Array:
    return trials[:, g]


@dataclass(frozen=True)
class Estimand:
    table: str
    title: str  # in the analysis's `words`
    draws: Callable[[Pair], Gap]
    # The applications that weight its strata. Without them, it comes from the total-effect fit.
    weights: Callable[[Array, int], Array] | None = None
    left_over: bool = False  # it is what the gap within strata leaves of the total
    # The gap that, times the group's size, is a number of people.
    per_person: Callable[[Pair, Gap], Gap] | None = lambda _, gap: gap

    @property
    def effect(self) -> str:
        return "direct" if self.weights else "total"


_WITHIN, _SORTING = "Within {strata}", "From {sorting}"
ESTIMANDS = {
    "total": Estimand(
        "contrasts", "Overall gap", lambda c: estimands.direct(c.p, c.g, c.r, c.weights)
    ),
    "direct": Estimand(
        "contrasts",
        _WITHIN,
        lambda c: estimands.direct(c.p, c.g, c.r, c.weights),
        _everyones,
        per_person=lambda c, _: estimands.direct(c.p, c.g, c.r, c.trials[:, c.g]),
    ),
    "indirect": Estimand(
        "contrasts",
        _SORTING,
        lambda c: estimands.indirect(c.p, c.g, c.r, c.weights, c.mix, c.reference_mix),
        _everyones,
        left_over=True,
        per_person=None,
    ),
    "choice": Estimand(
        "decomposition",
        _SORTING,
        lambda c: estimands.choice(c.p, c.r, c.mix, c.reference_mix),
        _groups_own,
        left_over=True,
    ),
    "within": Estimand(
        "decomposition", _WITHIN, lambda c: estimands.direct(c.p, c.g, c.r, c.mix), _groups_own
    ),
}
