"""Calm progress: a line for each stage, from the receipts that jobs write wherever they run."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from evenhand.workflow.receipts import RECEIPTS
from evenhand.workflow.session import Session

STAGES = {
    "Compiling Stan programs (once on each machine)": ("program",),
    "Fitting": ("fit_total", "fit_direct"),
    "Estimating and checking": ("estimates", "checks", "changes", "stages", "small_samples"),
    "Refitting simulated outcomes": ("replicates",),
}


def _follow(stage: str, names: set[str], terminal: TextIO, over: threading.Event) -> bool:
    """Count a stage's jobs until they are done or the run is over, and say if they were done."""
    while True:
        last_look = over.is_set()
        done = len(names & {path.name for path in RECEIPTS.iterdir()})
        final, line = last_look or done == len(names), f"{stage}: {done} of {len(names)}"
        if terminal.isatty():
            print("\r\033[K" + ("" if final else line), end="", file=terminal, flush=True)
        if final:
            if done:
                print(line, file=terminal, flush=True)
            return done == len(names)
        over.wait(0.2)


def _follow_all(session: Session, terminal: TextIO, over: threading.Event) -> None:
    while not session.settled.wait(0.05):
        if over.is_set():
            return
    for stage, rules in STAGES.items():
        names = {step.name for step in session.steps.of(*rules)} & session.to_do
        if names and not _follow(stage, names, terminal, over):
            return


@contextmanager
def progress(session: Session, terminal: TextIO) -> Iterator[None]:
    over = threading.Event()
    session.settled.clear()
    thread = threading.Thread(target=_follow_all, args=[session, terminal, over], daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
