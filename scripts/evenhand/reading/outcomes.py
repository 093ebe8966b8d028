"""Turn each of the three outcome forms into successes and trials."""

import numpy as np
import pandas as pd

from evenhand.config.data import Data
from evenhand.config.form import CountColumns
from evenhand.labels import key, tidy
from evenhand.phrases import percent
from evenhand.reading.numbers import BLANK, MASKED, complain_of_bad_counts, parse_count, read_counts
from evenhand.reading.rows import Rows, each_value
from evenhand.reading.spelling import label_field, unquoted
from evenhand.reading.wording import in_cycle, roughly

CELL = ["cycle", "stratum", "group"]
PENDING = "pending"
IGNORED, UNDECIDED = "outcome listed in `data.ignore`", "decision pending"
FEW_ROWS = 10


def count_columns(data: Data) -> dict[str, CountColumns]:
    """By group; the name is empty where a column gives each row's group."""
    if data.successes:
        return {
            "": CountColumns(successes=data.successes, trials=data.trials, failures=data.failures)
        }
    return {tidy(group): columns for group, columns in data.groups.items()}


def number_columns(data: Data) -> list[str]:
    named = [[c.successes, c.trials, c.failures] for c in count_columns(data).values()]
    return [name for names in [*named, [data.weight]] for name in names if name]


def out_of(data: Data) -> dict[str, str]:
    """For each column of successes, the column of trials that holds them."""
    return {c.successes: c.trials for c in count_columns(data).values() if c.trials}


def _meanings(data: Data) -> dict[str, str]:
    kinds = ("success", "failure", "ignore", PENDING)
    return {key(label): kind for kind in kinds for label in getattr(data, kind)}


def is_readable(data: Data, text: str) -> bool:
    """Whether this could be a real row's outcome or count."""
    known = key(unquoted(text)) in _meanings(data) and text.strip() != ""
    return known or (bool(number_columns(data)) and parse_count(text).state in ("", MASKED))


def _refuse_or_drop(rows: Rows, which: pd.Series, numbers: dict[str, pd.DataFrame]) -> None:
    """Complain of the cells with masked or blank counts, unless the config drops them."""
    if rows.source.incomplete == "drop":
        return
    drop = f"`{rows.setting}.incomplete: drop`"
    advice = {
        MASKED: (
            "These counts are masked or carry a mark. Put in plain counts, or leave their cells"
            f" out with {drop}:"
        ),
        BLANK: f"These counts are blank. If that means none, set `{rows.setting}.blank: zero`;"
        f" to leave their cells out, set {drop}:",
    }
    for column, parsed in numbers.items():
        for state, problem in advice.items():
            rows.complain(which & (parsed.state == state), problem, column)


def read_weights(rows: Rows, whole: bool = True) -> pd.Series:
    """How many each row stands for; NaN where that is masked or blank."""
    column = rows.source.weight
    if column is None:
        return pd.Series(1.0, rows.frame.index)
    numbers = read_counts(rows, column, whole)
    complain_of_bad_counts(rows, column, numbers)
    weights = numbers.value.mask((numbers.state == BLANK) & (rows.source.blank == "zero"), 0)
    _refuse_or_drop(rows, weights.isna(), {column: numbers})
    return weights


def classify_outcomes(rows: Rows, data: Data, column: str) -> None:
    """Give each labelled row its `outcome`, and leave out those that do not count."""
    meanings, frame = _meanings(data), rows.frame
    labels = frame[label_field(column)]
    outcome = each_value(labels, lambda label: meanings.get(key(label), ""))
    waiting = (outcome == PENDING) | ((labels == "") & (outcome == ""))
    undecided = (waiting | (outcome == "ignore")).groupby(frame.cycle).transform("all")
    outcome = outcome.mask(undecided & waiting, PENDING)
    if (unlisted := outcome == "").any():
        sizes = frame.rows[unlisted].groupby(labels).sum().sort_values(ascending=False)
        shown = [f"{label!r} ({size:,})" for label, size in sizes.head(20).items()]
        rows.complain(
            unlisted,
            f"The config does not list these outcomes (rows): {', '.join(shown)}"
            + (f" and {len(sizes) - 20:,} more" if len(sizes) > 20 else "")
            + ". Add each to `data.success`, `failure`, `ignore` or `pending`. First rows:",
            column,
        )
    frame["outcome"] = outcome
    early = (outcome == PENDING) & ~undecided
    in_play = frame.rows[outcome != "ignore"].groupby(frame.cycle).sum()
    for cycle, pending in frame.rows[early].groupby(frame.cycle).sum().items():
        share = pending / in_play[cycle]
        effect = "Those are left out, and early decisions may not be typical."
        rows.caution(
            f"Decisions are still pending{in_cycle(cycle)} for {pending:,} of"
            f" {in_play[cycle]:,} rows ({percent(share, 0)}). {effect}",
            f"Decisions are still pending{in_cycle(cycle)} for {roughly(share)} of the"
            f" applications. {effect}",
            cycle,
            rows=int(pending),
        )
    rows.leave_out(early, UNDECIDED)
    rows.leave_out(rows.frame.outcome == "ignore", IGNORED)


