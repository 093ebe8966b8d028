"""Gaussian approximations to the pooled models, found in milliseconds.

They give the sampler its coordinates, starting point and first metric. They are never reported,
and the posterior is the same whatever they return.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evenhand.core.arrays import Array, expit, logit

ROUNDS = 7
GRID = np.linspace(-4, 4, 13)
LOCAL_GRID = np.linspace(-4, 5, 19)[:, None, None]
NARROWEST_LOCAL = 0.25
LOCAL_PACE = 0.8  # a local scale's posterior has a wall on the right, which wants shorter steps
MANY_STRATA, HURRIED_SHARE, HURRIED_PACE = 1000, 0.01, 1.6
EXCEPTIONAL = 10  # times the variance by which a cell's counts raise its local scale


@dataclass(frozen=True)
class Pilot:
    data: dict[str, Any]  # the pilot's part of the Stan data
    guesses: dict[str, tuple[Any, Any]]  # centre and sd of the parameters that are not standard
    log_odds: Array
    variance: Any = 0.0  # of each interaction


class Layer(NamedTuple):
    """Strata or parents, each with a level, and an interaction for each group."""

    touch: Callable[[Array], tuple[Array, Array]]  # see `touching_normal`
    start: Array  # log-odds
    predictors: Array  # of the levels, centred
    axes: Array  # orthonormal, and spans the predictors' effects
    blur: Any = 0.0  # the variance with which each level is seen, beyond its cells' own


def zero_sum_axes(groups: int) -> Array:
    return np.linalg.eigh(np.eye(groups) - 1 / groups)[1][:, 1:]


def touching_normal(y: Array, n: Array, log_odds: Array) -> tuple[Array, Array]:
    """The centre and precision of the normal that touches each binomial at `log_odds`."""
    rate = expit(log_odds)
    precision = n * rate * (1 - rate)
    return log_odds + (y - n * rate) / np.maximum(precision, 1e-12), precision


def own_log_odds(y: Array, n: Array) -> Array:
    overall = (y.sum() + 0.5) / (n.sum() + 1)
    return logit((y + 2 * overall) / (n + 2))


def total_pilot(data: Mapping[str, Any]) -> Pilot:
    y, n, size = data["successes"], data["trials"], data["size"]
    level = np.outer(size, size) / data["prior_mu_sd"] ** 2
    prior = level + (np.eye(len(n)) - 1 / len(n)) / data["prior_b_sd"] ** 2
    centre = own_log_odds(y, n)
    for _ in range(5 * ROUNDS):
        response, precision = touching_normal(y, n, centre)
        covariance = np.linalg.inv(prior + np.diag(precision))
        best = covariance @ (precision * response + level.sum(1) * data["prior_mu_mean"])
        centre = centre + np.clip(best - centre, -1, 1)
    return Pilot({"centre": centre, "root": np.linalg.cholesky(covariance)}, {}, centre)


class _Solution(NamedTuple):
    density: float  # the log marginal density of the two common scales
    best: Array  # mu, gamma and b
    log_odds: Array
    residual: Array  # what each local scale must explain, when its own cells are left out
    noise: Array  # the residual's variance, without that scale


class _Approximation:
    """The direct model with normal likelihoods, and each local scale held at one value."""

    def __init__(self, data: Mapping[str, Any], layer: Layer) -> None:
        self.data, self.layer, (strata, groups) = data, layer, layer.start.shape
        self.design = np.column_stack([np.ones(strata), layer.predictors @ layer.axes])
        sds = [data["prior_mu_sd"], data["prior_gamma_sd"], data["prior_b_sd"]]
        self.prior_precision = np.diag(np.repeat(sds, [1, layer.axes.shape[1], groups - 1]) ** -2.0)
        shift = logit(data["prior_local_median"] / data["local_most"])
        self.local_grid = (
            data["local_most"] * expit(shift + data["local_slope"] * LOCAL_GRID)
        ) ** 2
        self.local = np.full((strata, data["K"]), data["prior_local_median"] ** 2)  # variances
        self.response, self.precision = layer.touch(layer.start)

    def solve(self, log_sigma: float, log_tau: float) -> _Solution:
        data, axes, (strata, levels) = self.data, self.data["b_axes"], self.design.shape
        sigma2 = np.full(strata, np.exp(2 * log_sigma)) + self.layer.blur
        pooling = 1 / (1 + (np.exp(2 * log_tau) + self.local) * self.precision)
        weight, response = self.precision * pooling, self.response - data["prior_mu_mean"]
        total, pull = weight.sum(1), (weight * response).sum(1)
        a_var = 1 / (1 / sigma2 + total)
        # Normal equations for (mu, gamma, b), with the strata's levels eliminated.
        link = np.column_stack([self.design / sigma2[:, None], -weight @ axes])
        matrix = self.prior_precision - link.T @ (a_var[:, None] * link)
        matrix[:levels, :levels] += self.design.T @ link[:, :levels]
        matrix[levels:, levels:] += axes.T @ (weight.sum(0)[:, None] * axes)
        vector = link.T @ (a_var * pull)
        vector[levels:] += (weight * response).sum(0) @ axes
        covariance = np.linalg.inv(matrix)
        best = covariance @ vector

        misfit = (weight * response**2).sum() - a_var @ pull**2 - vector @ best
        volume = np.log(pooling).sum() + np.log(a_var / sigma2).sum() - np.linalg.slogdet(matrix)[1]
        sigma_z = (log_sigma - data["prior_sigma_log_mean"]) / data["prior_sigma_log_sd"]
        tau_z = np.exp(log_tau) / data["prior_tau_sd"]
        density = (volume - misfit - sigma_z**2 - tau_z**2) / 2 + log_tau

        residual = response - (a_var * (pull + link @ best))[:, None] - axes @ best[levels:]
        log_odds = self.response - pooling * residual
        noise = 1 / np.maximum(self.precision, 1e-9) + np.exp(2 * log_tau)
        if data["K"] == 1:  # one scale for the stratum, which its gap informs, and its level too
            gap, noise = np.diff(axes, axis=0).item(), noise.mean(1)
            level = (response - axes @ best[levels:]).mean(1) - self.design @ best[:levels]
            residual = np.column_stack([np.diff(residual) / np.sqrt(2), level * np.sqrt(2)])
            noise = np.column_stack([noise, noise + 2 * sigma2])
            fit_var = np.array([gap**2 * covariance[-1, -1] / 2, 0])
        else:
            reach = a_var[:, None] * link
            fit_var = (a_var + (reach @ covariance * reach).sum(1))[:, None]
            fit_var = fit_var + 2 * reach @ covariance[:, levels:] @ axes.T
            fit_var += (axes @ covariance[levels:, levels:] * axes).sum(1)
        unexplained = np.maximum(1 - fit_var / (noise + self.local), 1e-9)
        return _Solution(
            density, best, log_odds, residual / unexplained, noise + fit_var / unexplained
        )

    def _local_chances(self, solution: _Solution) -> tuple[Array, float]:
        """The posterior over `LOCAL_GRID`, and what mixing over it adds to the log density."""

        def misfit(local: Array) -> Array:
            variance = solution.noise + local
            each = np.log(variance) + solution.residual**2 / variance
            return each.sum(-1, keepdims=True) if self.data["K"] == 1 else each

        heights = -(LOCAL_GRID**2 + misfit(self.local_grid)) / 2
        chances = np.exp(heights - heights.max(0))
        gain = heights.max(0) + np.log(chances.sum(0)) + misfit(self.local) / 2
        return chances / chances.sum(0), gain.sum()

    def sigma_density(self, log_sigma: float, log_tau: float) -> float:
        return self.solve(log_sigma, log_tau).density

    def tau_density(self, log_tau: float, log_sigma: float) -> float:
        solution = self.solve(log_sigma, log_tau)
        return solution.density + self._local_chances(solution)[1]

    def improve(self, log_sigma: float, log_tau: float) -> tuple[_Solution, Array]:
        """Update the local scales and the normals. Return the solution and u's chances."""
        solution = self.solve(log_sigma, log_tau)
        chances, _ = self._local_chances(solution)
        weights = chances / (solution.noise[:, : self.data["K"]] + self.local_grid)
        # Half a step, or two cells that disagree would pass the blame back and forth.
        self.local = (self.local + (weights * self.local_grid).sum(0) / weights.sum(0)) / 2
        solution = self.solve(log_sigma, log_tau)
        self._touch(solution)
        return solution, chances

    def allow_for_exceptions(self, chances: Array, log_sigma: float, log_tau: float) -> None:
        """Touch a cell that may be an exception where it would then lie.

        Its normal matters most while its scale is wide. Touched at the others' rate, a cell with no
        successes would seem far more precise there than it is, and its chain would stick.
        """
        prior, held = np.exp(-(LOCAL_GRID**2) / 2), self.local
        raised = ((chances - prior / prior.sum()) * self.local_grid).sum(0)
        self.local = np.maximum(held, EXCEPTIONAL * raised)
        for _ in range(3):
            self._touch(self.solve(log_sigma, log_tau))
        self.local = held

    def _touch(self, solution: _Solution) -> None:
        self.response, self.precision = self.layer.touch(np.clip(solution.log_odds, -25, 25))


