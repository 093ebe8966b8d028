"""One run in the current folder: take the lock, settle the plan, and clear away what is stale."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock, Timeout

from evenhand.audit.manifest import Manifest, read_manifest
from evenhand.cache import can_write
from evenhand.errors import EvenhandError, InputError
from evenhand.files import write_atomically
from evenhand.fitting.toolchain import ensure_toolchain, expected_toolchain
from evenhand.layout import BUNDLE, MANIFEST, PREVIOUS, RESULTS, STATE
from evenhand.study import Study
from evenhand.workflow.plan import SAVED_PLAN, Plan, read_study
from evenhand.workflow.previous import set_aside_stale
from evenhand.workflow.provenance import Software, git_commit
from evenhand.workflow.receipts import RECEIPTS, read_receipt, vouched_for
from evenhand.workflow.steps import Steps

FAILURES = STATE / "failures"
CALIBRATION_REQUEST = STATE / "calibration"


def lock_folder() -> FileLock:
    """The system releases this lock when the process ends, however it ends."""
    for folder in (STATE, RESULTS, PREVIOUS):
        if not can_write(folder) and (folder.exists() or folder == STATE):
            raise EvenhandError(
                f"{folder.absolute()} cannot be written, as the folder is read-only."
                " Work in a copy of it."
            )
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
    return Steps(plan.model_copy(update={"replicates": replicates or 0}))


def manifest_claims(steps: Steps) -> dict[str, Any]:
    """What a manifest says of the analysis itself."""
    plan = steps.plan
    seeds = {name: step.settings["seed"] for name, step in steps.items() if "seed" in step.settings}
    return {
        "inputs": plan.reading.inputs,
        "cycles": [counts.cycle for counts in plan.reading.cycles],
        "reference": plan.study.reference,
        "replicates": plan.replicates,
        "seeds": {"config": plan.config.seed} | seeds,
    }


@dataclass
class Session:
    steps: Steps
    lock: FileLock | None = None
    begun: bool = False  # whether what is stale has been set aside
    only: set[str] | None = None  # narrows the targets to these rules, and what they need

    active: ClassVar["Session | None"] = None  # how the command line hands over to the Snakefile

    @classmethod
    def open(cls, replicates: int | None = None, look_only: bool = False) -> "Session":
        study = read_study(remember=not look_only)
        lock = None if look_only else lock_folder()
        _refuse_reference_drift(study, read_manifest(RESULTS))
        software = Software.installed(expected_toolchain() if look_only else ensure_toolchain())
        plan = Plan(config=study.config, reading=study.reading, software=software)
        session = cls(_with_calibration(plan, replicates), lock)
        if not look_only:
            session.begin()
        return session

    def begin(self) -> None:
        if replicates := self.steps.plan.replicates:
            request = f"{replicates} {self.steps['calibration'].recipe}"
            write_atomically(CALIBRATION_REQUEST, request)
        set_aside_stale(self.steps)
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
            outputs=outputs,
            published=last.published if last else {},
            **manifest_claims(self.steps),
            reference_is_default=plan.config.reference is None,
            versions=plan.software.versions,
            machine=plan.software.machine,
            code=plan.software.code,
            git={name: commit for name, commit in commits.items() if commit},
        )
        manifest.write(RESULTS / MANIFEST)
