"""Apply the rule to a run's results: each edition, as it would be published now."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evenhand.config.settings import Config
from evenhand.core.counts import Counts
from evenhand.core.questions import Question
from evenhand.publishing import observed
from evenhand.publishing.claims import Names, public_names, unless_by_chance
from evenhand.publishing.disclosure import FITTED_ROWS, Shown
from evenhand.publishing.edition import Edition, Key, Tables, Terms, admitted, by_key
from evenhand.publishing.joint import protect
from evenhand.publishing.relations import Asking
from evenhand.publishing.release import Release, release
from evenhand.reading.record import CAUTION, NOTE, Entry
from evenhand.report.results import AuditResults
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


def cycle_figures(
    released: Release, fitted: Tables, config: Config, before: Shown, names: Names | None
) -> Tables:
    """Every public number of one edition. `before` is how much of the previous one is shown.

    Without `names`, those of the fits stand.
    """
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
    if names:
        places = zip(gaps["strata"].stratum, gaps["strata"].group, strict=True)
        gaps["strata"] = gaps["strata"].assign(named=[names.strata.get(at, "") for at in places])
    if names and names.averages is not None:
        for name in ("contrasts", "decomposition"):
            gaps[name] = unless_by_chance(gaps[name], names.averages)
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


def fitted_counts(audit: AuditResults) -> dict[Key, Counts]:
    keys = [(q, cycle) for q, results in audit.questions.items() for cycle in results.fitted]
    parts = zip(keys, by_key({"counts": audit["counts"]}, keys), strict=True)
    return {key: Counts.from_table(part["counts"]) for key, part in parts}


@dataclass(frozen=True)
class ReleasedCycle:
    releases: dict[Question, Release]
    withheld: dict[Question, str]
    names: dict[Question, Names]  # none where nothing at all is hidden


def release_cycle(
    asked: list[Asking], given: dict[Question, Counts], config: Config
) -> ReleasedCycle:
    protected = protect(asked, given, config.publish.min_cell)
    withheld = {question: own.withheld for question, own in protected.items() if own.withheld}
    releases = {
        question: release(own.counts, own.hidden, own.asking.reference, config)
        for question, own in protected.items()
        if not own.withheld
    }
    whole = not withheld and all(own.shown == Shown.EVERY_CELL for own in releases.values())
    names = {} if whole else public_names(releases, given, config, several=len(asked) > 1)
    return ReleasedCycle(releases, withheld, names)


def draft_editions(audit: AuditResults) -> list[Edition]:
    asked = [Asking(q, audit.config.data, own.reference) for q, own in audit.questions.items()]
    counts, given = fitted_counts(audit), defaultdict[str, dict[Question, Counts]](dict)
    for (question, cycle), own in counts.items():
        given[cycle][question] = own
    cycles = {cycle: release_cycle(asked, own, audit.config) for cycle, own in given.items()}
    # As stored, no row has been judged by the other questions' counts, which may be hidden.
    stored = {
        name: audit[name][audit[name].model == audit.config.models[0]] for name in FITTED_ROWS
    }
    unjudged = dict(zip(counts, by_key(stored, list(counts)), strict=True))
    editions = []
    for asking in asked:
        question, results = asking.question, audit.questions[asking.question]
        config, limits, before = results.config, Story(results).limits(), Shown.PART
        ledger = audit.reading.of(question).ledger
        heading: dict[str, Any] = {"settings": Terms.of(config), **question._asdict()}
        heading["after"] = "".join(asking.earlier[-1:])
        for cycle in results.fitted:
            if withheld := cycles[cycle].withheld.get(question):
                editions.append(Edition(cycle=cycle, tables={}, withheld=withheld, **heading))
                before = Shown.PART
                continue
            released, names = cycles[cycle].releases[question], cycles[cycle].names.get(question)
            fitted = unjudged[question, cycle]
            if not names:
                fitted = {name: results.rows(name, cycle=cycle) for name in FITTED_ROWS}
            tables = cycle_figures(released, fitted, config, before, names)
            tables["cautions"] = public_cautions(ledger, limits, cycle, released.groups)
            public = admitted({name: rows.assign(cycle=cycle) for name, rows in tables.items()})
            editions.append(Edition(cycle=cycle, tables=public, **heading))
            before = released.shown
    return editions
