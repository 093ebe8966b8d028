"""One run of NUTS, through cmdstanpy."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from evenhand.config.settings import Sampler
from evenhand.core.arrays import Array
from evenhand.core.errors import EvenhandError
from evenhand.fitting.chains import ChainReader
from evenhand.models.family import Problem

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
# Stan frees its vectors at every leapfrog step, and glibc would hand them back to the kernel.
for _variable in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"):
    os.environ.setdefault(_variable, str(1 << 25))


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


def sample(
    executable: Path, problem: Problem, names: list[str], effort: Effort, seed: int, threads: int
) -> dict[str, Array]:
    """Thinned draws of the named variables, and `STATISTICS` for every transition.

    Each is chain × draw × element. Stan's own thinning would hide divergences from the gate.
    """
    rng = np.random.default_rng(seed)
    starts = [problem.starting_point(rng) for _ in range(effort.chains)]
    steps = dict.fromkeys(names, effort.thin) | dict.fromkeys(STATISTICS.values(), 1)
    draws = ChainReader(steps, effort.chains, effort.draws * effort.thin)
    # An empty metric window leaves Stan to tune the step size alone.
    windows: dict[str, Any] = {"adapt_init_phase": 0, "adapt_metric_window": 0}
    windows = {} if effort.adapt_metric else windows | {"adapt_step_size": effort.warmup}

    def run_chain(chain: int) -> None:
        """Chain by chain, so that one is read while the next samples, and its file can go."""
        with tempfile.TemporaryDirectory(dir=scratch) as output:
            run = model.sample(
                data,
                chains=1,
                chain_ids=[chain + 1],
                seed=seed,
                inits=starts[chain],
                inv_metric=problem.inverse_metric,
                step_size=0.3,
                iter_warmup=effort.warmup,
                iter_sampling=effort.draws * effort.thin,
                adapt_delta=effort.adapt_delta,
                max_treedepth=MAX_TREE_DEPTH,
                sig_figs=6,
                output_dir=output,
                show_progress=False,
                **windows,
            )
            draws.read(chain, Path(run.csv_files[0]))

    with (
        tempfile.TemporaryDirectory(prefix="evenhand-") as scratch,
        ThreadPoolExecutor(threads) as pool,
    ):
        try:
            model, data = cmdstanpy.CmdStanModel(exe_file=executable), f"{scratch}/data.json"
            cmdstanpy.write_stan_json(data, problem.data)
            list(pool.map(run_chain, range(effort.chains)))
        except (RuntimeError, ValueError) as error:
            raise EvenhandError(
                f"Stan did not finish. Is there room in {tempfile.gettempdir()}?\n{error!s:.600}"
            ) from error
    return draws.variables
