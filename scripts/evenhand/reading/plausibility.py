"""Refuse counts that are past a limit, or that can only come from a misread file."""

import numpy as np
import pandas as pd

from evenhand import limits
from evenhand.config.data import Data
from evenhand.errors import InputError, listing
from evenhand.labels import COMBINED, NOT_REPORTED
from evenhand.reading.rows import Rows
from evenhand.reading.spelling import label_field


def check_pivot_layout(rows: Rows) -> None:
    """A pivot table writes a label once and leaves it blank on the rows below."""
    for column in rows.labels:
        labels = rows.frame.sort_values(["file", "row"])[label_field(column)]
        filled = labels[labels != ""]
        runs = ((labels == "") & (labels.shift(fill_value="") != "")).sum()
        if len(filled) > 1 and labels.iloc[0] and runs > max(1, 0.7 * len(filled)):
            rows.complain(
                rows.frame[label_field(column)] == "",
                f"The column {column!r} is blank below each label, as in a pivot table. Repeat the"
                f" label on every row, or type {NOT_REPORTED} where it is unknown:",
            )


def check_size(cells: pd.DataFrame, data: Data) -> None:
    def within(found: float, most: int, what: str, columns: list[str]) -> None:
        if found > most:
            hint = f" Is {listing(columns)} the right column, or is it an id?" if columns else ""
            raise InputError(f"There are {found:,.0f} {what}, and the limit is {most:,}.{hint}")

    by_cycle = cells.groupby("cycle")
    strata, groups = by_cycle.stratum.nunique(), by_cycle.group.nunique()
    within(cells.group.nunique(), limits.MAX_GROUPS, "groups", data.group)
    within(len(strata), limits.MAX_CYCLES, "cycles", data.cycle)
    within(strata.max(), limits.MAX_STRATA, "strata in one cycle", data.stratum)
    within((strata * groups).max(), limits.MAX_CELLS, "cells (strata × groups) in one cycle", [])
    within(by_cycle.trials.sum().max(), limits.MAX_TRIALS, "trials in one cycle", [])
    if COMBINED in strata.index:
        raise InputError(f"No cycle may be called {COMBINED}. Give it another name with `rename`.")
    if cells.group.nunique() < 2:
        raise InputError(
            f"There is only one group, {cells.group.iloc[0]!r}, so there is nothing to compare."
            " Check `data.group`, `keep` and `drop`."
        )
    # Names and ids must not reach the results as labels, even from a small file.
    sizes = cells.groupby("stratum").agg(people=("trials", "sum"), groups=("group", "nunique"))
    lone = np.mean(sizes.groups == 1) >= 0.95 and sizes.people.median() <= 10
    if (len(sizes) >= 20 and lone) or (len(sizes) >= 5 and sizes.people.max() == 1):
        raise _looks_like_an_id("stratum", data.stratum)
    people = cells.groupby("group").trials.sum()
    if len(people) >= 5 and np.mean(people == 1) >= 0.9:
        raise _looks_like_an_id("group", data.group)


def _looks_like_an_id(role: str, columns: list[str]) -> InputError:
    return InputError(
        f"Nearly every {role} seems to be one person, so {listing(columns)} looks like an id."
        f" Set `data.{role}` to a column that many people share."
    )
