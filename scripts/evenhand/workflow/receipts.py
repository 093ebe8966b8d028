"""What makes a file in `results/` current: a receipt with its recipe and its hash.

A job writes its receipt last. A file that no matching receipt vouches for is stale, edited or
half written, and is set aside before the run, whatever Snakemake remembers of it.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ValidationError

from evenhand.files import file_digest, write_atomically
from evenhand.layout import MANIFEST, PREVIOUS, PUBLIC, RESULTS, STATE
from evenhand.workflow.steps import Step, Steps

RECEIPTS = STATE / "receipts"
# In the order in which they are set aside: what a reader opens goes first.
OURS = [
    *("report.html", "findings.txt", "summary.xlsx", "diagnostics.html", "figures", "tables"),
    *("cycles", "priors", "calibration", "stan", "config.yaml", "reading.json"),
]


class Receipt(BaseModel):
    recipe: str
    files: dict[str, str]  # path inside results/ to SHA-256


def files_in(paths: Iterable[Path]) -> list[Path]:
    """The files at or below these paths."""
    return [f for path in paths for f in (path, *sorted(path.rglob("*"))) if f.is_file()]


def digests_of(paths: Iterable[Path], results: Path = RESULTS) -> dict[str, str]:
    return {file.relative_to(results).as_posix(): file_digest(file) for file in files_in(paths)}


def write_receipt(step: Step, outputs: Iterable[Path]) -> None:
    receipt = Receipt(recipe=step.recipe, files=digests_of(outputs))
    write_atomically(RECEIPTS / step.name, receipt.model_dump_json())


def read_receipt(step: Step) -> Receipt | None:
    try:
        receipt = Receipt.model_validate_json((RECEIPTS / step.name).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None
    return receipt if receipt.recipe == step.recipe else None


def vouched_for(steps: Steps) -> dict[str, str]:
    receipts = filter(None, map(read_receipt, steps.values()))
    return dict(sorted(item for receipt in receipts for item in receipt.files.items()))


def discard_stale_receipts(steps: Steps) -> None:
    for path in RECEIPTS.glob("*"):
        receipt = read_receipt(steps[path.name]) if path.name in steps else None
        if not receipt or digests_of(map(RESULTS.joinpath, receipt.files)) != receipt.files:
            path.unlink()


def _set_aside(files: list[Path], finished: bool) -> None:
    for file in files:
        aside = PREVIOUS / file.relative_to(RESULTS)
        # Leftovers of a run that never finished must not replace those of one that did.
        if finished or not aside.exists():
            aside.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(file, aside)
        file.unlink(missing_ok=True)
    for top in map(RESULTS.joinpath, [*OURS, PUBLIC]):
        for folder in sorted([top, *top.rglob("*")], reverse=True) if files else []:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()


def set_aside_stale(steps: Steps, in_manifest: dict[str, str] | None) -> None:
    """Move all that is not current to `results-previous/`, and with it the manifest."""
    discard_stale_receipts(steps)
    current = vouched_for(steps)
    files = files_in(map(RESULTS.joinpath, OURS))
    stale = [file for file in files if file.relative_to(RESULTS).as_posix() not in current]
    if stale or in_manifest != current:
        stale = [*files_in([RESULTS / PUBLIC]), *stale, *files_in([RESULTS / MANIFEST])]
    _set_aside(stale, finished=in_manifest is not None)
