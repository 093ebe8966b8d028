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


@dataclass(frozen=True)
class Pilot:
    data: dict[str, Any]  # the pilot's part of the Stan data
    guesses: dict[str, tuple[Any, Any]]  # centre and sd of the parameters that are not standard


def zero_sum_axes(groups: int) -> Array:
    return np.linalg.eigh(np.eye(groups) - 1 / groups)[1][:, 1:]


def _touching_normal(y: Array, n: Array, log_odds: Array) -> tuple[Array, Array]:
    """The centre and precision of the normal that touches each binomial at `log_odds`."""
    rate = expit(log_odds)
    precision = n * rate * (1 - rate)
    return log_odds + (y - n * rate) / np.maximum(precision, 1e-12), precision


def _own_log_odds(y: Array, n: Array) -> Array:
    overall = (y.sum() + 0.5) / (n.sum() + 1)
    return logit((y + 2 * overall) / (n + 2))


def total_pilot(data: Mapping[str, Any]) -> Pilot:
    y, n, size = data["successes"], data["trials"], data["size"]
    level = np.outer(size, size) / data["prior_mu_sd"] ** 2
    prior = level + (np.eye(len(n)) - 1 / len(n)) / data["prior_b_sd"] ** 2
    centre = _own_log_odds(y, n)
    for _ in range(5 * ROUNDS):
        response, precision = _touching_normal(y, n, centre)
        covariance = np.linalg.inv(prior + np.diag(precision))
        best = covariance @ (precision * response + level.sum(1) * data["prior_mu_mean"])
        centre = centre + np.clip(best - centre, -1, 1)
    return Pilot({"centre": centre, "root": np.linalg.cholesky(covariance)}, {})


class _Solution(NamedTuple):
    density: float  # the log marginal density of the two common scales
    best: Array  # mu, gamma and b
    log_odds: Array
    residual: Array  # what each local scale must explain, when its own cells are left out
    noise: Array  # the residual's variance, without that scale


class _Approximation:
    """The direct model with normal likelihoods, and each local scale held at one value."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self.data, strata, groups = data, data["D"], data["G"]
        self.y, self.n = (data[name].reshape(groups, strata).T for name in ("successes", "trials"))
        self.design = np.column_stack([np.ones(strata), data["share"] @ zero_sum_axes(groups)])
        sds = [data["prior_mu_sd"], data["prior_gamma_sd"], data["prior_b_sd"]]
        self.prior_precision = np.diag(np.repeat(sds, [1, groups - 1, groups - 1]) ** -2.0)
        shift = logit(data["prior_local_median"] / data["local_most"])
        self.local_grid = (
            data["local_most"] * expit(shift + data["local_slope"] * LOCAL_GRID)
        ) ** 2
        self.local = np.full((strata, data["K"]), data["prior_local_median"] ** 2)  # variances
        self.response, self.precision = _touching_normal(
            self.y, self.n, _own_log_odds(self.y, self.n)
        )

    def solve(self, log_sigma: float, log_tau: float) -> _Solution:
        data, axes, sigma2 = self.data, self.data["b_axes"], np.exp(2 * log_sigma)
        pooling = 1 / (1 + (np.exp(2 * log_tau) + self.local) * self.precision)
        weight, response = self.precision * pooling, self.response - data["prior_mu_mean"]
        total, pull = weight.sum(1), (weight * response).sum(1)
        a_var = 1 / (1 / sigma2 + total)
        # Normal equations for (mu, gamma, b), with the strata's levels eliminated.
        groups = data["G"]
        link = np.column_stack([self.design / sigma2, -weight @ axes])
        matrix = self.prior_precision - link.T @ (a_var[:, None] * link)
        matrix[:groups, :groups] += self.design.T @ self.design / sigma2
        matrix[groups:, groups:] += axes.T @ (weight.sum(0)[:, None] * axes)
        vector = link.T @ (a_var * pull)
        vector[groups:] += (weight * response).sum(0) @ axes
        covariance = np.linalg.inv(matrix)
        best = covariance @ vector

        misfit = (weight * response**2).sum() - a_var @ pull**2 - vector @ best
        volume = np.log(pooling).sum() + np.log(a_var / sigma2).sum() - np.linalg.slogdet(matrix)[1]
        sigma_z = (log_sigma - data["prior_sigma_log_mean"]) / data["prior_sigma_log_sd"]
        tau_z = np.exp(log_tau) / data["prior_tau_sd"]
        density = (volume - misfit - sigma_z**2 - tau_z**2) / 2 + log_tau

        residual = response - (a_var * (pull + link @ best))[:, None] - axes @ best[groups:]
        log_odds = self.response - pooling * residual
        noise = 1 / np.maximum(self.precision, 1e-9) + np.exp(2 * log_tau)
        if data["K"] == 1:  # one scale for the stratum, which its one gap informs
            gap = np.diff(axes, axis=0).item()
            residual, noise = np.diff(residual) / np.sqrt(2), noise.mean(1, keepdims=True)
            fit_var = gap**2 * covariance[-1, -1] / 2
        else:
            reach = a_var[:, None] * link
            fit_var = (a_var + (reach @ covariance * reach).sum(1))[:, None]
            fit_var = fit_var + 2 * reach @ covariance[:, groups:] @ axes.T
            fit_var += (axes @ covariance[groups:, groups:] * axes).sum(1)
        unexplained = np.maximum(1 - fit_var / (noise + self.local), 1e-9)
        return _Solution(
            density, best, log_odds, residual / unexplained, noise + fit_var / unexplained
        )

    def _local_chances(self, solution: _Solution) -> tuple[Array, float]:
        """The posterior over `LOCAL_GRID`, and what mixing over it adds to the log density."""
        residual, noise = solution.residual, solution.noise
        variance, held = noise + self.local_grid, noise + self.local
        heights = -(LOCAL_GRID**2 + np.log(variance) + residual**2 / variance) / 2
        chances = np.exp(heights - heights.max(0))
        gain = heights.max(0) + np.log(chances.sum(0)) + (np.log(held) + residual**2 / held) / 2
        return chances / chances.sum(0), gain.sum()

    def sigma_density(self, log_sigma: float, log_tau: float) -> float:
        return self.solve(log_sigma, log_tau).density

    def tau_density(self, log_tau: float, log_sigma: float) -> float:
        solution = self.solve(log_sigma, log_tau)
        return solution.density + self._local_chances(solution)[1]

    def improve(self, log_sigma: float, log_tau: float) -> tuple[Array, Array]:
        """Update the local scales and the normals. Return (mu, gamma, b) and u's chances."""
        solution = self.solve(log_sigma, log_tau)
        chances, _ = self._local_chances(solution)
        weights = chances / (solution.noise + self.local_grid)
        # Half a step, or two cells that disagree would pass the blame back and forth.
        self.local = (self.local + (weights * self.local_grid).sum(0) / weights.sum(0)) / 2
        solution = self.solve(log_sigma, log_tau)
        touching = np.clip(solution.log_odds, -25, 25)
        self.response, self.precision = _touching_normal(self.y, self.n, touching)
        return solution.best, chances


