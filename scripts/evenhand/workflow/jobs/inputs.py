from pathlib import Path

import pandas as pd

from evenhand.config.loading import config_text
from evenhand.config.settings import Config
from evenhand.reading.record import Reading
from evenhand.study import Study
from evenhand.tables import write_table
from evenhand.workflow.execution import Job


def run(job: Job, config: Config, reading: Reading) -> None:
    study = Study(config, reading)
    Path(job.output.config).write_text(config_text(study.resolved_config), encoding="utf-8")
    Path(job.output.reading).write_text(reading.model_dump_json() + "\n", encoding="utf-8")
    write_table(pd.concat(counts.table() for counts in reading.cycles), job.output.counts)
    ledger = [entry.model_dump(exclude={"cycle", "public"}) for entry in reading.ledger]
    write_table(ledger, job.output.ledger)
    cycles = [
        {
            "cycle": counts.cycle,
            "status": study.status(counts),
            "previous": before.cycle if (before := study.previous.get(counts.cycle)) else "",
            "reference": study.reference,
            "strata": len(counts.strata) if counts.stratified else 0,
            "groups": len(counts.groups),
            "successes": None if counts.successes is None else counts.y.sum(),
            "trials": counts.n.sum(),
        }
        for counts in study.every_cycle
    ]
    write_table(cycles, job.output.cycles)
    populations = [
        {"population": name, "stratum": stratum, "group": group, "weight": weight}
        for name, target in reading.populations.items()
        for stratum, weights in zip(target.strata, target.weights, strict=True)
        for group, weight in zip(target.groups or [""], weights, strict=True)
    ]
    write_table(populations, job.output.populations)
