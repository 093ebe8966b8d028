"""Which Stan program fits each model and effect, and what it needs to start."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.arrays import Array, logit
from evenhand.counts import Counts
from evenhand.fitting.pilot import direct_pilot, total_pilot, zero_sum_axes

# A local scale is logistic in a standard normal, with this ceiling and slope.
LOCAL_SCALE = {"local_most": 3.0, "local_slope": 2.0}

# The variables that are kept from each program, with their dimensions.
_CELLS = {"log_odds": ("stratum", "group"), "log_prior": ()}
VARIABLES: dict[str, dict[str, tuple[str, ...]]] = {
    "independent": _CELLS,
    "pooled_total": {"mu": (), "b": ("group",), **_CELLS},
    "pooled_direct": {
        "mu": (),
        "sigma": (),
        "tau": (),
        "b": ("group",),
        "gamma": ("group",),
        "a": ("stratum",),
        **_CELLS,
    },
}


@dataclass(frozen=True)
class Problem:
    """Stan's data, and a guess at each parameter's centre and sd on the sampler's scale."""

    data: dict[str, Any]
    guesses: dict[str, tuple[Any, Any]]  # in the order of the parameters block

    @property
    def inverse_metric(self) -> Array:
        return np.concatenate([np.ravel(sd, order="F") ** 2 for _, sd in self.guesses.values()])

    def starting_point(self, rng: np.random.Generator) -> dict[str, Any]:
        return {name: rng.normal(centre, sd) for name, (centre, sd) in self.guesses.items()}


def program_for(model: str, effect: str) -> str:
    return model if model == "independent" else f"{model}_{effect}"


def _separate_cells(y: Array, n: Array, mean: float, sd: float) -> tuple[Array, Array]:
    """Each cell's rough posterior under a normal prior of its own."""
    rate = (y + 0.5) / (n + 1)
    precision = n * rate * (1 - rate)
    variance = 1 / (precision + sd**-2)
    return variance * (precision * logit(rate) + mean / sd**2), np.sqrt(variance)


def pose(program: str, counts: Counts, priors: dict[str, float]) -> Problem:
    """Counts that have no outcomes give the prior alone."""
    strata, groups = counts.n.shape
    y, n = (0 * counts.n, 0 * counts.n) if counts.successes is None else (counts.y, counts.n)
    data: dict[str, Any] = {
        "D": strata,
        "G": groups,
        "trials": n.T.ravel(),
        "successes": y.T.ravel(),
    }
    data |= {f"prior_{name}": value for name, value in priors.items()}
    if program == "independent":
        cells = data["successes"], data["trials"], priors["cell_mean"], priors["cell_sd"]
        return Problem(data, {"log_odds": _separate_cells(*cells)})
    size = counts.n.sum(0) / counts.n.sum()
    if program == "pooled_total":
        data["size"] = size
        return Problem(data | total_pilot(data).data, {"raw": (0.0, np.ones(groups))})

    share, axes = counts.n / counts.n.sum(1, keepdims=True), zero_sum_axes(groups)
    scales = 1 if groups == 2 else groups
    data |= LOCAL_SCALE | {
        "K": scales,
        "share": share - share.mean(0),
        "b_axes": axes - size @ axes,
    }
    pilot = direct_pilot(data)
    shapes = {"tau_raw": (), "log_sigma": (), "mu_raw": (), "b_raw": groups - 1}
    shapes |= {"gamma_raw": groups - 1, "a_raw": strata, "u": (strata, scales), "cell_raw": n.shape}
    standard = {name: (0.0, np.ones(shape)) for name, shape in shapes.items()}
    return Problem(data | pilot.data, standard | pilot.guesses)