def common_outcomes(rows: Rows, data: Data, column: str) -> list[str]:
    """The ignored outcomes on many rows. A rare one may be a remark, or a name out of place."""
    sizes = rows.frame.rows.groupby(each_value(rows.frame[label_field(column)], key)).sum()
    return [label for label in data.ignore if sizes.get(key(label), 0) >= FEW_ROWS]


def labelled_cells(rows: Rows) -> pd.DataFrame:
    frame, trials = rows.frame, read_weights(rows)
    successes = trials.where(frame.outcome == "success", 0).mask(frame.outcome == PENDING)
    cells = frame[CELL].assign(successes=successes, trials=trials)
    # A cell's successes and failures are on separate rows: one unknown spoils both.
    return cells.assign(incomplete=trials.isna().groupby([frame[c] for c in CELL]).transform("any"))


def counted_cells(rows: Rows, data: Data) -> pd.DataFrame:
    frame, forms = rows.frame, count_columns(data)
    numbers = {column: read_counts(rows, column) for column in number_columns(data)}
    for column, parsed in numbers.items():
        complain_of_bad_counts(rows, column, parsed)
    blank = {column: parsed.state == BLANK for column, parsed in numbers.items()}
    no_decision = pd.DataFrame(
        {
            group: blank[c.successes] | (numbers[c.trials].value == 0 if c.trials else False)
            for group, c in forms.items()
        }
    )
    undecided = no_decision.all(axis=1).groupby(frame.cycle).transform("all")
    parts = []
    for group, columns in forms.items():
        first, second = columns.successes, columns.trials or columns.failures or ""
        nobody = blank[first] & blank[second]
        if columns.trials:
            nobody |= (blank[first] | blank[second]) & (
                (numbers[first].value == 0) | (numbers[second].value == 0)
            )
        pending = undecided & bool(columns.trials)
        successes, other = (
            numbers[name].value.mask(blank[name] & (nobody | (data.blank == "zero")), 0)
            for name in (first, second)
        )
        trials = other if columns.trials else successes + other
        incomplete = other.isna() | (successes.isna() & ~pending)
        unknown = {
            name: numbers[name][value.isna()]
            for name, value in ((first, successes), (second, other))
        }
        _refuse_or_drop(rows, incomplete, {n: u.reindex(frame.index) for n, u in unknown.items()})
        rows.complain(
            successes > trials, f"There are more successes than {second!r} has people:", first
        )
        cells = frame[CELL].assign(
            successes=successes.mask(pending), trials=trials, incomplete=incomplete
        )
        parts.append(cells.assign(group=group) if group else cells)
    return pd.concat(parts)


def usable_cells(rows: Rows, cells: pd.DataFrame) -> pd.DataFrame:
    """Drop incomplete and empty cells, accounting for them, and weight the rest by their rows."""
    copies = rows.frame.rows.loc[cells.index].to_numpy()
    cells = cells.assign(successes=cells.successes * copies, trials=cells.trials * copies)
    for (cycle, group), own in cells.groupby(["cycle", "group"]) if cells.incomplete.any() else []:
        if (gone := own[own.incomplete]).empty:
            continue
        amounts = []
        if gone.trials.sum():
            amounts.append(f"{gone.trials.sum():,.0f} of {own.trials.sum():,.0f} applications")
        if gone.trials.isna().any():
            amounts.append("an unknown number")
        effect = "incomplete cells, which tend to be those with few successes."
        rows.caution(
            f"{group}{in_cycle(cycle)}: {' and '.join(amounts) or 'no applications'} went with"
            f" {effect}",
            f"Some applications{in_cycle(cycle)} were left out with {effect}",
            cycle,
            group,
        )
    usable = ~cells.incomplete & (cells.trials > 0)
    unused = ~usable.groupby(level=0).any()
    rows.leave_out(unused & cells.incomplete.groupby(level=0).any(), "masked or blank count")
    rows.leave_out(unused[rows.frame.index], "nobody applied")
    return cells[np.asarray(usable)]
