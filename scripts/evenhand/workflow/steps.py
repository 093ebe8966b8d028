"""Every job of a run, with the settings that it gets and the recipe that decides a rerun.

A job sees no setting but those listed here, and its recipe hashes them all, with the recipes of
the jobs before it. So nothing can change a result without also rerunning it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.config.settings import Sampler
from evenhand.counts import Counts
from evenhand.files import derive_seed, digest
from evenhand.fitting.programs import program_for
from evenhand.labels import COMBINED, key, slug
from evenhand.study import FITTED
from evenhand.workflow.plan import Plan

PRIOR_CELLS = 24  # enough for a picture of the prior
# Each replicate plants no gap, or one this many standard errors beyond the meaningful margin.
RUNGS = [0, 0, 1, 2, 3, 4.5]
BATCH = 2  # replicates on each rung, in one calibration job


@dataclass(frozen=True)
class Step:
    rule: str
    wildcards: dict[str, str]
    settings: dict[str, Any]
    recipe: str

    @property
    def name(self) -> str:
        return step_name(self.rule, self.wildcards)


def step_name(rule: str, wildcards: dict[str, str]) -> str:
    return ".".join([rule, *(wildcards[name] for name in sorted(wildcards))])


class Steps(dict[str, Step]):
    def __init__(self, plan: Plan) -> None:
        self.plan, self.config, self.study = plan, plan.config, plan.study
        config = plan.config
        self.judging = {"interval": config.interval, "meaningful": config.meaningful}
        self.add("inputs", {}, "analysis", config=config, reading=plan.reading)
        for counts in self.study.every_cycle:
            self.add("counts", {"cycle": slug(counts.cycle)}, "fitting", counts=counts)
        for counts in self.study.analysed:
            self._add_cycle(counts)
        for counts in plan.reading.cycles:
            self._add_changes(counts)
        self._add_priors()
        self._add_calibration()
        self._add_summaries()

    def of(self, *rules: str) -> list[Step]:
        return [step for step in self.values() if step.rule in rules]

    def add(
        self, rule: str, wildcards: dict[str, str], stage: str, *after: Step, **settings: Any
    ) -> Step:
        # Where the toolchain is installed cannot change a result; its versions come in by `after`.
        hashed = {name: value for name, value in settings.items() if name != "toolchain"}
        recipe = digest(rule, self.plan.software.code[stage], hashed, [s.recipe for s in after])
        step = Step(rule, wildcards, settings, recipe)
        self[step.name] = step
        return step

    def _program(self, model: str, effect: str) -> Step:
        software, program = self.plan.software, program_for(model, effect)
        built_from = [software.programs[program], software.toolchain.versions]
        settings = {"program": program, "built_from": built_from, "toolchain": software.toolchain}
        return self.add("program", {"program": program}, "fitting", **settings)

    def _fit_settings(self, model: str, effect: str, use: str) -> dict[str, Any]:
        priors = getattr(self.config.priors, model).model_dump()
        if program_for(model, effect) == "pooled_total":
            priors = {name: priors[name] for name in ("mu_mean", "mu_sd", "b_sd")}
        return {
            "model": model,
            "effect": effect,
            "priors": priors,
            "sampler": self.config.sampler,
            "seed": derive_seed(self.config.seed, use, model, effect),
            "toolchain": self.plan.software.toolchain,
        }

    def _seed(self, counts: Counts, model: str, use: str) -> int:
        return derive_seed(self.config.seed, key(counts.cycle), model, use)

    def _add_cycle(self, counts: Counts) -> None:
        config, cycle = self.config, {"cycle": slug(counts.cycle)}
        cells, shared = (
            self[step_name("counts", cycle)],
            self.judging | {"reference": self.study.reference},
        )
        estimates = []
        for model in config.models:
            where, fits = cycle | {"model": model}, []
            for effect in counts.effects:
                settings = self._fit_settings(model, effect, f"cycle {key(counts.cycle)}")
                program = self._program(model, effect)
                fits.append(self.add(f"fit_{effect}", where, "fitting", cells, program, **settings))
            targets = {} if counts.cycle == COMBINED else self.plan.reading.populations
            own = shared | {"model": model, "seed": self._seed(counts, model, "estimates")}
            extra = {"targets": targets, "false_discovery_rate": config.false_discovery_rate}
            estimates.append(self.add("estimates", where, "analysis", *fits, **extra, **own))
            checks = {"grid": config.confounding, "adverse": config.adverse}
            self.add("checks", where, "analysis", *fits, **checks, **own)
        exact = {"prior": config.priors.small_samples, "adverse": config.adverse}
        self.add("small_samples", cycle, "analysis", estimates[0], **exact, **shared)

    def _add_changes(self, counts: Counts) -> None:
        if not (previous := self.study.previous.get(counts.cycle)):
            return
        for model in self.config.models:
            where = {"cycle": slug(counts.cycle), "model": model}
            after = [self[step_name("counts", {"cycle": where["cycle"]})]]
            for fitted in [c for c in (previous, counts) if self.study.status(c) == FITTED]:
                after.append(self[step_name("estimates", where | {"cycle": slug(fitted.cycle)})])
            own = {"model": model, "seed": self._seed(counts, model, "forecast")}
            self.add(
                "changes",
                where,
                "analysis",
                *after,
                reference=self.study.reference,
                **own,
                **self.judging,
            )

    def _add_priors(self) -> None:
        latest = self.study.fitted[-1]
        largest = np.sort(
            np.argsort(-latest.weights, kind="stable")[: max(3, PRIOR_CELLS // len(latest.groups))]
        )
        layout = Counts(
            cycle="(prior)",
            strata=[latest.strata[d] for d in largest],
            groups=latest.groups,
            successes=None,
            trials=latest.n[largest].tolist(),
        )
        for model in self.config.models:
            for effect in layout.effects:
                own = self._fit_settings(model, effect, "prior") | {
                    "sampler": Sampler(),
                    "counts": layout,
                }
                where = {"model": model, "effect": effect}
                self.add("fit_prior", where, "fitting", self._program(model, effect), **own)
        self.add("priors", {}, "analysis", *self.of("fit_prior"), layout=layout, **self.judging)

    def _add_calibration(self) -> None:
        config, counts, reference = self.config, self.study.fitted[-1], self.study.reference
        model, effect = config.models[0], counts.effects[-1]
        settings = self._fit_settings(model, effect, "calibration") | {
            "meaningful": config.meaningful,
            "false_discovery_rate": config.false_discovery_rate,
        }
        settings |= {"counts": counts, "reference": reference, "adverse": config.adverse}
        for start in range(0, self.plan.replicates, BATCH):
            rounds = list(range(self.plan.replicates)[start : start + BATCH])
            where, program = {"batch": f"{start // BATCH + 1:03}"}, self._program(model, effect)
            self.add(
                "replicates", where, "analysis", program, rounds=rounds, rungs=RUNGS, **settings
            )
        if batches := self.of("replicates"):
            names = {"cycle": counts.cycle, "model": model, "reference": reference}
            self.add("calibration", {}, "analysis", *batches, names=names, adverse=config.adverse)

    def _add_summaries(self) -> None:
        self.add("diagnostics", {}, "report", *self.of("fit_total", "fit_direct"))
        self.add(
            "gather", {}, "analysis", *self.of("estimates", "checks", "changes", "small_samples")
        )
        tables = self.of("inputs", "diagnostics", "gather", "priors", "calibration")
        self.add("findings", {}, "report", *tables)
        self.add("workbook", {}, "report", *tables)
        self.add("report", {}, "report", *tables, versions=self.plan.software.versions)
