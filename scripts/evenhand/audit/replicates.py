"""The calibration's verdicts on simulated outcomes, which chance can tip on another machine."""

import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd

from evenhand.jobs.job import Job
from evenhand.jobs.replicates import refit_simulated
from evenhand.simulation.ladder import RUNGS
from evenhand.storage.manifest import MOST_REPLICATES
from evenhand.storage.tables import read_table, write_table
from evenhand.workflow.steps import Step

MAX_Z, ESS = 5, 2000


def replicates_in(results: Path) -> int:
    """On each rung, by the stored verdicts themselves."""
    numbers: set[int] = set()
    for path in results.glob("**/calibration/*/replicates.csv"):
        with suppress(ValueError, KeyError, AttributeError):  # it will be named as it is compared
            numbers.update(read_table(path).replicate)
    return min(-(-len(numbers) // len(RUNGS)), MOST_REPLICATES)


def _verdicts_if_sure_at(step: Step, probability: float) -> pd.DataFrame:
    meaningful = step.settings["meaningful"].model_copy(update={"probability": probability})
    with tempfile.TemporaryDirectory(prefix="evenhand-") as scratch:
        output = SimpleNamespace(replicates=Path(scratch, "replicates.csv"))
        refit_simulated(Job(None, output, 1), **step.settings | {"meaningful": meaningful})
        return read_table(output.replicates)


def allow_close_calls(stored: Path, made: Path, step: Step) -> None:
    """Take the stored verdict wherever the refit is within Monte Carlo error of giving it."""
    theirs, ours = read_table(stored), read_table(made)
    if list(theirs) != list(ours) or len(theirs) != len(ours):
        return
    sure = step.settings["meaningful"].probability
    error = MAX_Z * np.sqrt(2 * sure * (1 - sure) / ESS)
    lax, strict = (_verdicts_if_sure_at(step, sure + side * error) for side in (-1, 1))
    close = (theirs.verdict == lax.verdict) | (theirs.verdict == strict.verdict)
    ours["verdict"] = ours.verdict.mask(close, theirs.verdict)
    close = theirs.strata_alarms.between(strict.strata_alarms, lax.strata_alarms).fillna(False)
    ours["strata_alarms"] = ours.strata_alarms.mask(close, theirs.strata_alarms)
    write_table(ours, made)
