from pathlib import Path

from evenhand.core.imports import IMPORTING
from evenhand.core.questions import Question, question_columns
from evenhand.jobs.job import Job
from evenhand.jobs.stacking import stack
from evenhand.storage.layout import RESULTS
from evenhand.storage.tables import read_table, write_table


def tabulate_attempts(job: Job, questions: list[Question]) -> list[Path]:
    stack(job.input.attempts, job.output.attempts, questions)
    attempts = read_table(job.output.attempts)
    fit = ["cycle", "model", "effect", *question_columns(questions)]
    last = attempts.drop_duplicates(fit, keep="last")
    write_table(last, job.output.diagnostics, list(last))
    if last.passed.all():
        return []
    with IMPORTING:
        from evenhand.report.failure import failure_page

    page = RESULTS / "diagnostics.html"
    page.write_text(failure_page(RESULTS, attempts, last), encoding="utf-8")
    return [page]
