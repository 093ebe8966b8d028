"""One file as a header and batches of text, whatever its format."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from evenhand.core.arrays import Array
from evenhand.core.labels import key

HEAD_ROWS = 300  # the header must be among these
ERRORS: tuple[str, ...]
ERRORS = ("#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!", "#N/A", "#SPILL!", "#CALC!")
ERRORS += ("#GETTING_DATA", "#BLOCKED!", "#UNKNOWN!", "#FIELD!", "#CONNECT!", "#BUSY!", "#PYTHON!")
# The text given to cells of a workbook that have no value of their own.
UNCALCULATED, MERGED_COUNT = "(formula without a value)", "(merged count)"


@dataclass(frozen=True)
class Batch:
    columns: list[pa.Array]  # text, never null
    rows: Array  # each row's number in the file
    overflow: Array  # whether it has filled fields beyond the header


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    header_row: int
    batches: Callable[[list[int]], Iterator[Batch]]  # takes the positions of the wanted columns
    lettered: bool = False  # whether its users know a cell by a name such as C5

    def positions(self, column: str) -> list[int]:
        return positions(self.header, column)


def positions(header: list[str], column: str) -> list[int]:
    """Where a column is: by its name, or failing that by its letters and digits."""
    for same in (key, column_key):
        if found := [i for i, name in enumerate(header) if same(name) == same(column)]:
            return found
    return []


def column_key(name: str) -> str:
    return re.sub(r"[_.\-]", "", key(name))


def filled_width(row: Sequence[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def find_header(
    head: Sequence[Sequence[str]], wanted: Iterable[str]
) -> tuple[tuple[int, int], int]:
    """Score the likeliest header among a file's first rows, and return its index too.

    It is the first row with the most wanted names. With none, it is the first that is about
    as wide as most rows are.
    """
    names = set(map(column_key, wanted))
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    widths = Counter(width for width in filled if width > 1)
    usual, how_many = max(widths.items(), key=lambda item: item[::-1], default=(1, 0))
    found = [len(names & {column_key(cell) for cell in row}) if names else 0 for row in head]
    if any(found):
        return (max(found), how_many), found.index(max(found))
    least = max(min(usual, 2), usual - 1)
    return (0, how_many), next((i for i, width in enumerate(filled) if width >= least), 0)


def batch_of(
    rows: Sequence[Sequence[str]], numbers: Array, columns: list[int], width: int
) -> Batch:
    """A batch from rows of any length."""
    return Batch(
        [pa.array([row[i] if i < len(row) else "" for row in rows], pa.string()) for i in columns],
        numbers,
        np.array([filled_width(row[width:]) > 0 for row in rows], bool),
    )
