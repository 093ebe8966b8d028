from pathlib import Path

from evenhand.imports import IMPORTING
from evenhand.layout import RESULTS
from evenhand.tables import join_tables, read_table, write_table
from evenhand.workflow.execution import Job


def run(job: Job) -> list[Path]:
    join_tables(job.input.fits, job.output.attempts)
    attempts = read_table(job.output.attempts)
    last = attempts.drop_duplicates(["cycle", "model", "effect"], keep="last")
    write_table(last, job.output.diagnostics)
    if last.passed.all():
        return []
    with IMPORTING:
        from evenhand.report.failure import failure_page

    page = RESULTS / "diagnostics.html"
    page.write_text(failure_page(RESULTS, attempts, last), encoding="utf-8")
    return [page]