def zoom(density: Callable[[float], float], centre: float, spread: float) -> tuple[float, float]:
    """Mean and sd of a log scale on a grid. The sd narrows only once the grid has the peak."""
    points = centre + spread * GRID
    heights = np.array([density(point) for point in points])
    weights = np.exp(heights - heights.max())
    mean = np.average(points, weights=weights)
    sd = np.sqrt(np.average((points - mean) ** 2, weights=weights))
    return float(mean), float(np.clip(sd, max(spread, abs(mean - centre)) / 3, 1.5))


def softplus_guess(log_scale: tuple[float, float]) -> tuple[float, tuple[float, float]]:
    """The unit and the raw parameter's guess, for a scale whose log has this mean and sd.

    Softplus is log-like below its unit and linear above: such a posterior has a wall on the right.
    """
    unit = float(np.exp(log_scale[0]) * np.expm1(log_scale[1]))
    ends = (np.exp(log_scale[0] + side * log_scale[1]) / unit for side in (-1, 1))
    low, high = (x + np.log(-np.expm1(-x)) for x in ends)
    return unit, ((low + high) / 2, (high - low) / 2)


def gamma_pilot(design: Array, axes: Array, best: Array, prior_gain: float) -> dict[str, Array]:
    """Turn the predictors' effects so that the levels inform each on its own."""
    gain, turn = np.linalg.eigh(design.T @ design)
    pull = (best @ turn) * (gain + prior_gain)
    return {"gamma_pull": pull, "gamma_axes": axes @ turn, "gamma_gain": np.maximum(gain, 0)}


