"""`summary.xlsx`: the findings, a sheet for each table, and what each column means."""

from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from evenhand.report.findings import findings
from evenhand.report.results import AuditResults
from evenhand.storage.catalogue import TABLES
from evenhand.storage.columns import COLUMNS, COUNT, FLAG, GAP, NUMBER, SHARE, TEXT

FORMATS = {COUNT: "#,##0", NUMBER: "#,##0.000", SHARE: "0.0%", GAP: "+0.0%;-0.0%;0.0%", TEXT: "@"}
LEFT_TO_CSV = ("spread", "prior_histograms")  # bins that only a figure needs
MOST_ROWS = 1_000_000  # Excel's limit, nearly
RESTRICTED = (
    "RESTRICTED: this workbook shows small cells. For a copy to hand out, run evenhand publish."
)


def _sheet_name(table: str) -> str:
    return table.replace("_", " ").capitalize()


def _write_sheet(
    book: Any, name: str, table: pd.DataFrame, headings: list[str], kinds: list[str]
) -> None:
    sheet = book.add_worksheet(name)
    heading = book.add_format({"bold": True, "text_wrap": True, "bottom": 1, "valign": "bottom"})
    writers, columns = [], []
    for index, (column, kind) in enumerate(zip(table, kinds, strict=True)):
        width = min(max(table[column].str.len().max(), 10) + 2, 70) if kind == TEXT else 13
        sheet.set_column(
            index, index, width, book.add_format({"num_format": FORMATS.get(kind, "General")})
        )
        # write_string never makes a formula or a link of what users typed.
        writers.append(
            {TEXT: sheet.write_string, FLAG: sheet.write_boolean}.get(kind, sheet.write_number)
        )
        values = table[column].replace(["", np.inf, -np.inf], None)
        columns.append(values.astype(object).where(values.notna(), None).tolist())
    sheet.set_row(0, 33)  # whole pixels, which every version of XlsxWriter writes alike
    sheet.write_row(0, 0, headings, heading)
    for row, values in enumerate(zip(*columns, strict=True), 1):
        for index, value in enumerate(values):
            if value is not None:
                writers[index](row, index, value)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), len(headings) - 1)


def write_workbook(results: AuditResults, path: Path) -> None:
    names = [name for name in TABLES if name not in LEFT_TO_CSV and results.has(name)]
    lines = [
        results.config.title,
        *([RESTRICTED] if results.restricted else []),
        "",
        *findings(results),
        "",
    ]
    lines.append("Gaps are differences in rates: +3.6% here means 3.6 percentage points.")
    lines += [
        f"{_sheet_name(name)} has only its last {MOST_ROWS:,} rows here. See tables/{name}.csv."
        for name in names
        if len(results[name]) > MOST_ROWS
    ]
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        book.set_properties(
            {"created": datetime(2000, 1, 1)}
        )  # so that equal runs give equal files
        first = book.add_worksheet("Findings")
        first.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        for row, line in enumerate(lines):
            first.write_string(
                row, 0, line, None if row else book.add_format({"bold": True, "size": 14})
            )
        for name in names:
            about = [COLUMNS[column] for column in results[name]]
            headings, kinds = (
                [column.heading for column in about],
                [column.kind for column in about],
            )
            _write_sheet(book, _sheet_name(name), results[name].tail(MOST_ROWS), headings, kinds)
        glossary = [
            row
            for name in names
            for row in [
                (_sheet_name(name), "", "", TABLES[name].description),
                *(
                    (_sheet_name(name), COLUMNS[c].heading, c, COLUMNS[c].meaning)
                    for c in results[name]
                ),
            ]
        ]
        _write_sheet(
            book,
            "Columns",
            pd.DataFrame(glossary),
            ["Sheet", "Column", "Name in the CSV", "Meaning"],
            [TEXT] * 4,
        )
