from pathlib import Path

from evenhand.jobs.job import Job
from evenhand.report.findings import plain_findings
from evenhand.report.results import AuditResults
from evenhand.storage.layout import RESULTS


def write_findings(job: Job) -> None:
    Path(job.output.text).write_text(plain_findings(AuditResults(RESULTS)), encoding="utf-8")
