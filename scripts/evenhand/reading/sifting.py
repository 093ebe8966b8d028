"""Remove the rows that are not data, then those that the config filters out."""

from collections.abc import Callable, Mapping

import pandas as pd

from evenhand.labels import key
from evenhand.reading.record import CAUTION
from evenhand.reading.rows import Rows, each_value
from evenhand.reading.table import column_key

FEW_ROWS = 10


def remove_clutter(rows: Rows, readable: Callable[[str], bool]) -> None:
    """Leave out empty rows, repeated headers and notes. `readable` knows a real outcome."""
    columns = [*rows.labels, *rows.values]

    def table(names: list[str], function: Callable[[str], object]) -> pd.DataFrame:
        return pd.DataFrame({name: rows.text(name, function) for name in names}, rows.frame.index)

    rows.leave_out((table(columns, key) == "").all(axis=1), "empty in every column used")
    headings = [column_key(column) for column in columns]
    rows.leave_out((table(columns, column_key) == headings).all(axis=1), "repeated header")

    frame, keys = rows.frame, table(columns, key)
    if rows.values:
        sound = table(rows.values, readable).any(axis=1) & ~frame.overflow
    else:
        sound = (keys != "").all(axis=1)
    # A note has none of the labels that real rows have. Among the data it has no outcome
    # either; below the data its words may have spilled into the outcome's column.
    familiar = pd.Series(False, frame.index)
    for column in rows.labels:
        familiar |= keys[column].isin(set(keys[column][sound]) - {""})
    below = frame.row > frame["last"].where(sound).groupby(frame.file).transform("max")
    partial = (keys == "").any(axis=1) | frame.overflow
    no_outcome = (keys[rows.values] == "").all(axis=1)
    notes = ~sound & ~familiar & (no_outcome | (below & partial))
    if sound.any():
        rows.leave_out(notes, "note or footnote")
    rows.complain(
        rows.frame.overflow,
        "These rows have more fields than the header. Put quotation marks around any value"
        " that contains the separator:",
    )
    rows.frame = rows.frame[~rows.frame.overflow]


def apply_filters(rows: Rows, spelled: Mapping[str, Callable[[str], str]]) -> list[str]:
    """Apply `keep` and `drop`, and return the columns on which they single out a few rows.

    `spelled` gives, by column key, a second spelling under which a value may be listed.
    """
    narrow = []
    for name, filters in (("keep", rows.source.keep), ("drop", rows.source.drop)):
        for column, listed in filters.items():
            keys = rows.text(column, key)
            second = each_value(rows.text(column, spelled.get(key(column), str)), key)
            matches = [(keys == key(value)) | (second == key(value)) for value in listed]
            sizes = [rows.frame.rows[match].sum() for match in matches]
            setting = f"`{rows.setting}.{name}`"
            if min(sizes, default=FEW_ROWS) < FEW_ROWS:
                narrow.append(column)
            if unmatched := sizes.count(0):
                rows.note(
                    CAUTION,
                    f"Of the values that {setting} lists for {column!r}, {unmatched} matched no"
                    " row. Check the spelling.",
                )
            found = pd.DataFrame(dict(enumerate(matches)), rows.frame.index).any(axis=1)
            rows.leave_out(~found if name == "keep" else found, f"{setting} on {column!r}")
    return narrow
