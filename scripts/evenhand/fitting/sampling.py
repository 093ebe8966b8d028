"""One run of NUTS, through cmdstanpy."""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from evenhand.arrays import Array
from evenhand.config.settings import Sampler
from evenhand.errors import EvenhandError
from evenhand.fitting.programs import Problem

MAX_TREE_DEPTH = 10
STATISTICS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}
ENOUGH_DRAWS = 1000  # retries thin beyond this, so that they need no more memory

cmdstanpy.disable_logging()


@dataclass(frozen=True)
class Effort:
    chains: int
    warmup: int
    draws: int
    thin: int
    adapt_delta: float
    adapt_metric: bool

    @classmethod
    def for_attempt(cls, sampler: Sampler, attempt: int, parameters: int) -> "Effort":
        """The first trusts the pilot's metric. Each retry doubles the run, in finer steps."""
        # In a near-standard normal this gives steps of about 0.25 in any dimension. Fifteen of
        # those make a U-turn; longer ones overshoot, which slows the mixing of the tails.
        rejection = float(np.clip(0.0045 * parameters**0.5, 0.03, 0.4))
        delta = round(1 - rejection / 3 ** (attempt - 1), 4)
        if attempt == 1:
            return cls(sampler.chains, sampler.warmup, sampler.draws, 1, delta, False)
        factor = 2 ** (attempt - 1)
        thin = max(1, min(factor, factor * sampler.draws // ENOUGH_DRAWS))
        draws = factor * sampler.draws // thin
        return cls(sampler.chains, 2 * factor * sampler.warmup, draws, thin, delta, True)


def _read(run: Any, names: list[str], draws: int) -> dict[str, Array]:
    """Only the wanted columns, in single precision: cmdstanpy would hold four times as much."""
    header = np.array([column.partition("[")[0] for column in run.column_names])
    columns = {name: np.flatnonzero(header == name) for name in names}
    wanted = np.concatenate(list(columns.values())).tolist()
    values = np.empty((run.chains, draws, len(wanted)), np.float32)
    for chain, file in enumerate(run.csv_files):
        values[chain] = np.loadtxt(file, np.float32, ["#", "lp__"], ",", usecols=wanted, ndmin=2)
    ends = np.cumsum([len(indices) for indices in columns.values()])
    return dict(zip(names, np.split(values, ends[:-1], axis=2), strict=True))


def sample(
    executable: Path, problem: Problem, names: list[str], effort: Effort, seed: int, threads: int
) -> dict[str, Array]:
    """Draws of the named variables and of `STATISTICS`, each as chain × draw × element."""
    rng = np.random.default_rng(seed)
    # An empty metric window leaves Stan to tune the step size alone.
    fixed_metric: dict[str, Any] = {
        "adapt_init_phase": 0,
        "adapt_metric_window": 0,
        "adapt_step_size": effort.warmup,
    }
    with tempfile.TemporaryDirectory(prefix="evenhand-") as scratch:
        try:
            run = cmdstanpy.CmdStanModel(exe_file=executable).sample(
                problem.data,
                chains=effort.chains,
                parallel_chains=min(threads, effort.chains),
                force_one_process_per_chain=True,
                seed=seed,
                inits=[problem.starting_point(rng) for _ in range(effort.chains)],
                inv_metric=problem.inverse_metric,
                step_size=0.3,
                iter_warmup=effort.warmup,
                iter_sampling=effort.draws * effort.thin,
                thin=effort.thin,
                adapt_delta=effort.adapt_delta,
                max_treedepth=MAX_TREE_DEPTH,
                sig_figs=7,
                output_dir=scratch,
                show_progress=False,
                **({} if effort.adapt_metric else fixed_metric),
            )
            return _read(run, [*names, *STATISTICS.values()], effort.draws)
        except (RuntimeError, ValueError) as error:
            raise EvenhandError(
                "Stan did not finish. Is there room in"
                f" {tempfile.gettempdir()}?\n{str(error)[:600]}"
            ) from error
