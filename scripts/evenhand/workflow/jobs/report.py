from pathlib import Path

from evenhand.layout import RESULTS
from evenhand.report.page import report_page
from evenhand.report.results import Results
from evenhand.workflow.execution import Job


def run(job: Job, versions: dict[str, str]) -> list[Path]:
    figures = RESULTS / "figures"
    page = report_page(Results(RESULTS), versions, figures)
    Path(job.output.page).write_text(page, encoding="utf-8")
    return [figures]
