"""Write a simulation as an analysis folder that is ready to run."""

from pathlib import Path

import pandas as pd

from evenhand.errors import InputError
from evenhand.folders import create_folder
from evenhand.simulation.design import Design
from evenhand.simulation.generator import REFERENCE, simulate
from evenhand.tables import write_table

MAX_ROWS = 50_000_000
DATA, TRUTH, DESIGN = Path("data/simulated.csv"), Path("truth.csv"), Path("design.json")
CONFIG = """\
# yaml-language-server: $schema=schema.json
# Simulated data. The true effects are in truth.csv, and the design in design.json.
title: Simulated admissions

data:
  path: data/simulated.csv
  cycle: cycle
  stratum: stratum
  group: group
{outcome}
words: {{success: admitted, stratum: department, cycle: year}}
reference: {reference}
"""
COUNTS = "  successes: successes\n  trials: trials\n"
ROWS = "  outcome: decision\n  success: [admitted]\n  failure: [rejected]\n"


def write_simulation(folder: Path, design: Design, as_counts: bool = False) -> None:
    if not as_counts and design.strata * design.size * design.cycles > MAX_ROWS:
        raise InputError(f"That is over {MAX_ROWS:,} applicant rows. Add --counts.")
    cycles = simulate(design)
    cells = pd.concat([cycle.counts.table() for cycle in cycles])
    config = CONFIG.format(outcome=COUNTS if as_counts else ROWS, reference=REFERENCE)
    create_folder(folder, config, (DATA, TRUTH, DESIGN))
    write_table([row for cycle in cycles for row in cycle.truth], folder / TRUTH)
    (folder / DESIGN).write_text(design.model_dump_json(indent=2) + "\n", encoding="utf-8")
    data = folder / DATA
    data.parent.mkdir(exist_ok=True)
    if as_counts:
        cells.to_csv(data, index=False)
        return
    with data.open("w", encoding="utf-8") as file:
        file.write("cycle,stratum,group,decision\n")
        for cycle, stratum, group, successes, trials in cells.itertuples(index=False):
            file.write(f"{cycle},{stratum},{group},admitted\n" * successes)
            file.write(f"{cycle},{stratum},{group},rejected\n" * (trials - successes))
