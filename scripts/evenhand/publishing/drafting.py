"""Apply the rule to a run's results: each fitted cycle's edition, as it would be published now."""

import numpy as np
import pandas as pd

from evenhand.config.settings import Config
from evenhand.core.counts import Counts
from evenhand.publishing import observed
from evenhand.publishing.disclosure import FITTED_ROWS, Shown
from evenhand.publishing.edition import Edition, Tables, Terms, admitted, by_cycle
from evenhand.publishing.release import Release, release
from evenhand.reading.record import CAUTION, NOTE, Entry
from evenhand.report.results import Results
from evenhand.report.story import Story


def _rounded_counts(rows: pd.DataFrame, base: int) -> pd.DataFrame:
    """Rounding must not make it look as if everybody had the same outcome."""
    successes, trials = ((2 * n + base) // (2 * base) * base for n in (rows.successes, rows.trials))
    rate = rows.successes / rows.trials
    digits = np.maximum(2, 1 - np.floor(np.log10(np.minimum(rate, 1 - rate) * 10)))
    return rows.assign(
        successes=successes.where((successes > 0) & (successes < trials)),
        trials=trials.where(trials > 0),
        rate=[round(value, int(n)) for value, n in zip(rate, digits, strict=True)],
    )


def _rounded_gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Tenths of a point, as the full report prints them."""
    ends = ("mean", "lower", "upper")
    tenths = {
        name: [round(round(100 * gap, 1) / 100, 3) + 0.0 for gap in rows[name]] for name in ends
    }
    return rows.assign(**tenths).round({"unsupported": 2})


def _admitted_rows(name: str, fitted: Tables, shown: Shown) -> pd.DataFrame:
    rows = fitted[name].dropna(subset="mean")
    allowed = [kind for kind, needs in FITTED_ROWS[name].items() if shown >= needs]
    return rows[rows.assign(kind=rows.get("estimand", rows.get("part", ""))).kind.isin(allowed)]


def cycle_figures(released: Release, fitted: Tables, config: Config, before: Shown) -> Tables:
    """Every public number of one cycle. `before` is how much of the previous one is shown."""
    gaps = {name: _admitted_rows(name, fitted, released.shown) for name in FITTED_ROWS}
    gaps["changes"] = _admitted_rows("changes", fitted, min(released.shown, before))
    if released.shown < Shown.EVERY_TOTAL:
        gaps["contrasts"] = observed.total_gaps(released, config)
    if released.shown < Shown.EVERY_CELL:
        gaps["decomposition"] = observed.within_gaps(released, config)
        gaps["strata"] = observed.strata_gaps(released, config)
    else:  # where one of the two has nobody, the fitted gap is only an extrapolation
        pairs = observed.paired(released.cells, released.reference)
        gaps["strata"] = gaps["strata"].merge(pairs[["stratum", "group"]])
    return {name: _rounded_gaps(rows) for name, rows in gaps.items()} | {
        "counts": _rounded_counts(released.cells, config.publish.round_to),
        "rates": _rounded_counts(released.totals, config.publish.round_to),
    }


def public_cautions(
    ledger: list[Entry], limits: list[str], cycle: str, groups: set[str]
) -> pd.DataFrame:
    rows = [
        (CAUTION, entry.group, entry.public)
        for entry in ledger
        if entry.public and entry.cycle in ("", cycle) and entry.group in ("", *groups)
    ]
    rows += [(NOTE, "", line) for line in limits]
    return pd.DataFrame(rows, columns=["entry", "group", "detail"]).drop_duplicates()


def fitted_counts(results: Results) -> list[Counts]:
    parts = by_cycle({"counts": results["counts"]}, results.fitted)
    return [Counts.from_table(part["counts"]) for part in parts]


def draft_editions(results: Results) -> list[Edition]:
    config, limits = results.config, Story(results).limits()
    ledger = results.audit.reading.of(results.question).ledger
    fits = by_cycle({name: results.rows(name, cycle=None) for name in FITTED_ROWS}, results.fitted)
    editions, before = [], Shown.PART
    for counts, fitted in zip(fitted_counts(results), fits, strict=True):
        released = release(counts, results.reference, config.publish.min_cell)
        tables = cycle_figures(released, fitted, config, before)
        tables["cautions"] = public_cautions(ledger, limits, counts.cycle, released.groups)
        public = admitted({name: rows.assign(cycle=counts.cycle) for name, rows in tables.items()})
        editions.append(Edition(cycle=counts.cycle, settings=Terms.of(config), tables=public))
        before = released.shown
    return editions