def _zoom(density: Callable[[float], float], centre: float, spread: float) -> tuple[float, float]:
    """Mean and sd of a log scale on a grid. The sd narrows only once the grid has the peak."""
    points = centre + spread * GRID
    heights = np.array([density(point) for point in points])
    weights = np.exp(heights - heights.max())
    mean = np.average(points, weights=weights)
    sd = np.sqrt(np.average((points - mean) ** 2, weights=weights))
    return float(mean), float(np.clip(sd, max(spread, abs(mean - centre)) / 3, 1.5))


def direct_pilot(data: Mapping[str, Any]) -> Pilot:
    model, groups = _Approximation(data), data["G"]
    sigma = data["prior_sigma_log_mean"], data["prior_sigma_log_sd"]
    tau = float(np.log(data["prior_tau_sd"] / 2)), 1.0
    model.improve(sigma[0], tau[0])
    for _ in range(ROUNDS):
        sigma = _zoom(partial(model.sigma_density, log_tau=tau[0]), *sigma)
        tau = _zoom(partial(model.tau_density, log_sigma=sigma[0]), *tau)
        best, chances = model.improve(sigma[0], tau[0])

    u = (chances * LOCAL_GRID).sum(0)
    u_sd = np.sqrt((chances * (LOCAL_GRID - u) ** 2).sum(0)).clip(min=NARROWEST_LOCAL)
    composition, axes = model.design[:, 1:], zero_sum_axes(groups)
    gamma_gain, gamma_turn = np.linalg.eigh(composition.T @ composition)
    level_noise = float(np.median(1 / np.maximum(model.precision.sum(1), 1e-2)))
    level_var = np.exp(2 * sigma[0]) + np.exp(2 * tau[0]) / groups + level_noise
    # Softplus is log-like below its unit and linear above: tau's posterior has a wall on the right.
    tau_unit = float(np.exp(tau[0]) * np.expm1(tau[1]))
    tau_low, tau_high = (np.exp(tau[0] + side * tau[1]) / tau_unit for side in (-1, 1))
    raw_low, raw_high = (x + np.log(-np.expm1(-x)) for x in (tau_low, tau_high))
    return Pilot(
        {
            "response": model.response,
            "precision": model.precision,
            "mu_guess": data["prior_mu_mean"] + best[0],
            "gamma_pull": (best[1:groups] @ gamma_turn)
            * (gamma_gain + level_var / data["prior_gamma_sd"] ** 2),
            "gamma_axes": axes @ gamma_turn,
            "gamma_gain": np.maximum(gamma_gain, 0),
            "level_noise": level_noise,
            "tau_unit": tau_unit,
        },
        {
            "tau_raw": ((raw_low + raw_high) / 2, (raw_high - raw_low) / 2),
            "log_sigma": sigma,
            "u": (u, u_sd),
        },
    )
