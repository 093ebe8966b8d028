from evenhand.core.counts import Counts
from evenhand.jobs.job import Job
from evenhand.storage.tables import write_table


def write_counts(job: Job, counts: Counts) -> None:
    write_table(counts.table(), job.output.counts)
