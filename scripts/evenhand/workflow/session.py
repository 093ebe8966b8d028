"""One run in the current folder: take the lock, settle the plan, and clear away what is stale."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from filelock import FileLock, Timeout

from evenhand.audit.manifest import Manifest, read_manifest
from evenhand.errors import EvenhandError, InputError
from evenhand.files import write_atomically
from evenhand.fitting.toolchain import ensure_toolchain
from evenhand.layout import BUNDLE, MANIFEST, RESULTS, STATE
from evenhand.study import Study
from evenhand.workflow.plan import SAVED_PLAN, Plan, read_study
from evenhand.workflow.provenance import Software, git_commit
from evenhand.workflow.receipts import RECEIPTS, read_receipt, set_aside_stale, vouched_for
from evenhand.workflow.steps import Steps

FAILURES = STATE / "failures"
CALIBRATION_REQUEST = STATE / "calibration"


def lock_folder() -> FileLock:
    """The system releases this lock when the process ends, however it ends."""
    lock = FileLock(Path.cwd() / STATE / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise EvenhandError(
            "Evenhand is already running in this folder. Wait for it to finish, or stop it."
        ) from None
    return lock


def _refuse_reference_drift(study: Study, last: Manifest | None) -> None:
    """Adding later cycles cannot move the default reference, but changing the oldest one can."""
    if not last or study.config.reference or not last.reference_is_default:
        return
    cycles = study.reading.cycles
    continues = cycles[0].cycle != last.cycles[0] and any(c.cycle in last.cycles for c in cycles)
    still_there = any(last.reference in counts.groups for counts in cycles)
    if continues and still_there and last.reference != study.reference:
        raise InputError(
            f"The last run compared against {last.reference!r}, but the oldest"
            " cycle has changed and"
            f" its largest group is {study.reference!r}. Set `reference` to the one that you want."
        )


def _with_calibration(plan: Plan, replicates: int | None) -> Steps:
    """A calibration stays in the plan for as long as the analysis that it describes is the same."""
    if replicates is None and CALIBRATION_REQUEST.exists():
        asked, recipe = CALIBRATION_REQUEST.read_text().split()
        steps = Steps(plan.model_copy(update={"replicates": int(asked)}))
        if steps["calibration"].recipe == recipe and read_receipt(steps["calibration"]):
            return steps
    steps = Steps(plan.model_copy(update={"replicates": replicates or 0}))
    if replicates:
        write_atomically(CALIBRATION_REQUEST, f"{replicates} {steps['calibration'].recipe}")
    return steps


@dataclass
class Session:
    steps: Steps
    lock: FileLock | None = None
    begun: bool = False  # whether what is stale has been set aside

    active: ClassVar["Session | None"] = None  # how the command line hands over to the Snakefile

    @classmethod
    def open(cls, replicates: int | None = None, look_only: bool = False) -> "Session":
        study = read_study()
        lock = lock_folder()
        last = read_manifest(RESULTS)
        _refuse_reference_drift(study, last)
        software = Software.installed(ensure_toolchain())
        plan = Plan(config=study.config, reading=study.reading, software=software)
        session = cls(_with_calibration(plan, replicates), lock)
        if not look_only:
            session.begin(last)
        return session

    def begin(self, last: Manifest | None) -> None:
        set_aside_stale(self.steps, last.outputs if last else None)
        self.begun = True
        shutil.rmtree(FAILURES, ignore_errors=True)
        RECEIPTS.mkdir(parents=True, exist_ok=True)
        write_atomically(SAVED_PLAN, self.steps.plan.model_dump_json())

    def write_manifest(self) -> None:
        plan, outputs = self.steps.plan, vouched_for(self.steps)
        last = read_manifest(RESULTS)
        if last and last.outputs == outputs:
            return
        commits = {"analysis": git_commit(Path.cwd())}
        if (BUNDLE / ".git").exists():
            commits["evenhand"] = git_commit(BUNDLE)
        manifest = Manifest(
            inputs=plan.reading.inputs,
            outputs=outputs,
            published=last.published if last else {},
            cycles=[counts.cycle for counts in plan.reading.cycles],
            reference=plan.study.reference,
            reference_is_default=plan.config.reference is None,
            replicates=plan.replicates,
            seeds={"config": plan.config.seed}
            | {
                name: step.settings["seed"]
                for name, step in self.steps.items()
                if "seed" in step.settings
            },
            versions=plan.software.versions,
            code=plan.software.code,
            git={name: commit for name, commit in commits.items() if commit},
        )
        manifest.write(RESULTS / MANIFEST)
