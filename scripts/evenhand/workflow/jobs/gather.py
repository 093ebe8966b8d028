from evenhand.tables import join_tables
from evenhand.workflow.execution import Job


def run(job: Job) -> None:
    for table in job.output:
        join_tables(job.input.parts, table)
