from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.report.results import AuditResults
from evenhand.report.workbook import write_workbook
from evenhand.storage.layout import RESULTS


def write_summary(job: Job) -> None:
    write_workbook(AuditResults(RESULTS), Path(job.output.workbook))
