from typing import Any

import pandas as pd

from evenhand.checks.unreported import unreported_bounds
from evenhand.core.counts import Counts
from evenhand.jobs.job import Job
from evenhand.small_samples.table import beside_model, small_samples_table
from evenhand.storage.tables import read_table, write_table


def compare_exactly(job: Job, reference: str, adverse: bool, **settings: Any) -> None:
    counts = Counts.from_table(read_table(job.input.counts))
    totals = read_table(job.input.contrasts).query("estimand == 'total'").assign(stratum="")
    verdicts = pd.concat([totals, read_table(job.input.strata)])[["stratum", "group", "verdict"]]
    table = small_samples_table(counts, reference, adverse=adverse, **settings)
    write_table(beside_model(table, verdicts, adverse), job.output.small_samples)
    write_table(unreported_bounds(counts, reference), job.output.unreported)
