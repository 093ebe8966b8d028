"""What the gate looks at in a fit's draws, and what it makes of them."""

from collections.abc import Iterator
from itertools import compress, product

import numpy as np

from evenhand.core.arrays import Array, average, expit
from evenhand.core.counts import Counts
from evenhand.fitting import gate
from evenhand.models.family import Dimensions, Labels, Program

WATCHED = 4
MANY = {"stratum", "parent", "term"}  # dimensions whose quantities are gated as cells


def _parameters(
    draws: dict[str, Array], dims: Dimensions, labels: Labels, counts: Counts
) -> Iterator[gate.Quantities]:
    for name in [name for name in dims if name != "log_prior"]:
        # Stan writes the first index fastest.
        elements = [e[::-1] for e in product(*(labels[dim] for dim in reversed(dims[name])))]
        names = [f"{name}[{', '.join(filter(None, e))}]".removesuffix("[]") for e in elements]
        kind = gate.CELL if MANY.intersection(dims[name]) and counts.stratified else gate.SHARED
        # A weight with nothing to differ from, as in a lone stratum, is zero by construction.
        if (used := np.array(draws[name].any((0, 1)) | (name == "log_odds"))).all():
            yield kind, names, draws[name]
        elif used.any():
            yield kind, list(compress(names, used)), draws[name][..., used]


def _averages(log_odds: Array, counts: Counts) -> gate.Quantities:
    """Against the largest group, so that a new `reference` refits nothing."""
    by_group, n = np.split(log_odds, len(counts.groups), axis=2), counts.n
    largest = int(n.sum(0).argmax())
    base, gaps = expit(by_group[largest].astype(float)), {}
    for g, group in counts.others(counts.groups[largest]):
        each = expit(by_group[g].astype(float)) - base
        gaps[f"gap[{group}]"] = average(each, counts.weights)
        if counts.stratified:
            gaps[f"own_gap[{group}]"] = average(each, n[:, g])
    return gate.AVERAGE, list(gaps), np.stack(list(gaps.values()), -1)


class Judgement:
    """Of draws shaped chain × draw × element."""

    def __init__(
        self,
        draws: dict[str, Array],
        statistics: dict[str, Array],
        program: Program,
        counts: Counts,
    ) -> None:
        self.dims = {name: own for name, own in program.variables.items() if name in draws}
        cells, labels = program.cells(counts), program.coordinates(counts)
        found = [*_parameters(draws, self.dims, labels, cells), _averages(draws["log_odds"], cells)]
        self.parameters = gate.mixing(*found)
        self.verdict = gate.judge(self.parameters, statistics)
        self.series = {n: values[..., i] for _, names, values in found for i, n in enumerate(names)}

    @property
    def worst_mixed(self) -> list[str]:
        worst = self.parameters.rhat.fillna(np.inf).nlargest(WATCHED).index
        return list(self.parameters.parameter[worst])

    @property
    def all_move(self) -> bool:
        return bool((self.parameters[["ess_bulk", "ess_tail"]] >= gate.MIN_ESS).all(axis=None))

    @property
    def wants_more_draws(self) -> bool:
        """No number of further draws mends a divergence."""
        if self.verdict["passed"]:
            return not gate.has_room(self.parameters)
        return not self.verdict["divergences"] and self.verdict["min_bfmi"] >= gate.MIN_BFMI
