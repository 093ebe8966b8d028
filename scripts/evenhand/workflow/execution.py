"""Run one job: call its function, then leave a receipt, or else the reason that it failed."""

import json
import traceback
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from evenhand.core.errors import EvenhandError
from evenhand.core.imports import IMPORTING
from evenhand.jobs.job import Job
from evenhand.storage.files import write_atomically
from evenhand.storage.layout import STATE
from evenhand.workflow.receipts import RECEIPTS, write_receipt
from evenhand.workflow.steps import arguments, step_name

FAILURES = STATE / "failures"


def call(
    rule: str, wildcards: Any, input: Any, output: Any, params: Any, log: Any, threads: int = 1
) -> None:
    """Call the function that `params.calls` names, with the rule's files and its other params."""
    name, log = step_name(rule, wildcards), Path(log[0])
    (RECEIPTS / name).unlink(missing_ok=True)
    try:
        with IMPORTING:
            function = resolve_name(params.calls)
        # A job returns those of its files whose names the Snakefile cannot know.
        undeclared = function(Job(input, output, threads), **arguments(params)) or []
        write_receipt(name, params.recipe, [*map(Path, output), *undeclared])
        log.write_text("Done.\n", encoding="utf-8")
    except Exception as error:
        known = isinstance(error, EvenhandError)
        message = str(error) if known else f"The job {name} failed: {error}. See {log}."
        if known and (folder := wildcards.get("question")):
            message = f"In {folder}: {message}"
        with suppress(OSError):  # the disk may be full
            log.write_text(traceback.format_exc(), encoding="utf-8")
            failure = [getattr(error, "status", EvenhandError.status), message]
            write_atomically(FAILURES / name, json.dumps(failure))
        raise
