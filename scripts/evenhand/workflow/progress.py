"""Calm progress: a line for each stage, from the receipts that jobs write wherever they run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from evenhand.workflow.receipts import RECEIPTS
from evenhand.workflow.steps import Step, Steps

STAGES = {
    "Compiling Stan programs (once on each machine)": ("program",),
    "Fitting": ("fit_total", "fit_direct"),
    "Estimating and checking": ("estimates", "checks", "changes", "small_samples"),
    "Refitting simulated outcomes": ("replicates",),
}


def _follow(stage: str, names: set[str], terminal: TextIO, over: threading.Event) -> bool:
    """Count a stage's jobs until they are done or the run is over, and say if they were done."""
    while True:
        last_look = over.is_set()
        done = len(names & {path.name for path in RECEIPTS.iterdir()})
        final, line = last_look or done == len(names), f"{stage}: {done} of {len(names)}"
        if terminal.isatty():
            print("\r\033[K" + line * (not final), end="", file=terminal, flush=True)
        if final:
            print(f"{line}\n" * bool(done), end="", file=terminal, flush=True)
            return done == len(names)
        over.wait(0.2)


@contextmanager
def progress(steps: Steps, terminal: TextIO) -> Iterator[None]:
    def takes_time(step: Step) -> bool:
        if step.rule == "program":
            return not steps.plan.software.toolchain.built(step.wildcards["program"]).exists()
        return True

    to_do = {
        stage: {
            s.name for s in steps.of(*rules) if takes_time(s) and not (RECEIPTS / s.name).exists()
        }
        for stage, rules in STAGES.items()
    }
    over = threading.Event()
    stages = (_follow(stage, names, terminal, over) for stage, names in to_do.items() if names)
    thread = threading.Thread(target=all, args=[stages], daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
