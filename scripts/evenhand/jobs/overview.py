from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.layout import RESULTS
from evenhand.report.overview import overview_page
from evenhand.report.results import AuditResults


def write_overview(job: Job) -> None:
    Path(job.output.page).write_text(overview_page(AuditResults(RESULTS)), encoding="utf-8")
