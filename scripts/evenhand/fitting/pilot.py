"""A Gaussian approximation to the pooled direct model, found in milliseconds.

It gives the sampler its coordinates, starting point and first metric. It is never reported,
and the posterior is the same whatever it returns.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.arrays import Array, expit, logit

ROUNDS = 6
GRID = np.linspace(-4, 4, 13)


@dataclass(frozen=True)
class Pilot:
    data: dict[str, Any]  # the pilot's part of the Stan data
    tau_raw: tuple[float, float]  # centre and spread
    log_sigma: tuple[float, float]


class _Approximation:
    """The model with each binomial replaced by a normal that touches it at `log_odds`."""

    def __init__(
        self, successes: Array, trials: Array, share: Array, priors: Mapping[str, float]
    ) -> None:
        self.successes, self.trials, self.priors = successes, trials, priors
        strata, groups = trials.shape
        self.axes = np.linalg.eigh(np.eye(groups) - 1 / groups)[1][:, 1:]
        self.design = np.column_stack([np.ones(strata), share @ self.axes])
        sds = [priors["mu_sd"], *[priors["gamma_sd"]] * (groups - 1)]
        self.prior_precision = np.diag(np.array([*sds, *[priors["b_sd"]] * (groups - 1)]) ** -2.0)
        overall = (successes.sum() + 0.5) / (trials.sum() + 1)
        self.expand(logit((successes + 2 * overall) / (trials + 2)))

    def expand(self, log_odds: Array) -> None:
        rate = expit(log_odds)
        self.precision = self.trials * rate * (1 - rate)
        residual = self.successes - self.trials * rate
        self.response = log_odds + residual / np.maximum(self.precision, 1e-12)

    def solve(self, log_sigma: float, log_tau: float) -> tuple[float, Array, Array]:
        """Return the log marginal density, the best (mu, gamma, b), and the best log-odds."""
        sigma2, tau2 = np.exp(2 * log_sigma), np.exp(2 * log_tau)
        pooling = 1 / (1 + tau2 * self.precision)
        weight = self.precision * pooling
        response = self.response - self.priors["mu_mean"]
        total, pull = weight.sum(1), (weight * response).sum(1)
        a_var = 1 / (1 / sigma2 + total)
        # Normal equations for (mu, gamma, b), with the strata's levels eliminated.
        groups = self.design.shape[1]
        link = np.column_stack([self.design / sigma2, -weight @ self.axes])
        matrix = self.prior_precision - link.T @ (a_var[:, None] * link)
        matrix[:groups, :groups] += self.design.T @ self.design / sigma2
        matrix[groups:, groups:] += self.axes.T @ (weight.sum(0)[:, None] * self.axes)
        vector = link.T @ (a_var * pull)
        vector[groups:] += (weight * response).sum(0) @ self.axes
        best = np.linalg.solve(matrix, vector)

        misfit = (weight * response**2).sum() - a_var @ pull**2 - vector @ best
        volume = np.log(pooling).sum() + np.log(a_var / sigma2).sum() - np.linalg.slogdet(matrix)[1]
        sigma_z = (log_sigma - self.priors["sigma_log_mean"]) / self.priors["sigma_log_sd"]
        density = (volume - misfit - sigma_z**2 - tau2 / self.priors["tau_sd"] ** 2) / 2 + log_tau
        mean = (a_var * (pull + link @ best))[:, None] + self.axes @ best[groups:]
        return density, best, self.response + pooling * (mean - response)


def _zoom(density: Callable[[float], float], centre: float, spread: float) -> tuple[float, float]:
    """Mean and sd of a log scale on a grid; the sd narrows no faster than the grid resolves."""
    points = centre + spread * GRID
    heights = np.array([density(point) for point in points])
    weights = np.exp(heights - heights.max())
    mean = np.average(points, weights=weights)
    sd = np.sqrt(np.average((points - mean) ** 2, weights=weights))
    return float(mean), float(np.clip(sd, spread / 3, 1.5))


def fit_pilot(successes: Array, trials: Array, share: Array, priors: Mapping[str, float]) -> Pilot:
    model = _Approximation(successes, trials, share, priors)
    sigma = priors["sigma_log_mean"], priors["sigma_log_sd"]
    tau = float(np.log(priors["tau_sd"] / 2)), 1.0
    for _ in range(ROUNDS):
        sigma = _zoom(lambda x: model.solve(x, tau[0])[0], *sigma)  # noqa: B023
        tau = _zoom(lambda x: model.solve(sigma[0], x)[0], *tau)  # noqa: B023
        _, best, log_odds = model.solve(sigma[0], tau[0])
        model.expand(np.clip(log_odds, -20, 20))

    groups, axes, tau2 = trials.shape[1], model.axes, np.exp(2 * tau[0])
    weight = model.precision / (1 + tau2 * model.precision)
    a_var = 1 / (np.exp(-2 * sigma[0]) + weight.sum(1))

    def b_information(weights: Array, strata: Array) -> Array:
        return axes.T @ (np.diag(weights.sum(0)) - weights.T @ (strata[:, None] * weights)) @ axes

    # Along each axis, information on b is taken as gain / (tau^2 + noise): match its value and
    # its slope in tau^2 at the pilot's tau.
    b_at_pilot, b_turn = np.linalg.eigh(b_information(weight, a_var))
    nudged = model.precision / (1 + 1.01 * tau2 * model.precision)
    nudged_var = 1 / (np.exp(-2 * sigma[0]) + nudged.sum(1))
    b_nudged = np.diag(b_turn.T @ b_information(nudged, nudged_var) @ b_turn)
    b_at_pilot = np.maximum(b_at_pilot, 0)
    b_total = 0.01 * tau2 * np.abs(b_nudged) / np.maximum(b_at_pilot - b_nudged, 1e-12)

    level_noise = 1 / np.maximum(model.precision.sum(1), 1e-2)
    composition = model.design[:, 1:]
    gamma_gain, gamma_turn = np.linalg.eigh(composition.T @ composition)
    # Softplus is log-like below its unit and linear above: tau's posterior has a wall on the right.
    tau_unit = float(np.exp(tau[0]) * np.expm1(tau[1]))
    tau_low, tau_high = (np.exp(tau[0] + side * tau[1]) / tau_unit for side in (-1, 1))
    raw_low, raw_high = (x + np.log(-np.expm1(-x)) for x in (tau_low, tau_high))
    data = {
        "response": model.response,
        "precision": model.precision,
        "mu_guess": priors["mu_mean"] + best[0],
        "gamma_guess": axes @ best[1:groups],
        "b_guess": axes @ best[groups:],
        "b_axes": axes @ b_turn,
        "gamma_axes": axes @ gamma_turn,
        "b_noise": np.maximum(b_total - tau2, 1e-12),
        "b_gain": b_at_pilot * np.maximum(b_total, tau2),
        "gamma_gain": np.maximum(gamma_gain, 0),
        "level_noise": float(np.median(level_noise)),
        "tau_unit": tau_unit,
    }
    return Pilot(data, ((raw_low + raw_high) / 2, (raw_high - raw_low) / 2), sigma)
