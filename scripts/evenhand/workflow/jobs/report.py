from pathlib import Path

from evenhand.layout import RESULTS
from evenhand.report.page import report_page
from evenhand.report.results import Results
from evenhand.workflow.execution import Job


def run(job: Job, versions: dict[str, str]) -> None:
    page = report_page(Results(RESULTS), versions, Path(job.output.figures))
    Path(job.output.page).write_text(page, encoding="utf-8")
