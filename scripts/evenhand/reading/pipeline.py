"""The reader's steps, in order: files, rows, labels, totals, outcomes, counts."""

from functools import partial

import pandas as pd

from evenhand.config.data import Data
from evenhand.config.settings import Config
from evenhand.counts import Counts
from evenhand.errors import InputError
from evenhand.labels import key
from evenhand.reading import outcomes
from evenhand.reading.broken_cells import refuse_broken_cells
from evenhand.reading.cycles import Dates, add_cycle_labels, name_cycles
from evenhand.reading.footnotes import remove_footnote_marks
from evenhand.reading.leavers import caution_of_uneven_losses, labels_among
from evenhand.reading.numbers import read_counts
from evenhand.reading.order import in_order
from evenhand.reading.overlap import refuse_overlapping_groups
from evenhand.reading.people import (
    People,
    caution_of_repeats,
    count_newcomers,
    count_people,
    remove_duplicates,
)
from evenhand.reading.plausibility import check_pivot_layout, check_repeats, check_size
from evenhand.reading.populations import read_population
from evenhand.reading.record import Newcomers, Reading
from evenhand.reading.rows import Rows
from evenhand.reading.siblings import TOTAL_MARKS
from evenhand.reading.sifting import apply_filters, remove_clutter
from evenhand.reading.spelling import add_labels, check_renames, note_merged_labels, settle_spelling
from evenhand.reading.tally import field
from evenhand.reading.totals import remove_totals
from evenhand.reading.zeros import caution_of_undecided_zeros


def _require_rows(rows: Rows) -> None:
    if rows.frame.empty:
        gone = [f"{loss.frame.rows.sum():,} ({loss.reason})" for loss in rows.losses]
        rows.problems.add(f"No rows are left to analyse. Left out: {', '.join(gone)}.")
        rows.problems.stop_if_any()


def _sifted_rows(data: Data) -> Rows:
    """What concerns the files: the rows that are data, with their labels."""
    numbers, outcome = outcomes.number_columns(data), [data.outcome] if data.outcome else []
    labels, marks = [*data.stratum, *data.group, *data.cycle], TOTAL_MARKS if numbers else None
    rows = Rows(data, "data", labels, [*outcome, *numbers], numbers, marks, data.person)
    check_renames(rows, [*labels, *outcome])
    remove_clutter(rows, partial(outcomes.is_readable, data))
    apply_filters(rows, {key(c): Dates(rows.frame[field(c)], data) for c in data.cycle})
    _require_rows(rows)
    refuse_broken_cells(rows, [*data.success, *data.failure, *data.ignore, *data.pending])

    for column in [*data.stratum, *data.group, *outcome]:
        add_labels(rows, column)
    add_cycle_labels(rows, data)
    apart = ["file"] if data.cycle_from_filename else []
    remove_footnote_marks(rows, labels, apart)
    values = None
    if numbers:
        check_pivot_layout(rows)
        values = pd.DataFrame({column: read_counts(rows, column).value for column in numbers})
        refuse_overlapping_groups(rows, data, values)
        rows.labels = [*labels, *outcome]  # a frequency table may total over outcomes too
    remove_totals(rows, values, data.cycle, apart, outcomes.out_of(data))
    _require_rows(rows)
    return rows


def _place_rows(rows: Rows, data: Data) -> list[str]:
    """Give each row its cycle, stratum and group, and return the cycles, oldest first."""
    rows.frame["cycle"] = name_cycles(rows, data)
    try:
        cycles = in_order(list(rows.frame.cycle.unique()), data.cycle_order)
    except InputError:
        rows.problems.stop_if_any()  # a blank or unreadable cycle has no place in any order
        raise
    rows.frame["age"] = rows.frame.cycle.map({cycle: age for age, cycle in enumerate(cycles)})
    rows.frame["stratum"] = settle_spelling(rows, data.stratum, rows.frame.age)
    rows.frame["group"] = settle_spelling(rows, data.group, rows.frame.age)
    return cycles


def _count(rows: Rows, data: Data, cycles: list[str]) -> tuple[list[Counts], Newcomers]:
    """What concerns the outcome: who counts, and as what."""
    if data.outcome:
        outcomes.classify_outcomes(rows, data, data.outcome)
        _require_rows(rows)
    newcomers: Newcomers = {}
    if data.person:
        people = remove_duplicates(rows, People.read(rows, data.person), data)
        caution_of_repeats(rows, people)
        newcomers = count_newcomers(rows, people, rows.frame.age)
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
        missing = f"Cycle {cycle} is missing from the results: all its rows were left out."
        rows.caution(missing, missing)
    return [Counts.from_table(by_cycle[cycle]) for cycle in cycles if cycle in by_cycle], newcomers


def read_inputs(config: Config, digests: dict[str, str]) -> Reading:
    data = config.data
    rows = _sifted_rows(data)
    common = outcomes.common_outcomes(rows, data, data.outcome) if data.outcome else []
    cycles, newcomers = _count(rows, data, _place_rows(rows, data))
    if all(cycle.successes is None for cycle in cycles):
        raise InputError("No cycle has any decisions yet, so there is nothing to fit.")
    note_merged_labels(rows, rows.frame, [*data.cycle, *data.stratum, *data.group])
    caution_of_uneven_losses(rows, data, cycles)
    caution_of_undecided_zeros(rows, cycles)
    groups = {group for counts in cycles for group in counts.groups}
    ledger = rows.closed_ledger(lambda gone: labels_among(rows, gone, data.group, groups))
    populations = {}
    for name, given in config.populations.items():
        try:
            populations[name], entries = read_population(name, given, data, cycles)
            ledger += entries
        except InputError as error:
            rows.problems.add(str(error))
    rows.problems.stop_if_any()
    return Reading(
        cycles=cycles,
        populations=populations,
        ledger=ledger,
        inputs=digests,
        common_outcomes=common,
        newcomers=newcomers,
    )
