"""Fit one model: lengthen its chains until they pass the gate, and start again if they cannot."""

from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.config.settings import Sampler
from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.fitting.effort import Effort
from evenhand.fitting.judgement import Judgement
from evenhand.fitting.sampling import STATISTICS, Report, sample
from evenhand.fitting.toolchain import Toolchain
from evenhand.models import FAMILIES
from evenhand.models.family import Labels, Problem
from evenhand.storage.files import derive_seed


@dataclass(frozen=True)
class Fit:
    coordinates: Labels
    problem: Problem
    dims: dict[str, tuple[str, ...]]
    posterior: dict[str, Array]  # chain × draw × dims
    statistics: dict[str, Array]
    parameters: pd.DataFrame  # the last attempt's R-hat and ESS
    attempts: list[dict[str, Any]]
    watched: dict[str, Array]  # chain × draw, for the quantities that mixed worst

    @property
    def passed(self) -> bool:
        return self.attempts[-1]["passed"]


def attempt_seed(seed: int, attempt: int) -> int:
    return seed if attempt == 1 else derive_seed(seed, attempt)


def fit(
    counts: Counts,
    model: str,
    effect: str,
    priors: dict[str, float],
    sampler: Sampler,
    seed: int,
    toolchain: Toolchain,
    threads: int = 1,
    variant: str | None = None,
    report: Report = lambda _: None,
) -> Fit:
    """A fit of the prior alone needs the `variant` of the counts that it stands for."""
    counts = counts.overall() if effect == "total" else counts
    program = FAMILIES[model].programs[variant or FAMILIES[model].variant(effect, counts)]
    executable, labels = toolchain.executable(program.name), program.coordinates(counts)
    problem, names, attempts = program.pose(counts, priors), list(program.variables), []
    for attempt in range(1, sampler.attempts + 1):
        effort = Effort.for_attempt(sampler, attempt, len(problem.inverse_metric))
        own_seed = attempt_seed(seed, attempt)
        with closing(sample(executable, problem, names, effort, own_seed, threads, report)) as run:
            all_move = None
            for _ in effort.lengths:
                draws = run.send(all_move)
                statistics = {name: draws[column][..., 0] for name, column in STATISTICS.items()}
                judged = Judgement(draws, statistics, program, counts)
                if not judged.wants_more_draws:
                    break
                all_move = judged.all_move
        length = draws["log_odds"].shape[1]
        row = {"attempt": attempt, "seed": own_seed, **asdict(effort), "draws": length}
        attempts.append(row | judged.verdict)
        if judged.verdict["passed"]:
            break

    dims = judged.dims

    def shaped(name: str) -> Array:
        sizes = [len(labels[dim]) for dim in dims[name]]
        values = draws[name].reshape(effort.chains, length, *reversed(sizes))
        return values.swapaxes(2, 3) if len(sizes) == 2 else values

    posterior = {name: shaped(name) for name in dims}
    diverging = statistics["diverging"].reshape(effort.chains, length, -1).any(-1)
    statistics = {name: values[:, :: effort.thin] for name, values in statistics.items()}
    statistics["diverging"] = np.asarray(diverging)  # anywhere from this kept draw to the next
    watched = {name: judged.series[name] for name in judged.worst_mixed}
    return Fit(labels, problem, dims, posterior, statistics, judged.parameters, attempts, watched)
