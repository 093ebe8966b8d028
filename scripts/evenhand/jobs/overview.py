from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.report.overview import overview_page
from evenhand.report.results import AuditResults
from evenhand.storage.layout import RESULTS


def write_overview(job: Job) -> None:
    Path(job.output.page).write_text(overview_page(AuditResults(RESULTS)), encoding="utf-8")
