"""Open a file by its extension: a workbook, Parquet, or else delimited text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from evenhand.errors import InputError, listing, suggestion
from evenhand.labels import key
from evenhand.reading.delimited import open_delimited
from evenhand.reading.table import HEAD_ROWS, Batch, Table, batch_of, filled_width, find_header

WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def _cell_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _sheet_rows(sheet: CalamineSheet, most: int | None = None) -> list[list[str]]:
    rows = [
        list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False, nrows=most)
    ]
    # A label in cells merged downwards belongs to each row. A merged count must not be repeated:
    # that is a number with no words to its right.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        if bottom < len(rows) and not all(
            re.fullmatch(r"[\d.]*", cell) for cell in rows[top][left:]
        ):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _open_workbook(path: Path, wanted: list[str], sheet: str | None) -> Table:
    book = CalamineWorkbook.from_path(path)
    names = [name for name in book.sheet_names if sheet is None or key(name) == key(sheet)]
    if sheet and not names:
        raise InputError(f"{path} has no sheet {sheet!r}. {suggestion(sheet, book.sheet_names)}")
    sheets = {
        name: book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
        for name in names
    }
    headers = {name: find_header(_sheet_rows(sheets[name], HEAD_ROWS), wanted) for name in names}
    best = max(names, key=lambda name: headers[name][0])
    found = headers[best][0][0]
    if found and len(rivals := [name for name in names if headers[name][0][0] == found]) > 1:
        raise InputError(f"{path} has these columns on {listing(rivals)}. Choose one with `sheet`.")
    rows, index = _sheet_rows(sheets[best]), headers[best][1]
    body = rows[index + 1 :]
    if not body:
        raise InputError(f"{path} has no rows of data.")
    header = rows[index][: filled_width(rows[index])]

    def batches(columns: list[int]) -> Iterator[Batch]:
        # Cells cannot spill in a workbook, so a remark to the right of the table is harmless.
        yield batch_of(body, np.arange(len(body)) + index + 2, columns, len(rows[index]))

    return Table(str(path), header, index + 1, batches)


def _open_parquet(path: Path) -> Table:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(path)
    header = file.schema_arrow.names

    def text(column: pa.Array) -> pa.Array:
        if pa.types.is_nested(column.type):
            return pa.repeat("", len(column))
        return pc.if_else(pc.is_null(column, nan_is_null=True), "", column.cast(pa.string()))

    def batches(columns: list[int]) -> Iterator[Batch]:
        done = 0
        for batch in file.iter_batches(columns=[header[i] for i in columns], use_threads=False):
            numbers = np.arange(len(batch)) + done + 1
            yield Batch([text(batch[header[i]]) for i in columns], numbers, numbers < 0)
            done += len(batch)

    return Table(str(path), header, 0, batches)


@contextmanager
def open_table(
    file: str, wanted: list[str], sheet: str | None = None, encoding: str | None = None
) -> Iterator[Table]:
    """Open a file as a table. Damage found at any point of reading it becomes an `InputError`."""
    path = Path(file)
    try:
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        if path.suffix.lower() in WORKBOOKS:
            yield _open_workbook(path, wanted, sheet)
        elif path.suffix.lower() in (".parquet", ".pq"):
            yield _open_parquet(path)
        else:
            yield open_delimited(path, wanted, encoding)
    except (UnicodeError, pa.ArrowException, CalamineError, OSError) as error:
        mixed = isinstance(error, UnicodeError) or "UTF8" in str(error)
        cause = "its encoding is unknown or mixed; set `encoding`" if mixed else str(error)
        raise InputError(f"{path} cannot be read: {cause}.") from None
