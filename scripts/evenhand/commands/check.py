from argparse import Namespace

import pandas as pd

from evenhand.commands import enter
from evenhand.phrases import percent
from evenhand.reading.record import LEFT_OUT, MERGED
from evenhand.study import FITTED, Study
from evenhand.workflow.plan import read_study

CELLS_SHOWN, ENTRIES_SHOWN = 200, 60


def _counts(study: Study) -> str:
    """Every cell if there are few; otherwise each group's sums."""
    cycles = study.reading.cycles
    few = sum(counts.n.size for counts in cycles) <= CELLS_SHOWN
    table = pd.concat((counts if few else counts.overall()).table() for counts in cycles)
    table["rate"] = (table.successes / table.trials).astype(float).map(percent)
    table["successes"] = table.successes.astype(object).fillna("pending")
    table = table.drop(columns="group_persons", errors="ignore")
    if not (few and cycles[0].stratified):
        table = table.drop(columns="stratum")
    strata = len({stratum for counts in cycles for stratum in counts.strata})
    return ("Counts\n" if few else f"Counts, summed over {strata:,} strata\n") + table.to_string(
        index=False
    )


def main(options: Namespace) -> None:
    enter(options.folder)
    study = read_study()
    print(_counts(study))
    print(f"\nReference: {study.reference}")
    for counts in study.reading.cycles:
        if study.status(counts) != FITTED:
            print(f"Cycle {counts.cycle} will not be fitted: {study.status(counts)}.")
    for name, target in study.reading.populations.items():
        total = sum(map(sum, target.weights))
        print(f"Population {name}: {len(target.strata):,} strata, total weight {total:,.10g}")
    print("\nLedger")
    merged = [entry for entry in study.reading.ledger if entry.entry == MERGED]
    for entry in study.reading.ledger:
        if entry.entry != MERGED or entry in merged[:ENTRIES_SHOWN]:
            rows = "" if entry.rows is None else f"{entry.rows:,}"
            print(
                f"{rows:>12}  {entry.entry:<8}  "
                + ": ".join(filter(None, [entry.file, entry.detail]))
                + (f" ({entry.group})" if entry.entry == LEFT_OUT and entry.group else "")
            )
    if len(merged) > ENTRIES_SHOWN:
        print(
            f"and {len(merged) - ENTRIES_SHOWN:,} more merged labels, which a"
            " run lists in ledger.csv"
        )
