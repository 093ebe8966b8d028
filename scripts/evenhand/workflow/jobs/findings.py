from pathlib import Path

from evenhand.layout import RESULTS
from evenhand.report.results import Results
from evenhand.report.story import plain_findings
from evenhand.workflow.execution import Job


def run(job: Job) -> None:
    Path(job.output.text).write_text(plain_findings(Results(RESULTS)), encoding="utf-8")
