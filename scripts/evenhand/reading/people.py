"""Use a person-id column to count people and find duplicate rows. No id is kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.config.data import Data
from evenhand.reading.formats import open_table
from evenhand.reading.numbers import BLANKS
from evenhand.reading.outcomes import CELL
from evenhand.reading.record import Newcomers
from evenhand.reading.rows import Rows
from evenhand.reading.table import ERRORS, UNCALCULATED
from evenhand.reading.tally import field, locate, stream
from evenhand.reading.wording import in_cycle

NO_ID = pa.array([*sorted(BLANKS), *map(str.lower, ERRORS), UNCALCULATED, "unknown", "-", "?"])


def _applications(rows: Rows, person: str) -> pd.DataFrame:
    """Read the files again, for each row's hashed id and the distinct row that it belongs to."""
    parts, fields = [], sorted(set(map(field, rows.columns)))
    for file, distinct in rows.frame.groupby("file", sort=False):
        lookup = pa.table(
            {name: pa.array(distinct[name].tolist(), pa.string()) for name in fields}
            | {"distinct": distinct.index.to_numpy(np.int32)}
        )
        with open_table(file, rows.columns, rows.source.sheet, rows.source.encoding) as table:
            for batch in stream(table, locate(table, [*rows.columns, person])):
                used = batch.join(lookup, fields, join_type="inner", use_threads=False)
                ids = pc.utf8_lower(pc.utf8_trim_whitespace(used[field(person)]))
                if pc.any(pc.ends_with(ids, ".0")).as_py():  # one export's 1001 is another's 1001.0
                    ids = pc.replace_substring_regex(ids, r"^(\d+)\.0$", r"\1")
                part = {
                    "person": pd.util.hash_array(ids.to_numpy(), categorize=False),
                    "distinct": used["distinct"].to_numpy(),
                    "row": used["row"].to_numpy().astype(np.int32),
                }
                parts.append(pd.DataFrame(part)[~pc.is_in(ids, NO_ID).to_numpy()])
    return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class People:
    """Who is behind the distinct rows. Most ids occur once, and need only be counted."""

    once: pd.Series  # for each distinct row, its ids that are on no other row
    repeats: pd.DataFrame  # every other row with an id: its `person`, `distinct` and `row`

    @classmethod
    def read(cls, rows: Rows, person: str) -> "People":
        applications = _applications(rows, person)
        ordered = np.sort(applications.person.to_numpy())
        repeated = applications.person.isin(ordered[1:][ordered[1:] == ordered[:-1]])
        once = np.bincount(applications.distinct[~repeated], minlength=rows.frame.index.max() + 1)
        return cls(pd.Series(once), applications[repeated].sort_values(["row", "distinct"]))

    def seen_before(self, place: pd.Series) -> pd.Series:
        """Which of `repeats` follow another row of that person with the same number in `place`."""
        repeats = self.repeats
        return repeats[["person"]].assign(place=repeats.distinct.map(place)).duplicated()

    def first_rows(self, frame: pd.DataFrame, by: list[str]) -> pd.Series:
        """For each distinct row, the people whose first row with its labels in `by` is there."""
        first = self.repeats.distinct[~self.seen_before(frame.groupby(by).ngroup())]
        return self.once[frame.index] + first.value_counts().reindex(frame.index, fill_value=0)


def remove_duplicates(rows: Rows, people: People, data: Data) -> People:
    """The rows must have their `cycle`, `stratum`, `group` and `outcome`."""
    if data.duplicates == "keep":
        return people
    frame = rows.frame
    again = people.seen_before(frame.groupby([*CELL, "outcome"]).ngroup())
    copies = people.repeats[again]
    if data.duplicates == "drop":
        going = copies.distinct.value_counts().reindex(frame.index, fill_value=0)
        rows.leave_out(going, "duplicate of an earlier row")
        return People(people.once, people.repeats[~again])
    if len(copies):
        rows.problems.add(
            f"These rows repeat an earlier one: the same {data.person!r}, cycle, stratum, group and"
            " outcome. Set `data.duplicates` to `drop` to count each once, or to `keep`:",
            *(copies.distinct.map(frame.file) + ", row " + copies.row.astype(str)),
        )
    return people


def caution_of_repeats(rows: Rows, people: People) -> None:
    cycle = people.repeats.distinct.map(rows.frame.cycle.astype("category")).rename("cycle")
    each = people.repeats.groupby([cycle, "person"], observed=True).size()
    for name, repeats in each[each > 1].groupby(level="cycle", observed=True):
        effect = "The models treat rows as independent, so the intervals may be too narrow."
        rows.caution(
            f"Cycle {name}: repeat applicants ({len(repeats):,}) account for {repeats.sum():,}"
            f" rows. {effect}",
            f"Some people are counted more than once{in_cycle(name)}. {effect}",
            name,
            rows=int(repeats.sum()),
        )


def count_people(rows: Rows, people: People) -> pd.DataFrame:
    """For each distinct row, the different people in its cell and in its cycle's group.

    A row without an id may be anybody's, so it counts only where nobody else is known.
    """
    frame = rows.frame

    def count(by: list[str]) -> pd.Series:
        first = people.first_rows(frame, by)
        return first.groupby([frame[name] for name in by]).transform("sum").clip(lower=1)

    return pd.DataFrame({"persons": count(CELL), "group_persons": count(["cycle", "group"])})


def count_newcomers(rows: Rows, people: People, age: pd.Series) -> Newcomers:
    """`age` numbers each distinct row's cycle, from the oldest."""
    if rows.frame.cycle.nunique() < 2:
        return {}
    frame, order = rows.frame, np.argsort(people.repeats.distinct.map(age), kind="stable")
    first = People(people.once, people.repeats.iloc[order]).first_rows(frame, ["group"])
    return {
        cycle: own.groupby(frame.group).sum().to_dict() for cycle, own in first.groupby(frame.cycle)
    }
