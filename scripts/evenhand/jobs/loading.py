"""What the jobs that estimate share. Draws are loaded only through the gate."""

import numpy as np

from evenhand.config.settings import Meaningful
from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.core.errors import GateError
from evenhand.core.phrases import counted
from evenhand.estimates.effects import Effects
from evenhand.estimates.estimands import Gap
from evenhand.estimates.summary import Summariser
from evenhand.fitting.draws import read_draws, read_rates
from evenhand.jobs.job import Job
from evenhand.storage.tables import read_table


def require_passed(attempt_files: list[str]) -> None:
    last_attempts = [read_table(file).iloc[-1] for file in attempt_files]
    failures = [
        f"Cycle {fit.cycle}: the {fit.model} {fit.effect}-effect fit failed the gate after"
        f" {counted(fit.attempt, 'attempt', 'attempts')}: {fit.failures}."
        for fit in last_attempts
        if not fit.passed
    ]
    if failures:
        raise GateError("\n".join(failures))


def load_effects(
    job: Job, model: str, reference: str, interval: float, meaningful: Meaningful, seed: int
) -> Effects:
    require_passed(job.input.attempts)
    counts = Counts.from_table(read_table(job.input.counts))
    fits = dict(zip(counts.effects, map(read_rates, job.input.draws), strict=True))
    return Effects(counts, model, reference, fits, Summariser(interval, meaningful), seed)


def gap_variables(estimand: str) -> tuple[str, str]:
    return estimand, f"{estimand}_reference_rate"


def read_gaps(path: str) -> dict[tuple[str, str], Gap]:
    """The headline gaps' draws, by group and estimand."""
    draws = read_draws(path)

    def values(name: str, g: int) -> Array:
        padded = draws[name].values[..., g]
        return padded[~np.isnan(padded)]

    return {
        (str(group), estimand): Gap(*(values(name, g) for name in gap_variables(estimand)))
        for g, group in enumerate(draws.group.values)
        for estimand in map(str, draws)
        if gap_variables(estimand)[1] in draws
    }
