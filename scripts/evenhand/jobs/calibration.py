import pandas as pd

from evenhand.jobs.job import Job
from evenhand.simulation.calibration import summarise_replicates
from evenhand.storage.tables import read_table, write_table


def summarise_calibration(job: Job, names: dict[str, str], adverse: bool) -> None:
    replicates = pd.concat(map(read_table, job.input.batches), ignore_index=True)
    calibration, power = summarise_replicates(replicates, adverse)
    write_table([names | row for row in calibration], job.output.calibration)
    write_table([names | row for row in power], job.output.power)
