from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.layout import RESULTS
from evenhand.questions import Question
from evenhand.report.page import report_page
from evenhand.report.results import AuditResults


def write_report(job: Job, question: Question, versions: dict[str, str]) -> list[Path]:
    page = Path(job.output.page)
    figures, results = page.parent / "figures", AuditResults(RESULTS).questions[question]
    page.write_text(report_page(results, versions, figures), encoding="utf-8")
    return [figures]
