from argparse import Namespace

from evenhand.commands import enter
from evenhand.core.errors import EvenhandError
from evenhand.core.phrases import counted
from evenhand.reading.study import Audit
from evenhand.storage.layout import RESULTS
from evenhand.workflow.calls import Call, Purpose
from evenhand.workflow.conclusion import write_manifest
from evenhand.workflow.previous import set_aside_stale
from evenhand.workflow.runner import call_snakemake, run_dag
from evenhand.workflow.session import Session

PLACES = {"Report": "report.html", "Workbook": "summary.xlsx", "Tables": "tables"}


def _what_was_read(audit: Audit) -> str:
    studies = audit.studies.values()
    trials = max(sum(counts.n.sum() for counts in study.reading.cycles) for study in studies)
    cycles = counted(len(audit.cycles), "cycle", "cycles")
    questions = f", for {len(studies)} questions" if len(studies) > 1 else ""
    return f"Read {trials:,} {audit.config.words.people} in {cycles}{questions}."


def main(options: Namespace, replicates: int | None = None) -> None:
    enter(options.folder)
    call = Call(options.snakemake)
    session = Session.open(replicates, look_only=call.purpose is Purpose.LOOK)
    if call.purpose is not Purpose.RUN:
        succeeded = call_snakemake(session, call)
        if (
            succeeded and call.purpose is Purpose.DELETE
        ):  # Snakemake knows nothing of the figures and manifest
            set_aside_stale(session.steps)
        if not succeeded:
            raise EvenhandError("Snakemake failed.")
        return
    print(_what_was_read(session.plan.audit), flush=True)
    run_dag(session, call)
    write_manifest(session.plan, session.steps)
    if (findings := RESULTS / "findings.txt").exists():
        print(f"\n{findings.read_text(encoding='utf-8')}")
    for what, name in PLACES.items():
        if (RESULTS / name).exists():
            print(f"{what + ':':<10}{options.folder / RESULTS / name}")
