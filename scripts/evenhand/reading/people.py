"""Use a person-id column to find duplicate rows and repeat applicants. No id is kept."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.config.data import Data
from evenhand.reading.formats import open_table
from evenhand.reading.numbers import BLANKS
from evenhand.reading.record import CAUTION
from evenhand.reading.rows import Rows
from evenhand.reading.tally import field, locate, stream

NO_ID = pa.array([*sorted(BLANKS), "unknown", "-", "?"])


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
                part = {
                    "person": pd.util.hash_array(ids.to_numpy(), categorize=False),
                    "distinct": used["distinct"].to_numpy(),
                    "row": used["row"].to_numpy().astype(np.int32),
                }
                parts.append(pd.DataFrame(part)[~pc.is_in(ids, NO_ID).to_numpy()])
    applications = pd.concat(parts, ignore_index=True)
    ordered = np.sort(applications.person.to_numpy())
    return applications[applications.person.isin(ordered[1:][ordered[1:] == ordered[:-1]])]


def account_for_people(rows: Rows, data: Data) -> None:
    """The rows must have their `cycle`, `stratum`, `group` and `outcome`."""
    if not data.person or rows.frame.empty:
        return
    frame, seen = rows.frame, _applications(rows, data.person)
    seen = seen.sort_values(["row", "distinct"])
    cell = frame.groupby(["cycle", "stratum", "group", "outcome"]).ngroup()
    again = seen.assign(cell=seen.distinct.map(cell)).duplicated(["person", "cell"])
    if data.duplicates == "error" and again.any():
        copies = seen[again]
        rows.problems.add(
            f"These rows repeat an earlier one: the same {data.person!r}, cycle, stratum, group and"
            " outcome. Set `data.duplicates` to `drop` to count each once, or to `keep`:",
            *(copies.distinct.map(frame.file) + ", row " + copies.row.astype(str)),
        )
    if data.duplicates == "drop":
        copies = seen.distinct[again].value_counts().reindex(frame.index, fill_value=0)
        rows.leave_out(copies, "duplicate of an earlier row")
        seen = seen[~again]
    each = seen.groupby([seen.distinct.map(frame.cycle).rename("cycle"), "person"]).size()
    for cycle, repeats in each[each > 1].groupby(level="cycle"):
        rows.note(
            CAUTION,
            f"Cycle {cycle}: repeat applicants ({len(repeats):,}) account for {repeats.sum():,}"
            " rows. The models treat rows as independent, so the intervals may be too narrow.",
            int(repeats.sum()),
        )
