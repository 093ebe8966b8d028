"""What the fitted studies share. Each data set's result is kept in benchmarks/work/, so a stopped
study resumes."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import pandas as pd

from evenhand.config.settings import Meaningful, Priors, Sampler
from evenhand.core.counts import Counts
from evenhand.estimates.effects import Effects, rates_of
from evenhand.estimates.summary import Summariser
from evenhand.fitting.fit import Fit, fit
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.models import FAMILIES
from evenhand.simulation.generator import REFERENCE
from evenhand.storage.files import derive_seed, digest
from evenhand.workflow.code import code_digest

SUMMARISE = Summariser(0.9, Meaningful())
ROOT = Path(__file__).parent.parent
WORK = ROOT / "benchmarks" / "work" / "calibration"


def fitted(
    counts: Counts, model: str, effects: list[str], seed: int
) -> tuple[Effects, dict[str, Fit]]:
    """With the default settings."""
    priors, toolchain = getattr(Priors(), model).model_dump(), ensure_toolchain()
    fits = {
        effect: fit(
            counts, model, effect, priors, Sampler(), derive_seed(seed, model, effect), toolchain
        )
        for effect in effects
    }
    rates = {effect: rates_of(own.posterior, counts, seed) for effect, own in fits.items()}
    return Effects(counts, model, REFERENCE, rates, SUMMARISE, seed), fits


@cache
def _method() -> str:
    programs = [path.read_text() for path in sorted((ROOT / "stan").glob("*.stan"))]
    modules = ["estimates.stages", "estimates.tables", "estimates.trends", "evidence.audit"]
    modules += ["fitting.fit", "simulation.funnel", *(f"models.{name}" for name in FAMILIES)]
    return digest(programs, code_digest(*(f"evenhand.{m}" for m in modules)), Sampler(), Priors())


def remembered(measure: Callable[..., Any], *arguments: Any) -> Any:
    saved = WORK / digest(measure.__name__, arguments, _method())
    if not saved.exists():
        saved.write_text(json.dumps(measure(*arguments)))
    return json.loads(saved.read_text())


def run(data_set: Callable[..., Any], jobs: Sequence[Any], processes: int) -> pd.DataFrame:
    WORK.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(processes or None) as pool:
        return pd.DataFrame(pool.map(data_set, *zip(*jobs, strict=True)))
