"""Chains of NUTS, through cmdstanpy, that go on from where they stopped."""

import os
import tempfile
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.errors import EvenhandError
from evenhand.fitting.chains import draws_written, read_chain
from evenhand.fitting.effort import Effort
from evenhand.models.family import Problem
from evenhand.storage.files import derive_seed

STATISTICS = {
    "lp": "lp__",
    "acceptance_rate": "accept_stat__",
    "step_size": "stepsize__",
    "tree_depth": "treedepth__",
    "n_steps": "n_leapfrog__",
    "diverging": "divergent__",
    "energy": "energy__",
}
type Draws = dict[str, Array]
type Report = Callable[[float], None]  # is told the share of the work that is done

cmdstanpy.disable_logging()
# It would pass over each file four times to count its draws, which `read_chain` does as it reads.
cmdstanpy.CmdStanMCMC._validate_csv_files = lambda self: None  # type: ignore[method-assign]
# Stan frees its vectors at every leapfrog step, and glibc would hand them back to the kernel.
for _variable in ("MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_"):
    os.environ.setdefault(_variable, str(1 << 25))


class _Chain:
    """Each is a process of its own, so that one is read while the next samples."""

    def __init__(
        self, number: int, start: dict[str, Any], problem: Problem, effort: Effort
    ) -> None:
        self.number, self.iterations = number, 0
        self._output: Path | None = None
        self._next: dict[str, Any] = {
            "inits": start,
            "inv_metric": problem.inverse_metric,
            "step_size": 0.2,
            "iter_warmup": effort.warmup,
            "adapt_delta": effort.adapt_delta,
        }
        if not effort.adapt_metric:  # an empty window leaves Stan to tune the step size alone
            self._next |= {"adapt_init_phase": 0, "adapt_metric_window": 0}
            self._next["adapt_step_size"] = effort.warmup

    @property
    def reached(self) -> float:
        """Its iterations, with roughly those of a run that is under way."""
        return self.iterations + (draws_written(output) if (output := self._output) else 0)

    def run_to(self, iterations: int, run: Callable[..., Any], steps: dict[str, int]) -> Draws:
        more, given = iterations - self.iterations, self._next
        with tempfile.TemporaryDirectory(prefix="evenhand-") as output:
            self._output = Path(output)
            done = run(chain_ids=[self.number], iter_sampling=more, output_dir=output, **given)
            draws, last = read_chain(Path(done.csv_files[0]), steps, more, given["inits"])
            self._output, self.iterations = None, iterations
            self._next = {
                "inits": last,
                "inv_metric": done.inv_metric[0] if given["iter_warmup"] else given["inv_metric"],
                "step_size": float(draws["stepsize__"][0, 0]),
                "iter_warmup": 0,
                "adapt_engaged": False,
            }
        return draws


def _joined(earlier: Draws, chains: list[Draws]) -> Draws:
    """It empties `chains`, so that no more than one variable is held twice."""
    new = {name: np.stack([own.pop(name) for own in chains]) for name in list(chains[0])}
    return {name: np.hstack([own, new.pop(name)]) for name, own in earlier.items()} or new


def sample(
    executable: Path,
    problem: Problem,
    names: list[str],
    effort: Effort,
    seed: int,
    threads: int,
    report: Report = lambda _: None,
) -> Generator[Draws, bool | None]:
    """All the draws so far, at each of the effort's lengths. Each is chain × draw × element.

    The named variables are thinned, and `STATISTICS` are not: Stan's own thinning would hide
    divergences from the gate. The caller may send whether every quantity has enough ESS so far.
    """
    rng, draws = np.random.default_rng(seed), dict[str, Array]()
    chains = [
        _Chain(i + 1, problem.starting_point(rng), problem, effort) for i in range(effort.chains)
    ]
    steps = dict.fromkeys(names, effort.thin) | dict.fromkeys(STATISTICS.values(), 1)
    with tempfile.NamedTemporaryFile(prefix="evenhand-", suffix=".json") as data:
        try:
            model = cmdstanpy.CmdStanModel(exe_file=executable)
            cmdstanpy.write_stan_json(data.name, problem.data)
            run = partial(model.sample, data.name, chains=1, sig_figs=6, show_progress=False)
            depth = effort.first_tree_depth
            for length in effort.lengths:
                total = length * effort.thin
                seeded = partial(run, seed=derive_seed(seed, total), max_treedepth=depth)
                with ThreadPoolExecutor(threads) as pool:
                    running = [pool.submit(own.run_to, total, seeded, steps) for own in chains]
                    while wait(running, timeout=0.5).not_done:
                        report(sum(own.reached for own in chains) / (total * len(chains)))
                draws = _joined(draws, [own.result() for own in running])
                all_move = yield draws
                depth = effort.later_tree_depth(len(problem.inverse_metric), bool(all_move))
        except (RuntimeError, ValueError) as error:
            raise EvenhandError(
                f"Stan did not finish. Is there room in {tempfile.gettempdir()}?\n{error!s:.600}"
            ) from error
