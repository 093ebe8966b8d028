"""Boil a table down to the distinct rows of the columns in use, as it streams past."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.errors import InputError, suggestion
from evenhand.labels import key
from evenhand.limits import MAX_DISTINCT_ROWS, MAX_STRATA
from evenhand.reading.table import Table

# Filters may still remove most labels, so this early stop sits above the final limit.
HOPELESS_LABELS = 5 * MAX_STRATA
MERGE_AT = 200_000
OTHER = "other:"


def field(column: str) -> str:
    """The name under which a user's column is kept, clear of our own columns."""
    return f"column:{key(column)}"


def locate(table: Table, columns: list[str]) -> dict[str, int]:
    """Each column's position by field name, or an error naming all that are missing."""
    found = {column: table.positions(column) for column in columns}
    where = f"{table.name}, row {table.header_row}" if table.header_row else table.name
    names = [name for name in table.header if name.strip()]
    problems = [
        f"{where}: there are {len(positions)} columns called {column!r}."
        if positions
        else f"{where}: there is no column {column!r}. {suggestion(column, names)}"
        for column, positions in found.items()
        if len(positions) != 1
    ]
    if problems:
        raise InputError("\n".join(problems))
    return {field(column): positions[0] for column, positions in found.items()}


def stream(table: Table, fields: dict[str, int]) -> Iterator[pa.Table]:
    for batch in table.batches(list(fields.values())):
        columns = dict(zip(fields, batch.columns, strict=True))
        yield pa.table({**columns, "overflow": batch.overflow, "row": batch.rows})


def _merge(parts: list[pa.Table], keys: list[str], table: Table, labels: list[str]) -> pa.Table:
    sums = [("rows", "sum"), ("row", "min"), ("last", "max")]
    merged = pa.concat_tables(parts).group_by(keys, use_threads=False).aggregate(sums)
    for column in labels:
        if pc.count_distinct(merged[field(column)]).as_py() > HOPELESS_LABELS:
            raise InputError(
                f"{table.name}: the column {column!r} has over"
                f" {HOPELESS_LABELS:,} different values,"
                " so it looks like an id. Choose a column that many rows share."
            )
    if len(merged) > MAX_DISTINCT_ROWS:
        raise InputError(
            f"{table.name}: the columns in use have over {MAX_DISTINCT_ROWS:,} different"
            " combinations, which is the limit. Is one of them an id?"
        )
    return merged.rename_columns({"rows_sum": "rows", "row_min": "row", "last_max": "last"})


def tally(table: Table, columns: list[str], labels: list[str], marks: str | None) -> pd.DataFrame:
    """Distinct rows, each with how many there are (`rows`) and where (`row` to `last`).

    With the pattern `marks`, unused columns are kept too, blanked wherever they do not match.
    """
    fields = locate(table, columns)
    others = {
        OTHER + (name or f"number {i + 1}"): i
        for i, name in enumerate(table.header)
        if marks and i not in fields.values()
    }
    keys = [*fields, *others, "overflow"]
    parts: list[pa.Table] = []
    for batch in stream(table, fields | others):
        for name in others:
            marked = pc.match_substring_regex(batch[name], marks, ignore_case=True)
            index = batch.schema.get_field_index(name)
            batch = batch.set_column(index, name, pc.if_else(marked, batch[name], ""))
        ones = pa.repeat(1, len(batch))
        batch = batch.append_column("last", batch["row"]).append_column("rows", ones)
        parts.append(_merge([batch], keys, table, []))
        if sum(map(len, parts[1:])) > max(MERGE_AT, len(parts[0])):
            parts = [_merge(parts, keys, table, labels)]
    if not sum(map(len, parts)):
        raise InputError(f"{table.name} has no rows of data.")
    frame = _merge(parts, keys, table, labels).to_pandas()
    unmarked = [name for name in others if not frame[name].any()]
    return frame.drop(columns=unmarked).assign(file=table.name)
