from pathlib import Path

from evenhand.layout import RESULTS
from evenhand.report.results import Results
from evenhand.report.workbook import write_workbook
from evenhand.workflow.execution import Job


def run(job: Job) -> None:
    write_workbook(Results(RESULTS), Path(job.output.workbook))
