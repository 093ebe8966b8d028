"""Use a person-id column to count people and find duplicate rows. No id is kept."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from evenhand.config.data import Data
from evenhand.reading.outcomes import CELL
from evenhand.reading.record import Newcomers
from evenhand.reading.rows import Rows
from evenhand.reading.scan import Scan
from evenhand.reading.scores import score_field
from evenhand.reading.tally import field
from evenhand.reading.wording import in_cycle


def _applications(rows: Rows, scan: Scan) -> pd.DataFrame:
    """Each row's hashed id, and the distinct row that it belongs to."""
    parts, fields = [], sorted(set(map(field, rows.columns)))
    for file, distinct in rows.frame.groupby("file", sort=False):
        lookup = pa.table(
            {name: pa.array(distinct[name].tolist(), pa.string()) for name in fields}
            | {"distinct": distinct.index.to_numpy(np.int32)}
        )
        for batch in scan.identified[file]:
            texts = {name: batch[name].cast(pa.string()) for name in fields}
            own = pa.table(texts | {name: batch[name] for name in ("person", "row")})
            used = own.join(lookup, fields, join_type="inner", use_threads=False)
            parts.append(used.select(["person", "distinct", "row"]).to_pandas())
    return pd.concat(parts, ignore_index=True)


@dataclass(frozen=True)
class People:
    """Who is behind the distinct rows. Most ids occur once, and need only be counted."""

    once: pd.Series  # for each distinct row, its ids that are on no other row
    repeats: pd.DataFrame  # every other row with an id: its `person`, `distinct` and `row`

    @classmethod
    def read(cls, rows: Rows, scan: Scan) -> "People":
        applications = _applications(rows, scan)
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
    scores = [score_field(data.outcome)] if data.outcome and data.scored else []
    again = people.seen_before(frame.groupby([*CELL, "outcome", *scores], dropna=False).ngroup())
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
