"""The default model: strata and groups share what they can, and a stratum may be an exception."""

import numpy as np
from pydantic import Field

from evenhand.core.blocks import Block
from evenhand.core.counts import Counts
from evenhand.models.family import CELLS, Centre, Data, Dimensions, Family, Guesses, Program, Scale
from evenhand.models.pooled_pilot import direct_pilot, total_pilot, zero_sum_axes

LOCAL_MOST, LOCAL_SLOPE = 3.0, 2.0  # a local scale is logistic in a standard normal


class PooledPriors(Block):
    mu_mean: Centre = Field(0, description="Mean of the overall log-odds `mu`.")
    mu_sd: Scale = Field(1.5, description="Its sd.")
    b_sd: Scale = Field(1, description="Sd of the groups' effects `b`.")
    gamma_sd: Scale = Field(10, description="Sd of the effect of a stratum's composition.")
    sigma_log_mean: float = Field(
        0, ge=-3, le=2, description="Log-scale mean of the strata's spread `sigma`."
    )
    sigma_log_sd: float = Field(0.5, ge=0.01, le=1, description="Its log-scale sd.")
    tau_sd: Scale = Field(0.5, description="Half-normal scale of the interaction `tau`.")
    local_median: float = Field(
        0.03, ge=1e-6, le=1, description="Median of the local scale that lets one stratum differ."
    )


def _sizes(counts: Counts) -> np.ndarray:
    return counts.n.sum(0) / counts.n.sum()


def _prepare_total(counts: Counts, data: Data) -> tuple[Data, Guesses]:
    own: Data = {"size": _sizes(counts)}
    return own | total_pilot(data | own).data, {"raw": (0.0, np.ones(data["G"]))}


def _prepare_direct(counts: Counts, data: Data) -> tuple[Data, Guesses]:
    strata, groups = counts.n.shape
    share, axes = counts.n / counts.n.sum(1, keepdims=True), zero_sum_axes(groups)
    own: Data = {
        "local_most": LOCAL_MOST,
        "local_slope": LOCAL_SLOPE,
        "K": 1 if groups == 2 else groups,
        "share": share - share.mean(0),
        "b_axes": axes - _sizes(counts) @ axes,
    }
    pilot = direct_pilot(data | own)
    shapes: dict[str, tuple[int, ...]] = {
        "mu_raw": (),
        "b_raw": (groups - 1,),
        "gamma_raw": (groups - 1,),
    }
    shapes |= {"a_raw": (strata,), "cell_raw": (strata, groups)}
    standard: Guesses = {name: (0.0, np.ones(shape)) for name, shape in shapes.items()}
    return own | pilot.data, standard | pilot.guesses


def _describe(p: PooledPriors, stratified: bool) -> str:
    local = f"{LOCAL_MOST:g}·logistic(logit({p.local_median:g}/{LOCAL_MOST:g}) + {LOCAL_SLOPE:g}u)"
    direct = [
        "direct  a[d] + b[g] + √(tau² + s[g,d]²)·z[g,d]",
        "a[d]  ~ normal(mu + share[d]·gamma, sigma)",
        f"s     = {local}",
        "z, u  ~ normal(0, 1)",
        f"gamma ~ normal(0, {p.gamma_sd:g}), sums to 0",
        f"sigma ~ lognormal({p.sigma_log_mean:g}, {p.sigma_log_sd:g})",
        f"tau   ~ half-normal(0, {p.tau_sd:g})",
    ]
    shared = [
        f"mu    ~ normal({p.mu_mean:g}, {p.mu_sd:g})",
        f"b     ~ normal(0, {p.b_sd:g}), averages 0 over people",
    ]
    return "\n".join(["total   mu + b[g]", *(direct if stratified else []), *shared])


_TOTAL: Dimensions = {"mu": (), "b": ("group",), **CELLS}
_DIRECT: Dimensions = {"mu": (), "sigma": (), "tau": (), "b": ("group",), "gamma": ("group",)}
FAMILY = Family(
    PooledPriors,
    {
        "total": Program("pooled_total", _TOTAL, _prepare_total, ("mu_mean", "mu_sd", "b_sd")),
        "direct": Program("pooled_direct", _DIRECT | {"a": ("stratum",), **CELLS}, _prepare_direct),
    },
    _describe,
    "The estimate for a small {stratum} is drawn toward the others', unless its own counts clearly"
    " set it apart.",
)
