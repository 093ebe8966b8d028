"""Find total rows, which would count everybody twice."""

import re
from functools import partial

import pandas as pd

from evenhand.labels import key, tidy
from evenhand.reading.rows import Rows, each_value
from evenhand.reading.spelling import label_field
from evenhand.reading.tally import OTHER, field

_WORDS = "all|combined|overall|sum|both|everyone|gesamt|summe|insgesamt"
_KINDS = "applicant|student|group|department|course|level|gender|sexe|race|type|year|cycle"
_TOTAL = "(grand ?|sub-? ?)?totals?"
SAYS_TOTAL = re.compile(
    rf"\(?({_WORDS}|all ({_KINDS})s?|.+[-–:,(] ?all|{_TOTAL}\b.*|.*\b{_TOTAL})\)?[:*]?",
    re.IGNORECASE,
)
# "All Saints" is a total only if its counts say so too.
MAYBE_TOTAL = re.compile(r"(all|overall|combined)\b", re.IGNORECASE)
TOTAL_MARKS = rf"\b({_WORDS}|{_TOTAL})\b"  # what is worth keeping of an unused column
NEAR, NEAR_IN_EACH_COLUMN = 0.03, 0.10  # published totals are often rounded apart from their cells
ENOUGH_TO_JUDGE = 30
SUMMED = "total row, equal to the sum of its siblings"


def _says_total(label: str, column: str) -> bool:
    own = key(label) in (key(f"all {column}"), key(f"all {column}s"))
    return own or bool(SAYS_TOTAL.fullmatch(label))


