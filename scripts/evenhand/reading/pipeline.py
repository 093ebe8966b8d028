"""The reader's steps, in order: files, rows, labels, totals, outcomes, counts."""

from functools import partial

import pandas as pd

from evenhand.config.data import Data
from evenhand.config.settings import Config
from evenhand.counts import Counts
from evenhand.errors import InputError
from evenhand.labels import key
from evenhand.reading import outcomes
from evenhand.reading.cycles import Dates, add_cycle_labels, in_order, name_cycles
from evenhand.reading.numbers import read_counts
from evenhand.reading.people import (
    People,
    caution_of_repeats,
    count_newcomers,
    count_people,
    remove_duplicates,
)
from evenhand.reading.plausibility import check_pivot_layout, check_repeats, check_size
from evenhand.reading.populations import read_population
from evenhand.reading.record import CAUTION, LEFT_OUT, Newcomers, Reading
from evenhand.reading.rows import Rows
from evenhand.reading.sifting import apply_filters, remove_clutter
from evenhand.reading.spelling import add_labels, check_renames, settle_spelling
from evenhand.reading.tally import field
from evenhand.reading.totals import TOTAL_MARKS, remove_totals


def _require_rows(rows: Rows) -> None:
    if rows.frame.empty:
        gone = [f"{e.rows:,} ({e.detail})" for e in rows.ledger if e.entry == LEFT_OUT]
        rows.problems.add(f"No rows are left to analyse. Left out: {', '.join(gone)}.")
        rows.problems.stop_if_any()


def _sifted_rows(data: Data) -> tuple[Rows, list[str]]:
    numbers, outcome = outcomes.number_columns(data), [data.outcome] if data.outcome else []
    labels = [*data.stratum, *data.group, *data.cycle]
    rows = Rows(
        data, "data", labels, [*outcome, *numbers], TOTAL_MARKS if numbers else None, data.person
    )
    check_renames(rows, [*labels, *outcome])
    remove_clutter(rows, partial(outcomes.is_readable, data))
    dates = {key(column): Dates(rows.frame[field(column)], data.dates) for column in data.cycle}
    narrow = apply_filters(rows, dates)
    _require_rows(rows)
    personal = [] if numbers else [c for c in narrow if key(c) not in map(key, [*labels, *outcome])]
    personal += [c for c in [*data.keep, *data.drop] if data.person and key(c) == key(data.person)]

    for column in [*data.stratum, *data.group, *outcome]:
        add_labels(rows, column)
    add_cycle_labels(rows, data)
    values = None
    if numbers:
        check_pivot_layout(rows)
        values = pd.DataFrame({column: read_counts(rows, column).value for column in numbers})
        rows.labels = [*labels, *outcome]  # a frequency table may total over outcomes too
    remove_totals(rows, values, data.cycle, ["file"] if data.cycle_from_filename else [])
    _require_rows(rows)
    return rows, personal


def _count(rows: Rows, data: Data) -> tuple[list[Counts], Newcomers]:
    rows.frame["cycle"] = name_cycles(rows, data)
    cycles = in_order(list(rows.frame.cycle.unique()), data.cycle_order)
    age = rows.frame.cycle.map({cycle: index for index, cycle in enumerate(cycles)})
    rows.frame["stratum"] = settle_spelling(rows, data.stratum, age)
    rows.frame["group"] = settle_spelling(rows, data.group, age)
    if data.outcome:
        outcomes.classify_outcomes(rows, data, data.outcome)
        _require_rows(rows)
    newcomers: Newcomers = {}
    if data.person:
        people = remove_duplicates(rows, People.read(rows, data.person), data)
        caution_of_repeats(rows, people)
        newcomers = count_newcomers(rows, people, age)
        cells = outcomes.labelled_cells(rows).join(count_people(rows, people))
    elif data.outcome:
        cells = outcomes.labelled_cells(rows)
    else:
        cells = outcomes.counted_cells(rows, data)
    check_repeats(rows, cells, data)
    rows.problems.stop_if_any()
    cells = outcomes.usable_cells(rows, cells)
    _require_rows(rows)
    check_size(cells, data)
    by_cycle = dict(list(cells.groupby("cycle")))
    for cycle in [cycle for cycle in cycles if cycle not in by_cycle]:
        rows.note(
            CAUTION, f"Cycle {cycle} is missing from the results: all its rows were left out."
        )
    return [Counts.from_table(by_cycle[cycle]) for cycle in cycles if cycle in by_cycle], newcomers


def read_inputs(config: Config, digests: dict[str, str]) -> Reading:
    rows, personal = _sifted_rows(config.data)
    cycles, newcomers = _count(rows, config.data)
    if all(cycle.successes is None for cycle in cycles):
        raise InputError("No cycle has any decisions yet, so there is nothing to fit.")
    ledger, populations = rows.closed_ledger(), {}
    for name, given in config.populations.items():
        try:
            populations[name], entries = read_population(name, given, config.data, cycles)
            ledger += entries
        except InputError as error:
            rows.problems.add(str(error))
    rows.problems.stop_if_any()
    return Reading(
        cycles=cycles,
        populations=populations,
        ledger=ledger,
        inputs=digests,
        personal_filters=personal,
        newcomers=newcomers,
    )
