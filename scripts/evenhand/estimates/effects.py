"""One cycle's fits under one model, and the headline gaps that they give."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.arrays import Array
from evenhand.counts import FEWEST_PEOPLE, Counts
from evenhand.errors import GateError
from evenhand.estimates import estimands
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import Summariser
from evenhand.files import derive_seed
from evenhand.fitting import gate
from evenhand.fitting.draws import Rates
from evenhand.labels import key
from evenhand.verdicts import Observed

MAX_PRIOR_PULL = 0.01
NO_OVERLAP = "No verdict: the group and the reference share none of these strata."
PULLED = "No verdict: the independent priors move this average over a point from the raw rates."
FEW_PEOPLE = f"No verdict: one group's rows come from fewer than {FEWEST_PEOPLE} different people."
NOT_BORNE_OUT = "The observed counts do not bear out the model's verdict, so it is left open."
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
    def chains(self) -> int:
        return next(iter(self.fits.values())).chains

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
        """The total gap and, where there are strata, the two ways to split it."""
        gaps = {"total": estimands.direct(self.fits["total"].p, g, self.r, EVERYBODY)}
        return gaps | self.splits(g, mix) if self.counts.stratified else gaps

    def splits(self, g: int, mix: Array | None = None) -> dict[str, Gap]:
        p, r, weights = self.p, self.r, self.counts.weights
        mixes = self.mix(g) if mix is None else mix, self.reference_mix
        return {
            "direct": estimands.direct(p, g, r, weights),
            "indirect": estimands.indirect(p, g, r, weights, *mixes),
            "choice": estimands.choice(p, r, *mixes),
            "within": estimands.direct(p, g, r, mixes[0]),
        }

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

    def checked_mixing(self, draws: Array, name: str) -> dict[str, float]:
        """R-hat and ESS of a reported average, which must pass the gate as its fit did."""
        if np.abs(draws).max() < 1e-12:
            return {}  # with one stratum, the indirect effect is zero by construction
        table = gate.mixing(gate.AVERAGE, [name], draws.reshape(self.chains, -1, 1))
        if failures := gate.mixing_failures(table):
            raise GateError(
                f"Cycle {self.counts.cycle}, {self.model} model: {'; '.join(failures)}."
                " Raise `sampler.draws` and run again."
            )
        return {column: table[column].item() for column in gate.MIXING}

    def average_row(
        self, g: int, estimand: str, draws: Gap, observed: Observed, unsupported: float
    ) -> dict[str, Any]:
        """An average's summary, with only the verdict and sign that the counts bear out."""
        repeats = self.counts.repeats(g, self.r)
        row: dict[str, Any] = (
            self.names(g) | {"estimand": estimand} | self.summarise(draws, repeats)
        )
        row |= {
            "reference_rate": draws.base.mean(),
            "raw": observed.raw,
            "unsupported": unsupported,
        }
        row |= self.checked_mixing(draws.gap, f"the {estimand} gap of {row['group']}")
        reasons = {
            NO_OVERLAP: np.isnan(observed.raw),
            FEW_PEOPLE: self.counts.too_few_people(g, self.r),
            PULLED: self.model == "independent"
            and abs(row["mean"] - observed.raw) > MAX_PRIOR_PULL,
        }
        for note, applies in reasons.items():
            if applies:
                return row | {"verdict": "", "sign": "", "note": note}
        said = observed.support(row["verdict"], self.summarise.meaningful).item()
        sign = observed.support_sign(self.summarise.sign(draws.gap, repeats)).item()
        note = NOT_BORNE_OUT if said != row["verdict"] else ""
        return row | {"verdict": said, "sign": sign, "note": note}
