"""One cycle's fits under one model, and the draws of the headline gaps that they give."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.core.labels import key
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap
from evenhand.estimates.headline import ESTIMANDS, Pair
from evenhand.estimates.summary import Summariser
from evenhand.fitting.draws import Rates
from evenhand.storage.files import derive_seed

ONE_STRATUM = np.ones(1)


@dataclass(frozen=True)
class Effects:
    counts: Counts
    model: str
    reference: str
    fits: dict[str, Rates]  # by effect
    summarise: Summariser
    seed: int

    @property
    def p(self) -> Array:
        return self.fits["direct"].p

    @property
    def chains(self) -> int:
        return next(iter(self.fits.values())).chains

    @property
    def r(self) -> int:
        return self.counts.groups.index(self.reference)

    @property
    def others(self) -> list[tuple[int, str]]:
        return self.counts.others(self.reference)

    def names(self, g: int) -> dict[str, str]:
        names = {"cycle": self.counts.cycle, "model": self.model}
        return names | {"group": self.counts.groups[g], "reference": self.reference}

    def mix(self, g: int) -> Array:
        seed = derive_seed(self.seed, "mix", key(self.counts.groups[g]))
        return estimands.draw_mix(self.counts.n[:, g], len(self.p), seed)

    @cached_property
    def reference_mix(self) -> Array:
        return self.mix(self.r)

    def pairs(self, g: int) -> dict[str, Pair]:
        """The group and the reference in each fit."""

        def pair(effect: str) -> Pair:
            if effect == "direct":
                return Pair(self.p, g, self.r, self.counts.n, self.mix(g), self.reference_mix)
            everybody = self.counts.overall().n
            return Pair(self.fits[effect].p, g, self.r, everybody, ONE_STRATUM, ONE_STRATUM)

        return {effect: pair(effect) for effect in self.fits}

    def headline(self, g: int) -> dict[str, Gap]:
        return headline_draws(self.pairs(g))


def headline_draws(pairs: dict[str, Pair]) -> dict[str, Gap]:
    """Each headline gap whose fit is there."""
    return {
        name: estimand.draws(pairs[estimand.effect])
        for name, estimand in ESTIMANDS.items()
        if estimand.effect in pairs
    }
