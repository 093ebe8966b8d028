"""Stages' parts, and names over a whole audit, on simulated data with known effects.

Usage: audits.py [DATA SETS]    Prints three tables in docs/calibration.md.
"""

import sys
from typing import Any

from study import SUMMARISE, fitted, remembered, run  # first: it sets NumPy's threads

# isort: split
import pandas as pd

from evenhand.core.counts import Counts
from evenhand.estimates.stages import Stage, stage_rows
from evenhand.evidence.audit import Asked, audit_names
from evenhand.simulation.design import Design
from evenhand.simulation.funnel import simulate_audit
from evenhand.simulation.generator import REFERENCE
from evenhand.storage.files import derive_seed

ONE_UNFAIR = Design(strata=12, size=250, rate=0.5, stages=3, unfair_stage=2)
FEW_EACH_CYCLE = ONE_UNFAIR.model_copy(update={"size": 50, "shares": [0.95, 0.05], "cycles": 6})
ALL_FAIR = Design(strata=12, size=400, rate=0.6, sorting=0, stages=5, characteristics=6)
COLUMNS = ["stage", "truth", "mean", "lower", "upper"]
DRAWS = 3000


def stage(name: str, counts: Counts, seed: int) -> Stage:
    if len(counts.groups) == 1:
        return Stage.unfitted(name, counts, DRAWS, seed)
    effects, fits = fitted(counts, "pooled", ["total"], seed)
    log_prior = fits["total"].posterior["log_prior"].ravel()
    return Stage(name, counts, effects.fits["total"].p[:, 0], log_prior)


def parts(design: Design) -> dict[str, Any]:
    simulation, seed = simulate_audit(design), design.seed
    truth = pd.DataFrame(simulation.parts).pivot(index="cycle", columns="outcome", values="value")
    cycles = [
        # As in a run, a cycle has one seed for all its stages.
        [
            stage(question.outcome, own[index].counts, derive_seed(seed, index))
            for question, own in simulation.questions.items()
        ]
        for index in range(design.cycles)
    ]
    rows = pd.DataFrame(stage_rows(cycles, "pooled", REFERENCE, SUMMARISE, seed))
    sizes = [first.counts.n[:, 1].sum() for first, *_ in cycles]
    rows["truth"] = rows.stage.map(sizes @ truth / sum(sizes))
    return {name: rows[name].tolist() for name in COLUMNS}


def data_set(design: Design, seed: int) -> dict[str, Any]:
    return remembered(parts, design.model_copy(update={"seed": seed}))


def accusations(seed: int) -> dict[str, Any]:
    """How many questions name anything: as one audit, and as so many folders."""
    simulation = simulate_audit(ALL_FAIR.model_copy(update={"seed": seed}))
    asked = [Asked(q, c.counts, c.counts.groups[0]) for q, [c] in simulation.questions.items()]

    def accused(lists: list[list[Asked]]) -> int:
        margins = SUMMARISE.meaningful
        names = pd.concat(rows for own in lists for rows in audit_names(own, margins, 0.1))
        return len(names[names.named != ""].drop_duplicates(["characteristic", "outcome"]))

    return {"one audit": accused([asked]), "30 folders": accused([[one] for one in asked])}


if __name__ == "__main__":
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
    for design in (ONE_UNFAIR, FEW_EACH_CYCLE):
        rows = run(data_set, [(design, seed) for seed in seeds], 0).explode(COLUMNS).infer_objects()
        for part, own in rows.groupby("stage", sort=False):
            error = 100 * (own["mean"] - own.truth)
            covered = own.truth.between(own.lower, own.upper)
            print(
                f"| {part} | {100 * own.truth.mean():+.1f} | {error.mean():+.2f} ±"
                f" {error.sem():.2f} | {covered.mean():.0%} |",
                flush=True,
            )
    for how, accused in run(accusations, [(seed,) for seed in seeds], 0).items():
        print(f"| {how} | {accused.mean():.2f} | {(accused > 0).mean():.0%} |")
