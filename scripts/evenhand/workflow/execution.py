"""Run one job: call its module, then leave a receipt, or else the reason that it failed."""

import json
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from evenhand.errors import EvenhandError
from evenhand.files import write_atomically
from evenhand.imports import IMPORTING
from evenhand.workflow.receipts import RECEIPTS, write_receipt
from evenhand.workflow.session import FAILURES
from evenhand.workflow.steps import Step


@dataclass(frozen=True)
class Job:
    input: Any  # Snakemake's named lists of paths
    output: Any
    threads: int


def execute(step: Step, job: Job, log: Path) -> None:
    (RECEIPTS / step.name).unlink(missing_ok=True)
    try:
        name = "fit" if step.rule.startswith("fit_") else step.rule
        with IMPORTING:
            module = import_module(f"evenhand.workflow.jobs.{name}")
        # A job returns those of its files whose names the Snakefile cannot know.
        undeclared = module.run(job, **step.settings) or []
        write_receipt(step, [*map(Path, job.output), *undeclared])
        log.write_text("Done.\n", encoding="utf-8")
    except Exception as error:
        known = isinstance(error, EvenhandError)
        message = str(error) if known else f"The job {step.name} failed: {error}. See {log}."
        with suppress(OSError):  # the disk may be full
            log.write_text(traceback.format_exc(), encoding="utf-8")
            failure = [getattr(error, "status", EvenhandError.status), message]
            write_atomically(FAILURES / step.name, json.dumps(failure))
        raise
