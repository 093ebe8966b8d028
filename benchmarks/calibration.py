"""Bias, coverage and verdicts of the fitted models, on simulated data with known effects.

Usage: calibration.py [DATA SETS FOR EACH DESIGN] [PROCESSES]
Prints two tables in docs/calibration.md. Each data set's result is kept in benchmarks/work/, so a
stopped study resumes.
"""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from designs import DESIGNS
from evenhand.config.settings import Meaningful, Priors, Sampler
from evenhand.estimates.averages import headline_rows
from evenhand.estimates.effects import Effects, headline_draws
from evenhand.estimates.strata import judged_strata
from evenhand.estimates.summary import Summariser
from evenhand.evidence.naming import name_strata
from evenhand.evidence.own import own_evidence
from evenhand.evidence.verdicts import HIGHER, LOWER, NEGLIGIBLE
from evenhand.fitting.draws import Rates
from evenhand.fitting.fit import fit
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.models import FAMILIES
from evenhand.simulation.generator import REFERENCE, simulate
from evenhand.storage.files import derive_seed, digest
from evenhand.workflow.code import code_digest

AVERAGES = ["within", "choice", "direct", "indirect"]
# `independent` is here to show its bias, which a few designs and data sets do.
INDEPENDENT, ONE_IN = ["selective", "courses", "tiny and sorted"], 4
SUMMARISE = Summariser(0.9, Meaningful())
ROOT = Path(__file__).parent.parent
WORK = ROOT / "benchmarks" / "work" / "calibration"


def averages(effects: Effects, truth: pd.Series) -> dict[str, Any]:
    pairs = effects.pairs(1)
    rows = headline_rows(effects, 1, pairs, headline_draws(pairs))
    result = {"alarm": rows["within"]["verdict"] in (LOWER, HIGHER)}
    for name, row in rows.items():
        result[f"{name} error"] = 100 * (row["mean"] - truth[name])
        result[f"{name} covered"] = bool(row["lower"] <= truth[name] <= row["upper"])
    return result


def strata(effects: Effects, truth: pd.Series) -> dict[str, int]:
    """Among strata where both groups applied: the fair, and those with a gap past 3 points."""
    evidence, gaps = own_evidence(effects.counts, 1, 0), truth.to_numpy()
    rows = judged_strata(effects, 1, evidence)
    [(_, named)] = name_strata([evidence], SUMMARISE.meaningful, 0.1)
    shared = effects.counts.shared(1, 0)
    fair, unfair = shared & (np.abs(gaps) < 1e-9), shared & (gaps < -0.03)
    tallies = {
        "fair": fair,
        "accused": fair & ((named != "") | np.isin(rows["verdict"], [LOWER, HIGHER])),
        "unfair": unfair,
        "found": unfair & ((named == LOWER) | (rows["verdict"] == LOWER)),
        "cleared": unfair & (rows["verdict"] == NEGLIGIBLE),
        "covered": unfair & (rows["lower"] <= gaps) & (gaps <= rows["upper"]),
    }
    return {name: int(which.sum()) for name, which in tallies.items()}


@cache
def method() -> str:
    programs = [path.read_text() for path in sorted((ROOT / "stan").glob("*.stan"))]
    return digest(
        programs,
        code_digest(
            "evenhand.estimates.averages",
            "evenhand.estimates.strata",
            "evenhand.evidence.naming",
            "evenhand.fitting.fit",
            *(f"evenhand.models.{name}" for name in FAMILIES),
        ),
        Sampler(),
        Priors(),
    )


def data_set(seed: int, name: str, model: str) -> dict[str, Any]:
    design = DESIGNS[name].model_copy(update={"seed": seed})
    saved = WORK / digest(design, model, method())
    if not saved.exists():
        [simulated] = simulate(design)
        counts, truth = simulated.counts, pd.DataFrame(simulated.truth)
        priors, own_seed = getattr(Priors(), model).model_dump(), derive_seed(seed, model)
        result = fit(counts, model, "direct", priors, Sampler(), own_seed, ensure_toolchain())
        rates = Rates.from_log_odds(result.posterior["log_odds"])
        effects = Effects(counts, model, REFERENCE, {"direct": rates}, SUMMARISE, seed)
        row: dict[str, Any] = {"passed": result.passed, "retried": len(result.attempts) > 1}
        if result.passed:
            row |= averages(effects, truth[truth.stratum == ""].set_index("estimand").value)
            row |= strata(effects, truth[truth.stratum != ""].value)
        saved.write_text(json.dumps(row))
    return {"design": name, "model": model} | json.loads(saved.read_text())


def report(results: pd.DataFrame) -> None:
    for (model, design), own in results.groupby(["model", "design"], sort=False):
        cells = [
            f"{own[f'{name} error'].mean():+.2f}; {own[f'{name} covered'].astype(float).mean():.0%}"
            for name in AVERAGES
        ]
        print("| " + " | ".join([design, model, *cells, f"{own.alarm.mean():.1%}"]) + " |")
    shares = {"accused": "fair", "found": "unfair", "cleared": "unfair", "covered": "unfair"}
    for design, own in results[results.model == "pooled"].groupby("design", sort=False):
        cells = [
            f"{own[hits].sum() / own[among].sum():.1%}" if own[among].sum() else ""
            for hits, among in shares.items()
        ]
        print("| " + " | ".join([design, *cells]) + " |")
    for model, own in results.groupby("model"):
        errors = own.groupby("design")[[f"{name} error" for name in AVERAGES]].sem().max().max()
        print(
            f"{model}: {len(own)} fits, {own.retried.sum()} retried, {len(own) - own.passed.sum()}"
            f" failed the gate; standard error of a bias at most {errors:.2f} points"
        )


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 100)
    jobs = [*product(seeds, DESIGNS, ["pooled"])]
    jobs += product(seeds[::ONE_IN], INDEPENDENT, ["independent"])
    with ProcessPoolExecutor(int(sys.argv[2]) if sys.argv[2:] else None) as pool:
        report(pd.DataFrame(pool.map(data_set, *zip(*jobs, strict=True))))
