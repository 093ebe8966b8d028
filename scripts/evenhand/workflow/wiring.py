"""The Snakefile's view of the plan: file lists, recipes, resources, and the call into a job."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from snakemake.io import ancient

from evenhand.counts import Counts
from evenhand.errors import EvenhandError, InputError
from evenhand.fitting.programs import program_for
from evenhand.labels import slug
from evenhand.layout import RESULTS, cycle_folder
from evenhand.study import FITTED
from evenhand.workflow.calls import OWN_CONFIG, Purpose, purpose_of_this_process
from evenhand.workflow.execution import Job, execute
from evenhand.workflow.plan import SAVED_PLAN, Plan
from evenhand.workflow.session import Session
from evenhand.workflow.steps import BATCH, RUNGS, Steps, step_name

SMALL_CELLS = 200  # such a fit takes less time than a scheduler takes to start it


def _session(workflow: Any) -> Session:
    if workflow.config:
        print(OWN_CONFIG, file=sys.stderr)
        sys.exit(InputError.status)
    if Session.active:
        return Session.active
    if not workflow.is_main_process:  # a job on a cluster follows the plan that submitted it
        return Session(Steps(Plan.model_validate_json(SAVED_PLAN.read_bytes())))
    try:
        executing = workflow.output_settings and not workflow.output_settings.dryrun
        return Session.open(look_only=not executing or purpose_of_this_process() is Purpose.LOOK)
    except EvenhandError as error:
        print(error, file=sys.stderr)
        sys.exit(error.status)


class Wiring:
    def __init__(self, workflow: Any) -> None:
        self.workflow, self.session = workflow, _session(workflow)
        self.steps, self.study = self.session.steps, self.session.steps.plan.study
        self.config = self.study.config
        self.cycles = {slug(c.cycle): c for c in self.study.every_cycle}
        self.is_small = all(counts.n.size <= SMALL_CELLS for counts in self.study.analysed)

    @staticmethod
    def tables(folder: str, names: str) -> dict[str, str]:
        return {name: f"{folder}/{name}.csv" for name in names.split()}

    def fit_files(self, folder: str) -> dict[str, str]:
        files = {"draws": f"{folder}/draws.nc", "data": f"{folder}/data.json"}
        return files | self.tables(folder, "attempts parameters ranks")

    def outputs(self, *rules: str, but: Sequence[str] = ()) -> list[str]:
        """The files of every job of these rules, or of all rules."""
        wanted = rules or self.session.only
        return [
            str(pattern.apply_wildcards(step.wildcards))
            for step in self.steps.values()
            if (step.rule in wanted if wanted else step.rule not in but)
            for pattern in self.workflow.get_rule(step.rule).output
        ]

    def by_content(self, files: Any) -> Any:
        """Mark inputs so that their times cannot cause a rerun: recipes alone decide that.

        Snakemake does not look past such a file, so the targets and a dry run go without the mark.
        """
        return ancient(files) if self.session.begun else files

    def made_by(self, *rules: str) -> Callable[[Any], list[str]]:
        return lambda _: self.by_content(self.outputs(*rules))

    def _source(self, model: str, effect: str) -> str:
        return self.by_content(str(RESULTS / "stan" / f"{program_for(model, effect)}.stan"))

    def program(self, effect: str | None = None) -> Callable[[Any], str]:
        return lambda wildcards: self._source(wildcards.model, effect or wildcards.effect)

    def calibration_program(self, _: Any) -> str:
        return self._source(self.config.models[0], self.study.fitted[-1].effects[-1])

    def fits(self, wildcards: Any) -> dict[str, list[str]]:
        counts = self.cycles[wildcards.cycle]
        folders = [
            cycle_folder(counts.cycle) / wildcards.model / effect for effect in counts.effects
        ]
        return {
            "draws": self.by_content([str(folder / "draws.nc") for folder in folders]),
            "attempts": self.by_content([str(folder / "attempts.csv") for folder in folders]),
        }

    def _estimated(self, counts: Counts, model: str) -> list[str]:
        folder = cycle_folder(counts.cycle)
        files = ["counts.csv"]
        if self.study.status(counts) == FITTED:
            files += [
                f"{model}/{name}"
                for name in (f"{counts.effects[-1]}/draws.nc", "gaps.nc", "contrasts.csv")
            ]
            files.append(f"{model}/decomposition.csv")
        return self.by_content([str(folder / file) for file in files])

    def cycle_and_previous(self, wildcards: Any) -> dict[str, list[str]]:
        now = self.cycles[wildcards.cycle]
        cycles = {"now": now, "before": self.study.previous[now.cycle]}
        return {name: self._estimated(counts, wildcards.model) for name, counts in cycles.items()}

    def headline_verdicts(self, wildcards: Any) -> dict[str, str]:
        folder = cycle_folder(self.cycles[wildcards.cycle].cycle) / self.config.models[0]
        return {
            name: self.by_content(str(folder / f"{name}.csv")) for name in ("contrasts", "strata")
        }

    def recipe(self, rule: str) -> Callable[[Any], str]:
        return lambda wildcards: self.steps[step_name(rule, dict(wildcards.items()))].recipe

    def _cells(self, wildcards: Any) -> int:
        return self.cycles.get(wildcards.get("cycle"), self.study.fitted[-1]).n.size

    def chain_threads(self, wildcards: Any) -> int:
        return 1 if self._cells(wildcards) <= SMALL_CELLS else self.config.sampler.chains

    def _values(self, wildcards: Any) -> int:
        return self._cells(wildcards) * self.config.sampler.chains * self.config.sampler.draws

    def memory(self, wildcards: Any) -> int:
        """In MB: the libraries, and a few single-precision copies of the cells' draws."""
        return 800 + 24 * self._values(wildcards) // 10**6

    def minutes(self, wildcards: Any) -> int:
        """With room for a slow node and for every retry, each over twice as long as the last."""
        fits = len(RUNGS) * BATCH if wildcards.get("batch") else 1
        return 10 + fits * 3**self.config.sampler.attempts * self._values(wildcards) // (2 * 10**7)

    def run(
        self, rule: str, wildcards: Any, input: Any, output: Any, log: Any, threads: int = 1
    ) -> None:
        step = self.steps[step_name(rule, dict(wildcards.items()))]
        execute(step, Job(input, output, threads), Path(log[0]))

    def write_manifest(self) -> None:
        if self.session.begun:
            self.session.write_manifest()