def local_paces(u: Array) -> Array:
    """The likeliest exceptions stride further, to cross to where they are none and back.

    Where two groups share a local scale, it can also explain an outlying level, and among many
    strata the slowest such crossing decides the chains' length. Elsewhere the smaller step size
    that long strides force costs more than they gain.
    """
    strata, scales = u.shape
    hurried = int(HURRIED_SHARE * strata) if strata >= MANY_STRATA and scales == 1 else 0
    rank = (-u).argsort(None).argsort().reshape(u.shape)
    return np.where(rank < hurried, HURRIED_PACE, LOCAL_PACE)


def direct_pilot(data: Mapping[str, Any], layer: Layer) -> Pilot:
    model = _Approximation(data, layer)
    sigma = data["prior_sigma_log_mean"], data["prior_sigma_log_sd"]
    tau = float(np.log(data["prior_tau_sd"] / 2)), 1.0
    model.improve(sigma[0], tau[0])
    for _ in range(ROUNDS):
        sigma = zoom(partial(model.sigma_density, log_tau=tau[0]), *sigma)
        tau = zoom(partial(model.tau_density, log_sigma=sigma[0]), *tau)
        solution, chances = model.improve(sigma[0], tau[0])

    model.allow_for_exceptions(chances, sigma[0], tau[0])
    u = (chances * LOCAL_GRID).sum(0)
    u_sd = np.sqrt((chances * (LOCAL_GRID - u) ** 2).sum(0)).clip(min=NARROWEST_LOCAL)
    level_noise = float(np.median(layer.blur + 1 / np.maximum(model.precision.sum(1), 1e-2)))
    level_var = np.exp(2 * sigma[0]) + np.exp(2 * tau[0]) / data["G"] + level_noise
    mu, gamma = solution.best[0], solution.best[1 : model.design.shape[1]]
    prior_gain, (tau_unit, tau_raw) = level_var / data["prior_gamma_sd"] ** 2, softplus_guess(tau)
    return Pilot(
        {
            "response": model.response,
            "precision": model.precision,
            "mu_guess": data["prior_mu_mean"] + mu,
            **gamma_pilot(model.design[:, 1:], layer.axes, gamma, prior_gain),
            "level_noise": level_noise,
            "tau_unit": tau_unit,
        },
        {"tau_raw": tau_raw, "log_sigma": sigma, "u": (u, local_paces(u) * u_sd)},
        solution.log_odds,
        np.exp(2 * tau[0]) + model.local,
    )


def strata_layer(y: Array, n: Array, share: Array) -> Layer:
    axes = zero_sum_axes(n.shape[1])
    return Layer(partial(touching_normal, y, n), own_log_odds(y, n), share - share.mean(0), axes)
