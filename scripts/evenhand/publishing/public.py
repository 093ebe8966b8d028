"""Write `results/public/`: the tables that the rule allows, then a page made from those alone."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evenhand.counts import Counts
from evenhand.layout import PUBLIC
from evenhand.publishing.disclosure import LEAST_FOR_RATE, Disclosure, decide, rounded, statement
from evenhand.publishing.page import public_page
from evenhand.report.results import Results
from evenhand.report.story import Story
from evenhand.tables import read_table, write_table

GAP = ["group", "reference", "mean", "lower", "upper", "verdict"]
PUBLIC_TABLES = {
    "counts": ["cycle", "stratum", "group", "successes", "trials"],
    "rates": ["cycle", "group", "successes", "trials", "rate"],
    "contrasts": ["cycle", "model", "estimand", *GAP],
    "strata": ["cycle", "model", "stratum", *GAP],
    "changes": ["cycle", "previous", "model", "estimand", *GAP],
}


def _coarse(table: pd.DataFrame) -> pd.DataFrame:
    """Whole points, with intervals rounded outwards."""
    ways: dict[str, Any] = {"mean": np.round, "lower": np.floor, "upper": np.ceil}
    return table.assign(**{name: way(100 * table[name]) / 100 + 0.0 for name, way in ways.items()})


def _rounded_cells(counts: Counts, which: np.ndarray, base: int) -> pd.DataFrame:
    cells = counts.table()[which[counts.n > 0]]
    successes, trials = rounded(cells.successes, base), rounded(cells.trials, base)
    # Rounding must not make it look as if everybody had the same outcome.
    mixed = (successes > 0) & (successes < trials)
    rate = (cells.successes / cells.trials).round(2).where(mixed & (trials >= LEAST_FOR_RATE))
    return cells.assign(successes=np.where(mixed, successes, np.nan), trials=trials, rate=rate)


def _cycle_tables(results: Results, counts: Counts, rule: Disclosure) -> dict[str, pd.DataFrame]:
    base, cycle = results.config.publish.round_to, counts.cycle
    groups = np.array(counts.groups)[rule.totals]
    rates = _rounded_cells(counts.overall(), rule.totals[None], base)
    contrasts = results.rows("contrasts", cycle=cycle)
    contrasts = contrasts[contrasts.group.isin(groups) & contrasts.reference.isin(groups)]
    # A stratum's estimates lean on all of its cells, so one hidden cell withholds them all.
    strata = results.rows("strata", cycle=cycle)
    strata = strata[strata.stratum.isin(np.array(counts.strata)[~rule.hidden.any(1)])]
    return {
        "counts": _rounded_cells(counts, rule.shown, base),
        "rates": rates,
        "contrasts": _coarse(contrasts),
        "strata": _coarse(
            strata[
                (strata.verdict != "") & strata.group.isin(groups) & strata.reference.isin(groups)
            ]
        ),
    }


def write_public(folder: Path) -> str:
    results, public = Results(folder), folder / PUBLIC
    cycles = [Counts.from_table(results.rows("counts", cycle=cycle)) for cycle in results.fitted]
    rules = {c.cycle: decide(c.y, c.n, results.config.publish) for c in cycles}
    parts = [_cycle_tables(results, counts, rules[counts.cycle]) for counts in cycles]
    tables = {name: pd.concat(part[name] for part in parts) for name in parts[0]}
    # A change is one more equation in two cycles' cells, so it needs both to have none hidden.
    whole = [cycle for cycle, rule in rules.items() if not rule.hidden.any()]
    changes = results.rows("changes", cycle=None)
    tables["changes"] = _coarse(changes[changes.cycle.isin(whole) & changes.previous.isin(whole)])

    shutil.rmtree(public, ignore_errors=True)
    for name, columns in PUBLIC_TABLES.items():
        write_table(tables[name][columns], public / "tables" / f"{name}.csv", columns)
    written = {name: read_table(public / "tables" / f"{name}.csv") for name in PUBLIC_TABLES}
    rule = statement(results.config.publish)
    page = public_page(written, results.config, results.fitted, Story(results).limits(), rule)
    (public / "report.html").write_text(page, encoding="utf-8")
    (public / "README.txt").write_text("\n".join(rule) + "\n", encoding="utf-8")
    shown = len(written["counts"])
    hidden = sum((counts.n > 0).sum() for counts in cycles) - shown
    return f"Published {shown:,} cells and withheld {hidden:,}."
