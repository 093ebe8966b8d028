"""Bias, coverage, false alarms and detection, on simulated data with known effects.

Usage: calibration.py [DATA SETS FOR EACH DESIGN]    Prints the tables in docs/calibration.md.
Each data set's result is kept in benchmarks/work/, so a stopped study resumes.
"""

import json
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd

from evenhand.arrays import Array
from evenhand.config.settings import Meaningful, Priors, Sampler
from evenhand.counts import Counts
from evenhand.estimates import estimands
from evenhand.estimates.effects import MAX_PRIOR_PULL, Effects
from evenhand.estimates.summary import Summariser
from evenhand.files import derive_seed, digest
from evenhand.fitting.draws import Rates
from evenhand.fitting.fit import fit
from evenhand.fitting.programs import program_for
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.simulation.design import Design
from evenhand.simulation.generator import REFERENCE, simulate
from evenhand.small_samples.indices import indices
from evenhand.verdicts import HIGHER, LOWER
from evenhand.workflow.provenance import code_digest

DESIGNS = {
    "selective": Design(strata=60, size=100, rate=0.1, shares=[0.9, 0.1]),
    "courses": Design(strata=150, size=40, rate=0.85, shares=[0.92, 0.08]),
    "tiny and sorted": Design(strata=200, size=10, rate=0.5, shares=[0.5, 0.5], sorting=1.5),
    "skewed": Design(strata=40, size=100, shares=[0.75, 0.25], skew=1.5, outliers=3, size_sd=0.8),
    "real effects": Design(
        strata=30, size=200, rate=0.4, shares=[0.7, 0.3], direct=[-8], interaction=0.3
    ),
    "rogue strata": Design(strata=30, size=150, rate=0.4, shares=[0.7, 0.3], rogue=3),
}
INDICES = {
    "disparity index": "disparity_flag",
    "four-fifths": "four_fifths_flag",
    "PPG-1": "ppg1_flag",
}
MODELS = ["pooled", "independent"]
SUMMARISE = Summariser(0.9, Meaningful())
WORK = Path(__file__).parent / "work" / "calibration"


def alarms(raised: Array, counts: Counts, true_gaps: Array) -> dict[str, int]:
    """Among strata where both groups applied: those with no true gap, and with a meaningful one."""
    shared = (counts.n > 0).all(1)
    null, real = shared & (np.abs(true_gaps) < 1e-9), shared & (true_gaps < -0.03)
    totals = {"null": null, "false": null & raised, "real": real, "found": real & raised}
    return {name: int(strata.sum()) for name, strata in totals.items()}


def model_result(counts: Counts, model: str, seed: int, truth: pd.DataFrame) -> dict[str, Any]:
    priors = getattr(Priors(), model).model_dump()
    result = fit(
        counts, model, "direct", priors, Sampler(), derive_seed(seed, model), ensure_toolchain()
    )
    rates = Rates.from_log_odds(result.posterior["log_odds"])
    effects = Effects(counts, model, REFERENCE, {"direct": rates}, SUMMARISE, seed)
    gaps = {
        "direct": estimands.direct(rates.p, 1, 0, counts.weights),
        "indirect": estimands.indirect(
            rates.p, 1, 0, counts.weights, effects.mix(1), effects.mix(0)
        ),
    }
    row = {"method": model, "passed": result.passed, "retried": len(result.attempts) > 1}
    overall = truth[truth.stratum == ""].set_index("estimand").value
    for name, gap in gaps.items():
        summary = SUMMARISE(gap)
        row[f"{name}_error"] = 100 * (summary["mean"] - overall[name])
        row[f"{name}_covered"] = bool(summary["lower"] <= overall[name] <= summary["upper"])
    direct = SUMMARISE(gaps["direct"])
    pulled = abs(direct["mean"] - effects.raw_direct(1, counts.weights)) > MAX_PRIOR_PULL
    withheld = model == "independent" and pulled
    alarming = [LOWER, HIGHER]
    row["overall_alarm"] = bool(direct["verdict"] in alarming and not withheld)
    raised = np.isin(SUMMARISE.judge(estimands.in_strata(rates.p, 1, 0))["verdict"], alarming)
    return row | alarms(raised, counts, truth[truth.stratum != ""].value.to_numpy())


def data_set(name: str, seed: int) -> list[dict[str, Any]]:
    design = DESIGNS[name].model_copy(update={"seed": seed})
    programs = [str(ensure_toolchain().built(program_for(model, "direct"))) for model in MODELS]
    saved = WORK / digest(design, programs, code_digest("fitting"), Sampler(), Priors())
    if not saved.exists():
        [simulated] = simulate(design)
        counts, truth = simulated.counts, pd.DataFrame(simulated.truth)
        rows = [model_result(counts, model, seed, truth) for model in MODELS]
        flags, overall = (
            indices(counts.y, counts.n),
            indices(counts.overall().y, counts.overall().n),
        )
        rows += [
            {"method": index, "overall_alarm": bool(overall[flag][0, 1] == 1)}
            | alarms(flags[flag][:, 1] == 1, counts, truth[truth.stratum != ""].value.to_numpy())
            for index, flag in INDICES.items()
        ]
        saved.write_text(json.dumps([{"design": name} | row for row in rows]))
    return json.loads(saved.read_text())


def report(results: pd.DataFrame) -> None:
    print(
        "| design | method | bias, direct | bias, indirect | coverage, direct | coverage, indirect",
        end="",
    )
    print(" | alarm overall | false alarms in strata | real gaps found |\n" + "| --- " * 9 + "|")
    for (design, method), own in results.groupby(["design", "method"], sort=False):
        cells = [design, method]
        for column, style in (("error", "+.2f"), ("covered", ".1%")):
            values = [
                own[f"{name}_{column}"].astype(float).mean() for name in ("direct", "indirect")
            ]
            cells += ["" if np.isnan(value) else format(value, style) for value in values]
        cells.append(f"{own.overall_alarm.mean():.1%}")
        for hits, strata, style in (("false", "null", ".2%"), ("found", "real", ".0%")):
            total = own[strata].sum()
            cells.append(format(own[hits].sum() / total, style) if total else "")
        print("| " + " | ".join(cells) + " |")
    for model, own in results[results.method.isin(MODELS)].groupby("method"):
        errors = own.groupby("design")[["direct_error", "indirect_error"]].sem().max().max()
        print(
            f"{model}: {len(own)} fits, {own.retried.sum()} retried, {len(own) - own.passed.sum()}"
            f" failed the gate; standard error of a bias at most {errors:.2f} points"
        )


if __name__ == "__main__":
    WORK.mkdir(parents=True, exist_ok=True)
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    seed_of, name_of = zip(*product(seeds, DESIGNS), strict=True)
    with ProcessPoolExecutor() as pool:
        report(pd.DataFrame([row for rows in pool.map(data_set, name_of, seed_of) for row in rows]))
