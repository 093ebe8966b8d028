"""One cycle's fits under one model, and the headline gaps that they give."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.arrays import Array
from evenhand.counts import Counts
from evenhand.errors import GateError
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import Summariser
from evenhand.files import derive_seed
from evenhand.fitting import gate
from evenhand.fitting.draws import Rates
from evenhand.labels import key

MAX_PRIOR_PULL = 0.01
NO_OVERLAP = "No verdict: the group and the reference share none of these strata."
PULLED = "No verdict: the independent priors move this average over a point from the raw rates."
EVERYBODY = np.ones(1)  # the weights of the total model's one stratum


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
    def r(self) -> int:
        return self.counts.groups.index(self.reference)

    @property
    def others(self) -> list[tuple[int, str]]:
        return self.counts.others(self.reference)

    def names(self, g: int) -> dict[str, str]:
        counts, group = self.counts, self.counts.groups[g]
        return {
            "cycle": counts.cycle,
            "model": self.model,
            "group": group,
            "reference": self.reference,
        }

    def mix(self, g: int) -> Array:
        seed = derive_seed(self.seed, "mix", key(self.counts.groups[g]))
        return estimands.draw_mix(self.counts.n[:, g], len(self.p), seed)

    @cached_property
    def reference_mix(self) -> Array:
        return self.mix(self.r)

    def headline(self, g: int, mix: Array | None = None) -> dict[str, Gap]:
        """The total gap and, where there are strata, the direct and indirect ones."""
        gaps = {"total": estimands.direct(self.fits["total"].p, g, self.r, EVERYBODY)}
        if self.counts.stratified:
            weights, mixes = (
                self.counts.weights,
                (self.mix(g) if mix is None else mix, self.reference_mix),
            )
            gaps["direct"] = estimands.direct(self.p, g, self.r, weights)
            gaps["indirect"] = estimands.indirect(self.p, g, self.r, weights, *mixes)
        return gaps

    def raw_rates(self, g: int, weights: Array, among: Array) -> float:
        """The average of the observed rates over some strata that the group applied to."""
        used = among & (self.counts.n[:, g] > 0) & (weights > 0)
        if not used.any():
            return np.nan
        return float(
            np.average(self.counts.y[used, g] / self.counts.n[used, g], weights=weights[used])
        )

    def raw_direct(self, g: int, weights: Array) -> float:
        shared = self.counts.shared(g, self.r)
        return self.raw_rates(g, weights, shared) - self.raw_rates(self.r, weights, shared)

    def raw_total(self, g: int, mix: Array, reference_mix: Array) -> float:
        anywhere = np.ones(len(mix), bool)
        return self.raw_rates(g, mix, anywhere) - self.raw_rates(self.r, reference_mix, anywhere)

    def checked_mixing(self, draws: Array, name: str, effect: str = "direct") -> dict[str, float]:
        """R-hat and ESS of a reported average, which must pass the gate as its fit did."""
        if np.abs(draws).max() < 1e-12:
            return {}  # with one stratum, the indirect effect is zero by construction
        table = gate.mixing(gate.AVERAGE, [name], draws.reshape(self.fits[effect].chains, -1, 1))
        if failures := gate.mixing_failures(table):
            raise GateError(
                f"Cycle {self.counts.cycle}, {self.model} model: {'; '.join(failures)}."
                " Raise `sampler.draws` and run again."
            )
        return {column: table[column].item() for column in gate.MIXING}

    def average_row(
        self,
        g: int,
        estimand: str,
        draws: Gap,
        raw: float,
        unsupported: float,
        effect: str = "direct",
    ) -> dict[str, Any]:
        row: dict[str, Any] = {**self.names(g), "estimand": estimand, **self.summarise(draws)}
        row |= {
            "reference_rate": draws.base.mean(),
            "raw": raw,
            "unsupported": unsupported,
            "note": "",
        }
        row |= self.checked_mixing(draws.gap, f"the {estimand} gap of {row['group']}", effect)
        if np.isnan(raw):
            return row | {"verdict": "", "note": NO_OVERLAP}
        if self.model == "independent" and abs(row["mean"] - raw) > MAX_PRIOR_PULL:
            return row | {"verdict": "", "note": PULLED}
        return row