class _Totals:
    def __init__(self, rows: Rows, values: pd.DataFrame | None, apart: list[str]) -> None:
        self.rows, frame, source = rows, rows.frame, rows.source
        labels = {name: frame[label_field(name)] for name in rows.labels}
        if values is not None:
            self.unknown = values.loc[frame.index].isna()
            self.values = values.loc[frame.index].fillna(0).mul(frame.rows, axis=0)
            # A total in a column that the config ignores doubles the counts just the same.
            used = set(map(key, [*rows.labels, *rows.values]))
            unused = {name.removeprefix(OTHER): name for name in rows.others}
            unused |= {c: field(c) for c in [*source.keep, *source.drop] if key(c) not in used}
            for column, name in unused.items():
                text = each_value(frame[name], tidy)
                labels[column] = text.where(
                    each_value(text, partial(_says_total, column=column)), ""
                )
        self.labels = pd.DataFrame(labels, frame.index)
        self.keys = self.labels.apply(each_value, function=key)
        self.keys = self.keys.assign(**{f"\0{name}": frame[name] for name in apart}, **{"\0": 0})
        excused = {key(column): set(map(key, real)) for column, real in source.not_totals.items()}
        self.suspect = pd.DataFrame(False, frame.index, list(labels))
        self.worded = self.suspect.copy()
        for column, text in labels.items():
            if self.keys[column].nunique() > 1:
                self.suspect[column] = ~self.keys[column].isin(excused.get(key(column), ()))
                says = each_value(text, partial(_says_total, column=column))
                self.worded[column] = self.suspect[column] & says

    def _number(self, without: list[str]) -> pd.Series:
        """The same number for rows whose labels agree outside these columns."""
        return self.keys.groupby(list(self.keys.columns.difference(without))).ngroup()

    def complain(self, which: pd.Series, column: str, why: str) -> None:
        setting = self.rows.setting
        for label in sorted(set(self.labels[column][which])):
            entry = f"{{{column}: [{label!r}]}}"
            self.rows.complain(
                (which & (self.labels[column] == label))[self.rows.frame.index],
                f"{label!r} in the column {column!r} {why}. If it is a total, set"
                f" `{setting}.drop: {entry}`; if not, `{setting}.not_totals: {entry}`:",
            )

    def check_worded(self) -> None:
        """Rows that say they are totals must add up."""
        worded = self.worded.any(axis=1)
        if not worded.any():
            return
        summed, has_siblings = worded & False, worded & False
        own = self.values.groupby(self._number([])).transform("sum")
        over = self.worded.copy()
        for column in self.labels:
            # A pivot table's "Law Total" adds up Law's rows, over the labels that it leaves blank.
            stem = self.keys[column].str.replace(
                r"^(sub)?total:?|\(?(sub)?totals?\)?$", "", regex=True
            )
            scoped = over[column] & (stem != "") & stem.isin(self.keys[column][~worded])
            self.keys[column], over[column] = (
                stem.where(scoped, self.keys[column]),
                over[column] & ~scoped,
            )
        in_use = [column in self.rows.labels for column in self.labels]
        blanks = (self.labels == "") & in_use  # a grand total leaves its other labels blank
        for margins in (over, over | blanks):
            for pattern in margins[worded & ~summed].drop_duplicates().to_numpy():
                these = worded & (margins == pattern).all(axis=1)
                place = self._number(list(margins.columns[pattern]))
                siblings = self.values.mul(~worded, axis=0).groupby(place).transform("sum")
                # Where a sibling's count is masked, the other counts must show the sum.
                excused = self.unknown.mul(~worded, axis=0).groupby(place).transform("any") & (
                    own > siblings
                )
                summed |= these & ((own == siblings) | excused).all(axis=1) & ~excused.all(axis=1)
                has_siblings |= these & siblings.any(axis=1)
        self.rows.leave_out(summed, SUMMED)
        for column in self.labels:
            doubtful = self.worded[column] & ~summed & (has_siblings | (column in self.rows.labels))
            self.complain(doubtful, column, "reads like a total but is not the sum of its siblings")
        self.values = self.values.mul(~worded | ~(summed | has_siblings), axis=0)

    def check_sums(self, columns: list[str], candidates: pd.Series) -> None:
        """Rows that are about the sum of two or more siblings must say that they are totals."""
        cell, place = self._number([]), self._number(columns)
        first = ~cell.duplicated() & self.values.any(axis=1).groupby(cell).transform("any")
        own = self.values.groupby(cell).transform("sum").mul(first, axis=0)
        label = self.keys.groupby(columns).ngroup()
        miss = (2 * own - self.values.groupby(place).transform("sum")).abs().mul(first, axis=0)
        miss, size = (part.groupby(label).transform("sum") for part in (miss, own))
        siblings = (first.groupby(place).transform("sum") * first).groupby(label).transform(
            "max"
        ) - 1
        near = candidates & (siblings >= 2) & (miss.sum(axis=1) <= NEAR * size.sum(axis=1))
        near &= (miss <= NEAR_IN_EACH_COLUMN * size).all(axis=1)
        summed = near & ~miss.any(axis=1) & self.maybe(columns).any(axis=1)
        self.rows.leave_out(summed[self.rows.frame.index], SUMMED)
        doubtful = near & ~summed & (size.max(axis=1) >= ENOUGH_TO_JUDGE)
        self.complain(doubtful, columns[0], "has about the sum of its siblings' counts")
        self.values = self.values.mul(~(summed | doubtful), axis=0)

    def maybe(self, columns: list[str]) -> pd.DataFrame:
        return self.labels[columns].apply(each_value, function=lambda v: bool(MAYBE_TOTAL.match(v)))


def remove_totals(
    rows: Rows, values: pd.DataFrame | None, cycle: list[str], apart: list[str]
) -> None:
    """Leave out sure totals and complain of doubtful ones.

    `values` holds each row's counts, or is None where a row is one person. `apart` names further
    fields that tell cells apart, such as the file that gives the cycle.
    """
    if rows.frame.empty or not (rows.labels or rows.others):
        return
    totals = _Totals(rows, values, apart)
    if values is None:
        for column in [*rows.source.stratum, *rows.source.group, *cycle]:
            totals.complain(totals.worded[column], column, "reads like a total")
        return
    totals.check_worded()
    cell = [*rows.source.stratum, *rows.source.group]
    if len(cell) > 1:
        nameless = (totals.maybe(cell) | (totals.labels[cell] == "")).all(axis=1)
        if nameless.any():
            totals.check_sums(cell, nameless & totals.suspect[cell].all(axis=1))
    for column in [*cell, *cycle]:
        totals.check_sums([column], totals.suspect[column])
