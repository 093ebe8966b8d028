from argparse import Namespace

from evenhand.commands import enter
from evenhand.errors import EvenhandError
from evenhand.layout import RESULTS
from evenhand.phrases import counted
from evenhand.workflow.runner import call_snakemake, run_dag
from evenhand.workflow.session import Session
from evenhand.workflow.wiring import looks_only

PLACES = {"Report": "report.html", "Workbook": "summary.xlsx", "Tables": "tables"}


def main(options: Namespace, replicates: int | None = None) -> None:
    enter(options.folder)
    look_only = looks_only(options.snakemake)
    session = Session.open(replicates, look_only)
    if look_only:
        if not call_snakemake(session, options.snakemake):
            raise EvenhandError("Snakemake failed.")
        return
    plan = session.steps.plan
    cycles = plan.reading.cycles
    trials = sum(counts.n.sum() for counts in cycles)
    print(
        f"Read {trials:,} {plan.config.words.people} in {counted(len(cycles), 'cycle', 'cycles')}."
    )
    run_dag(session, options.snakemake)
    if (findings := RESULTS / "findings.txt").exists():
        print(f"\n{findings.read_text(encoding='utf-8')}")
    for what, name in PLACES.items():
        if (RESULTS / name).exists():
            print(f"{what + ':':<10}{options.folder / RESULTS / name}")
