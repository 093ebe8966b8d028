from evenhand.counts import Counts
from evenhand.tables import write_table
from evenhand.workflow.execution import Job


def run(job: Job, counts: Counts) -> None:
    write_table(counts.table(), job.output.counts)
