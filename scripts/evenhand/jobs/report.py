import threading
from pathlib import Path

from evenhand.core.questions import Question
from evenhand.jobs.job import Job
from evenhand.report.page import report_page
from evenhand.report.results import AuditResults
from evenhand.storage.layout import RESULTS

_DRAWING = threading.Lock()  # jobs are threads, and Matplotlib's settings are global


def write_report(job: Job, question: Question, versions: dict[str, str]) -> list[Path]:
    page = Path(job.output.page)
    figures, results = page.parent / "figures", AuditResults(RESULTS).questions[question]
    with _DRAWING:
        page.write_text(report_page(results, versions, figures), encoding="utf-8")
    return [figures]
