"""Refuse cells that hold a spreadsheet's failure where a label or count should be."""

from evenhand.core.labels import key
from evenhand.reading.rows import Rows
from evenhand.reading.table import ERRORS, MERGED_COUNT, UNCALCULATED
from evenhand.reading.tally import field

_ADVICE = dict.fromkeys(
    ERRORS,
    "These cells hold a spreadsheet's error. Mend them in the file; where one stands for a label,"
    " `rename` can say which:",
) | {
    UNCALCULATED: "These formulas were never calculated. Open the workbook in a spreadsheet"
    " program, recalculate it and save it again:",
    MERGED_COUNT: "These cells share a merged count with another. Give each its own count:",
}


def is_broken(text: str) -> bool:
    return text.strip() in _ADVICE


def refuse_broken_cells(rows: Rows, outcomes: list[str]) -> None:
    """An error that the config lists, as a label or as one of the `outcomes`, is meant."""
    listed, found = [*rows.source.keep.items(), *rows.source.rename.items()], False
    for column in dict.fromkeys(rows.columns):
        meant = [text for name, texts in listed if key(name) == key(column) for text in texts]
        meant += outcomes if column in rows.values else []
        texts = rows.frame[field(column)]
        for text in filter(is_broken, texts.unique()):
            if key(text) not in map(key, meant):
                rows.complain(texts == text, _ADVICE[text.strip()], column)
                found = True
    if found:  # later steps would only complain of the same cells in vaguer words
        rows.problems.stop_if_any()
