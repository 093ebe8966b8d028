"""The strata that deserve a look: those that their own counts name, and no others."""

from typing import Any

import pandas as pd

from evenhand.core import phrases
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.report.cards import Voice
from evenhand.report.headline import by_people_affected, widespread_ways

LISTED = 5
WIDESPREAD_LISTED = 3


def _widespread(voice: Voice, rows: pd.DataFrame, way: str) -> str:
    words, agree = voice.words, rows.raw < 0 if way == LOWER else rows.raw > 0
    line = (
        f"The gap is widespread: {voice.share} is {way} for {voice.who(rows.group.iloc[0])} in"
        f" {agree.sum():,} of the {rows.raw.notna().sum():,} {words.strata} that have both groups."
    )
    apart = rows[rows.stands_out != ""].sort_values("own_p", kind="stable")
    kinds = {
        "It is wider still in": apart[(apart.stands_out == way) & (apart.named == way)],
        "It is narrower, absent or reversed in": apart[apart.stands_out != way],
    }
    said = [
        f"{opening} {phrases.listed([voice.place(stratum) for stratum in own.stratum])}."
        for opening, own in kinds.items()
        if len(own)
    ]
    return " ".join([line, *said]) if said else f"{line} None clearly stands out from the rest."


def _own_counts(voice: Voice, row: Any) -> str:
    def tally(successes: int, trials: int, group: str) -> str:
        rate = phrases.percent(successes / trials)
        return f"{successes:,} of {trials:,} {voice.who(group)} ({rate})"

    place = voice.place(row.stratum)
    return (
        f"{place if place == row.stratum else place[0].upper() + place[1:]}:"
        f" {tally(row.successes, row.trials, row.group)} {voice.words.success}, against"
        f" {tally(row.reference_successes, row.reference_trials, row.reference)}."
    )


def concerns(voice: Voice, gaps: pd.DataFrame, strata: pd.DataFrame) -> list[str]:
    words, widespread = voice.words, widespread_ways(gaps)
    if (strata.verdict == "").all():
        return [f"No {words.stratum} has enough of both groups in it to be judged."]
    lines = [
        _widespread(voice, strata[strata.group == group], way)
        for group, way in list(widespread.items())[:WIDESPREAD_LISTED]
    ]
    if more := list(widespread)[WIDESPREAD_LISTED:]:
        lines.append(f"It is also widespread for {phrases.listed(more)}.")
    named = by_people_affected(voice, strata)
    if named.empty:
        return [
            *lines,
            f"No {words.stratum} is named: none shows a gap past the margin on its own counts,"
            " beyond what chance explains. A small one could still have a gap that its numbers"
            " cannot show.",
        ]
    shares = (named.named == named.group.map(widespread)) & (named.stands_out == "")
    shown: Any = named[~shares].head(LISTED).itertuples()
    lines += [_own_counts(voice, row) for row in shown]
    for group, own in list(named[shares].groupby("group", sort=False))[:WIDESPREAD_LISTED]:
        places = phrases.listed([voice.place(stratum) for stratum in own.stratum], LISTED + 1)
        lines.append(
            f"Named, and sharing the widespread gap for {voice.who(str(group))}: {places}."
        )
    closing = (
        f"Each {words.stratum} is named on its own counts. On average, at most"
        f" {phrases.level(voice.config.false_discovery_rate)} of such names are due to chance."
    )
    if len(named) > LISTED:
        ways = [f"{n:,} {way}" for way in (LOWER, HIGHER) if (n := (named.named == way).sum())]
        ways = ways if len(ways) > 1 else [f"all {named.named.iloc[0]}"]
        what = "comparisons" if strata.group.nunique() > 1 else words.strata
        closing = f"In all, {len(named):,} {what} are named: {' and '.join(ways)}. {closing}"
    return [*lines, closing]
