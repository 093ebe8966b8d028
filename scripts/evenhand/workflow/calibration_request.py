"""A calibration stays in the plan for as long as the analysis that it describes is the same."""

from evenhand.storage.files import write_atomically
from evenhand.storage.layout import STATE
from evenhand.workflow.receipts import read_receipt
from evenhand.workflow.steps import Steps

REQUEST = STATE / "calibration"
LAST_STEP = "gather_calibration"


def replicates_asked() -> int:
    return int(REQUEST.read_text().split()[0]) if REQUEST.exists() else 0


def still_holds(steps: Steps) -> bool:
    step = steps[LAST_STEP]
    return REQUEST.read_text().split()[1] == step.recipe and bool(read_receipt(step))


def remember(replicates: int, steps: Steps) -> None:
    write_atomically(REQUEST, f"{replicates} {steps[LAST_STEP].recipe}")
