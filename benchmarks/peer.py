"""The peer's side of the speed benchmark: the pooled models in bambi, sampled by nutpie.

It runs in an environment of its own. Usage: peer.py COUNTS.csv REFERENCE
For each cycle it fits both models, checks them, computes the total, direct, indirect and
per-stratum gaps, and prints the smallest ESS of the headline gaps.
"""

import os
import sys
from typing import Any

import arviz as az
import bambi as bmb
import numpy as np
import pandas as pd
from scipy.special import expit

OUTCOME = "p(successes, trials)"


def fit(formula: str, cells: pd.DataFrame, priors: dict[str, Any]) -> Any:
    priors = {
        "Intercept": bmb.Prior("Normal", mu=0, sigma=1.5),
        "S(group)": bmb.Prior("Normal", mu=0, sigma=1),
        **priors,
    }
    model = bmb.Model(formula, cells, family="binomial", priors=priors)
    trace = model.fit(
        draws=1000,
        tune=300,
        chains=4,
        cores=os.cpu_count(),  # PyMC would take half of them
        inference_method="nutpie",
        random_seed=1,
        progressbar=False,
    )
    az.rhat(trace)
    az.ess(trace, method="bulk")
    az.ess(trace, method="tail")
    return trace["posterior"]


def group_log_odds(posterior: Any) -> Any:
    effects = posterior["S(group)"].values.reshape(4000, -1)
    level = posterior["Intercept"].values.reshape(4000, 1)
    return level + np.column_stack([effects, -effects.sum(1)])


def headline_gaps(cells: pd.DataFrame, reference: str) -> list[Any]:
    rng = np.random.default_rng(1)
    trials = cells.pivot(index="stratum", columns="group", values="trials").fillna(0)
    share = trials.div(trials.sum(axis=1), axis=0)
    share = (share - share.mean()).iloc[:, 1:]
    share.columns = [f"share{i}" for i in range(share.shape[1])]
    totals = cells.groupby("group", as_index=False)[["successes", "trials"]].sum()
    overall = expit(group_log_odds(fit(f"{OUTCOME} ~ S(group)", totals, {})))

    cells = cells.join(share, on="stratum").assign(cell=lambda c: c.stratum + "|" + c.group)
    priors = {
        "1|stratum": bmb.Prior("Normal", mu=0, sigma=bmb.Prior("LogNormal", mu=0, sigma=0.5)),
        "1|cell": bmb.Prior("Normal", mu=0, sigma=bmb.Prior("HalfNormal", sigma=0.5)),
        **{name: bmb.Prior("Normal", mu=0, sigma=3) for name in share},
    }
    formula = f"{OUTCOME} ~ S(group) + {' + '.join(share)} + (1|stratum) + (1|cell)"
    posterior = fit(formula, cells, priors)

    def by_level(term: str, levels: pd.Index) -> Any:
        values = posterior[term].reindex({posterior[term].dims[-1]: levels.to_numpy(str)})
        return np.nan_to_num(values.values.reshape(4000, -1))

    slopes = np.column_stack([posterior[name].values.ravel() for name in share])
    level = by_level("1|stratum", trials.index) + slopes @ share.to_numpy().T
    effects = group_log_odds(posterior)
    weights = (trials.sum(axis=1) / trials.to_numpy().sum()).to_numpy()

    def rates_and_total(g: int) -> tuple[Any, Any]:
        own = by_level("1|cell", trials.index + "|" + trials.columns[g])
        rates = expit(level + effects[:, [g]] + own)
        mix = rng.gamma(trials.iloc[:, g].to_numpy(), size=rates.shape)
        return rates, (mix * rates).sum(1) / mix.sum(1)

    r = list(trials.columns).index(reference)
    reference_rates, reference_total = rates_and_total(r)
    gaps = []
    for g in set(range(trials.shape[1])) - {r}:
        rates, total = rates_and_total(g)
        np.quantile(rates - reference_rates, [0.05, 0.95], axis=0)
        direct = (rates - reference_rates) @ weights
        gaps += [overall[:, g] - overall[:, r], direct, total - reference_total - direct]
    return gaps


if __name__ == "__main__":
    counts = pd.read_csv(sys.argv[1], dtype={"cycle": str, "stratum": str, "group": str})
    cycles = counts[counts.trials > 0].groupby("cycle")
    gaps = [gap for _, cells in cycles for gap in headline_gaps(cells, sys.argv[2])]
    print(min(float(az.ess(gap.reshape(4, -1))) for gap in gaps))
