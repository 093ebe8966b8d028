from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.layout import RESULTS
from evenhand.report.results import AuditResults
from evenhand.report.workbook import write_workbook


def write_summary(job: Job) -> None:
    write_workbook(AuditResults(RESULTS), Path(job.output.workbook))
