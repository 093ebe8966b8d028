"""Name each row's cycle, and put cycles in the order that people expect."""

import calendar
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import pandas as pd
from dateutil import parser

from evenhand.config.data import Data
from evenhand.errors import InputError, listing
from evenhand.labels import ONLY_CYCLE, key, natural
from evenhand.reading.rows import Rows, each_value
from evenhand.reading.spelling import add_labels, label_field, settle_spelling, unquoted
from evenhand.reading.tally import field

_TIME = r"([ T]\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|(19|20)\d\d[01]\d[0-3]\d){_TIME}")
_YEAR_LAST = re.compile(rf"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{{4}}|\d\d){_TIME}")
_MONTH_NAMED = re.compile(
    rf"(\w+,? )?(\d\d?\w*\.?[ -][^\W\d]+\.?|[^\W\d]+\.? \d\d?\w*),?[ -]\d{{2,4}}{_TIME}"
)
_ACADEMIC_YEAR = re.compile(r"(\d{4}) ?[-/–_] ?(?:19|20)??(\d\d)")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_TERMS = {"winter": 1, "wi": 1, "spring": 3, "sp": 3, "spr": 3, "summer": 6, "su": 6, "sum": 6}
_TERMS |= {"fall": 9, "fa": 9, "autumn": 9, "au": 9, "sept": 9}
for _names in (calendar.month_name, calendar.month_abbr):
    _TERMS |= {name.lower(): month for month, name in enumerate(_names) if name}


class Dates:
    """Reads one column's dates, however spelled, into YYYY-MM-DD, and 2023/2024 as 2023-24."""

    def __init__(self, texts: pd.Series, order: str | None) -> None:
        numeric = [m for text in texts.unique() if (m := _YEAR_LAST.fullmatch(unquoted(text)))]
        day_first = any(int(match[1]) > 12 or "." in match[0][:3] for match in numeric)
        month_first = any(int(match[2]) > 12 for match in numeric)
        self.ambiguous = set()
        if order is None and day_first == month_first:
            self.ambiguous = {match[0] for match in numeric if int(match[1]) != int(match[2])}
        self.day_first = order == "day-first" if order else day_first

    def __call__(self, text: str) -> str:
        text = unquoted(text)
        if academic := _ACADEMIC_YEAR.fullmatch(text):
            start, end = academic.groups()
            return f"{start}-{end}" if (int(start) + 1) % 100 == int(end) else text
        year_last = bool(_YEAR_LAST.fullmatch(text))
        if not (year_last or _YEAR_FIRST.fullmatch(text) or _MONTH_NAMED.fullmatch(text)):
            return text
        try:
            # A fixed default, so that a missing part cannot depend on today's date.
            moment = parser.parse(
                text,
                default=datetime(2000, 1, 1),
                dayfirst=year_last and self.day_first,
                ignoretz=True,
            )
        except (ValueError, OverflowError):
            return text
        return moment.date().isoformat()


def add_cycle_labels(rows: Rows, data: Data) -> None:
    for column in data.cycle:
        dates = Dates(rows.frame[field(column)], data.dates)
        if data.cycle_by == "label":
            rows.complain(
                rows.text(column, unquoted).isin(dates.ambiguous),
                "These dates could be day-first or month-first. Say which with `data.dates`:",
                column,
            )
        add_labels(rows, column, dates)
        labels = rows.frame[label_field(column)]
        days = [label for label in labels.unique() if _ISO.fullmatch(label)]
        if data.cycle_by == "year":
            rows.frame[label_field(column)] = labels.replace({day: day[:4] for day in days})
        elif labels.str.fullmatch(r"\d{4}").any():
            # Beside plain years, a year's only date is that year, typed another way.
            years = [day[:4] for day in days]
            lone = {day: day[:4] for day in days if years.count(day[:4]) == 1}
            rows.frame[label_field(column)] = labels.replace(lone)


def _from_filename(file: str, pattern: bool | str) -> str:
    if pattern is True:
        return Path(file).stem
    if match := re.search(str(pattern), Path(file).name):
        return match[(match.lastindex and 1) or 0]
    raise InputError(
        f"`data.cycle_from_filename` ({pattern}) matches nothing in the name of {file}."
    )


def chronological(label: str) -> tuple[object, ...]:
    """Sort key: by year, then season or month, then as text with its numbers in order."""
    words = re.findall(r"[^\W\d_]+|\d+", label.casefold())
    term = next((_TERMS[word] for word in words if word in _TERMS), 0)
    years = [int(word) for word in words if re.fullmatch(r"(19|20|21)\d\d", word)]
    if not years and (term or re.search(r"\bq\d", label.casefold())):
        years = [2000 + int(word) for word in words if re.fullmatch(r"\d\d", word)]
    # In an academic year such as 2023-24, autumn comes first.
    if term and term < 8 and re.search(r"\d{4} ?[-/–_] ?\d{2,4}(?!\d|-\d)", label):
        term += 12
    return years[:1], term, natural(label)


def in_order(cycles: Iterable[str], configured: list[str]) -> list[str]:
    if not configured:
        return sorted(cycles, key=chronological)
    place = {key(cycle): index for index, cycle in enumerate(configured)}
    if missing := [cycle for cycle in cycles if key(cycle) not in place]:
        raise InputError(f"`data.cycle_order` lacks {listing(missing)}. Add each in its place.")
    return sorted(cycles, key=lambda cycle: place[key(cycle)])


def name_cycles(rows: Rows, data: Data) -> pd.Series:
    if data.cycle_from_filename:
        return each_value(
            rows.frame.file, lambda file: _from_filename(file, data.cycle_from_filename)
        )
    for column in data.cycle:
        rows.complain(rows.frame[label_field(column)] == "", "These rows have no cycle:", column)
    return settle_spelling(rows, data.cycle, 0).replace("", ONLY_CYCLE)
