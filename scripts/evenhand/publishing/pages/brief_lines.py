"""A brief's lines: each group against the reference, in one place and elsewhere."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.publishing.disclosure import ALL_OTHERS, OBSERVED, OTHERS, PLUS_OTHERS, is_unknown
from evenhand.publishing.edition import Tables
from evenhand.publishing.pages.standing import Average, Standing, average, standing
from evenhand.publishing.release import rounded_rate


@dataclass(frozen=True)
class Line:
    """One group against the reference, in one row of the public tables or several together."""

    group: str
    rows: pd.DataFrame
    gap: Average
    elsewhere: Average | None
    others: int  # the strata behind `elsewhere`
    standing: Standing | None
    whole: Any = None  # the full report's row for these rows together, where that is published

    @property
    def main(self) -> str:
        return self.group.removesuffix(PLUS_OTHERS)

    @property
    def only(self) -> Any:
        return next(self.rows.itertuples()) if len(self.rows) == 1 else None

    @property
    def fitted(self) -> bool:
        return bool(self.only and self.only.model != OBSERVED)

    @property
    def named(self) -> str:
        return (self.whole or self.only).named if self.whole or self.only else ""

    @property
    def named_in(self) -> list[str]:
        """Of one stratum's several cycles, those that name a gap on the same side."""
        if self.only or self.rows.stratum.nunique() > 1:
            return []
        way = LOWER if self.gap.mean < 0 else HIGHER
        return list(self.rows.cycle[self.rows.named == way])

    @property
    def allowed_names(self) -> dict[str, list[str]]:
        """By way, the cycles that name its one place after allowing for what its gap does not."""
        named = self.rows[self.rows.coarse & (self.rows.named != "")]
        if self.rows.stratum.nunique() > 1:
            return {}
        return {str(way): list(own.cycle) for way, own in named.groupby("named", sort=False)}

    @property
    def stands_out(self) -> bool:
        return self.standing in (Standing.BELOW, Standing.ABOVE)

    @property
    def is_finding(self) -> bool:
        named = bool(self.named or self.allowed_names)
        return named or self.stands_out or self.standing == Standing.SHARES

    @property
    def share(self) -> dict[str, float]:
        trials = self.rows.trials.sum()
        rate = (self.rows.rate * self.rows.trials).sum() / trials
        return {"trials": trials, "rate": self.only.rate if self.only else rounded_rate(rate)}


@dataclass(frozen=True)
class Unaveraged:
    """A group with a published gap in only some of a place's cycles or strata."""

    main: str
    missing: list[str]  # the cycles in which it has no line
    named: pd.DataFrame  # its published rows that have a name


def unaveraged(pairs: pd.DataFrame, cycles: dict[str, list[Line]]) -> list[Unaveraged]:
    """The largest group first. Both arguments cover the same cycles."""
    found = []
    ours = pairs[pairs.ours & (pairs.main != ALL_OTHERS)]
    for main in ours.groupby("main").trials.sum().sort_values(ascending=False, kind="stable").index:
        missing = [c for c, lines in cycles.items() if all(own.main != main for own in lines)]
        if missing and not is_unknown(main):
            found.append(Unaveraged(main, missing, ours[(ours.main == main) & (ours.named != "")]))
    return found


def pairs_of(own: Tables, cells: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Each published gap of a stratum, beside the reference's share there."""
    together = own["other_groups"][own["other_groups"].group == ALL_OTHERS]
    together = together.assign(raw=together["mean"], verdict="", named="")
    pairs = pd.concat([cells[cells.raw.notna() & (cells.group != OTHERS)], together])
    base = cells.loc[cells.group == reference, ["stratum", "rate", "trials"]]
    pairs = pairs.merge(base, on="stratum", suffixes=("", "_base"))
    return pairs.assign(main=pairs.group.str.removesuffix(PLUS_OTHERS))


def _as_in_full(line: Line, whole: Any) -> Line:
    """The full report's gap and name. One that it does not name cannot stand out as wider."""
    ends = (
        (whole.raw_lower, whole.raw_upper)
        if hasattr(whole, "cycles")
        else (line.gap.lower, line.gap.upper)
    )
    wider = line.elsewhere and line.gap.mean * (line.gap.mean - line.elsewhere.mean) > 0
    doubted = line.stands_out and wider and not whole.named
    moved = 0 if hasattr(whole, "cycles") else whole.raw - line.gap.mean
    gap = Average(whole.raw, line.gap.sd, ends[0] + moved, ends[1] + moved)
    return replace(
        line, gap=gap, whole=whole, standing=Standing.UNSETTLED if doubted else line.standing
    )


def lines_of(
    pairs: pd.DataFrame, wholes: pd.DataFrame, size: int, tests: int, config: Config
) -> list[Line]:
    """`pairs` marks the place's own rows as `ours`, and those that hold too little equal.

    A group has a line only if it has all `size` of them, or the full report's row for the whole.
    Counts are withheld where few succeed, so an average of the others would miss the worst.
    """
    in_full = {row.group: row for row in wholes.dropna(subset="raw").itertuples()}
    lines = []
    for main, own in pairs[pairs.ours].groupby("main", sort=False):
        if len(own) < size and main not in in_full:
            continue
        others = pairs[~pairs.ours & (pairs.main == main) & pairs.cycle.isin(own.cycle)]
        gap, first = average(own, config.interval), own.iloc[0]
        if len(own) == 1 and first.model == OBSERVED:  # as the public page has it
            gap = Average(first.raw, gap.sd, first.lower, first.upper)
        lines.append(
            Line(
                max(own.group, key=len),
                own,
                gap,
                average(others, config.interval) if len(others) else None,
                others.stratum.nunique(),
                standing(own, others, tests, config)
                if len(others) and not own.coarse.any()
                else None,
            )
        )
    lines = [_as_in_full(own, in_full[own.group]) if own.group in in_full else own for own in lines]
    return sorted(lines, key=lambda line: line.group == ALL_OTHERS)
