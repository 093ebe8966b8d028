"""The sentences that lead: is there a gap, how large is it, and where."""

from typing import Any

import pandas as pd

from evenhand.core import phrases
from evenhand.core.labels import NOT_REPORTED
from evenhand.evidence import claims
from evenhand.evidence.verdicts import HIGHER, LOWER, NEGLIGIBLE, UNDETERMINED, unfavourable, way_of
from evenhand.report.cards import Voice

NAMES = 3  # groups, and strata for each, before "and 5 more"
MUCH = 0.25  # of a gap


def _one_group(voice: Voice, row: Any, first: bool) -> str:
    size = voice.size(row.mean)
    if row.verdict not in (LOWER, HIGHER) and hasattr(row, "people"):
        size += f" ({voice.in_people(row.people)} {voice.words.success})"
    subject, reference = (voice.share, voice.who(voice.reference)) if first else ("it", "")
    return claims.gap_clause(subject, voice.who(row.group), reference, row.verdict, row.sign, size)


def _many_groups(voice: Voice, rows: pd.DataFrame, first: bool) -> str:
    """A clause for each kind of finding, bad news first."""
    harm = unfavourable(voice.config.adverse)
    found: dict[tuple[str, str], list[str]] = {}
    each: Any = rows.itertuples()
    for row in each:
        kind = row.verdict, row.verdict if row.verdict in (LOWER, HIGHER) else row.sign
        size = f" ({voice.size(row.mean)})" if kind[1] else ""
        found.setdefault(kind, []).append(f"{row.group}{size}")

    def names(groups: list[str], every: str = "all") -> str:
        everyone = len(groups) == len(rows) > NAMES
        return (
            f"{every} {len(rows)} groups"
            if everyone
            else phrases.listed(groups, NAMES + 1, "more groups")
        )

    def rank(kind: tuple[str, str]) -> tuple[bool, bool, bool]:
        verdict, sign = kind
        return verdict not in (LOWER, HIGHER), sign != way_of(sign), way_of(sign) != harm

    gaps = [
        f"{claims.finding(*kind)}{',' * (kind[0] not in (LOWER, HIGHER))} for {names(found[kind])}"
        for kind in sorted(found, key=rank)
        if kind[1]
    ]
    subject = voice.share if first else "it"
    clauses = [f"{subject} is {'; '.join(gaps)}"] if gaps else []
    of_what = f" in {subject}" if first and not gaps else ""
    rest = {
        NEGLIGIBLE: f"any gap{of_what} is under the margin for",
        UNDETERMINED: "the numbers cannot tell for",
        "": "there is no verdict for",
    }
    if not gaps and (NEGLIGIBLE, "") not in found:
        rest[UNDETERMINED] = f"the numbers cannot tell whether {subject} differs for"
    clauses += [
        f"{said} {names(found[kind, ''], 'all' if kind == NEGLIGIBLE else 'any of the')}"
        for kind, said in rest.items()
        if (kind, "") in found
    ]
    against = f"against {voice.who(voice.reference)}, " if first else ""
    return against + "; ".join(clauses)


def _average(voice: Voice, rows: pd.DataFrame, first: bool) -> str:
    if len(rows) > 1:
        rows = rows[rows.group != NOT_REPORTED]
    if len(rows) > 1:
        return _many_groups(voice, rows, first)
    return _one_group(voice, next(rows.itertuples()), first)


def _sorting(voice: Voice, total: pd.DataFrame, choice: pd.DataFrame) -> list[str]:
    """Where choice clearly makes much of an overall gap."""
    both = choice.merge(total, on="group", suffixes=("", "_total"))
    alike = both.sign.isin([LOWER, HIGHER]) & (both.sign == both.sign_total.map(way_of))
    both = both[alike & (both["mean"].abs() >= MUCH * both.mean_total.abs())]
    sizes = [
        voice.size(gap) + (f" for {group}" if len(total) > 1 else "")
        for group, gap in zip(both.group, both["mean"], strict=True)
    ]
    part = f"The part of the overall gap that comes from {voice.words.sorting}"
    return [f"{part} is {phrases.listed(sizes)}."] if sizes else []


def widespread_ways(gaps: pd.DataFrame) -> dict[str, str]:
    """The groups whose gap is widespread, and its way."""
    rows = gaps[gaps.widespread.fillna(False).astype(bool)] if "widespread" in gaps else gaps[:0]
    return {group: way_of(sign) for group, sign in zip(rows.group, rows.sign, strict=True)}


def by_people_affected(voice: Voice, strata: pd.DataFrame) -> pd.DataFrame:
    """The named rows, bad news first, by how many people their own counts say are affected."""
    named = strata[strata.named != ""]
    order = named.assign(
        harm=named.named == unfavourable(voice.config.adverse),
        affected=(named.raw * named.trials).abs(),
    )
    return order.sort_values(["harm", "affected"], ascending=False, kind="stable")


def _where(voice: Voice, named: pd.DataFrame, alone: bool) -> str:
    """The named strata, group by group. `alone` spells out what would else be understood."""
    clauses: list[str] = []
    several = f"more {voice.words.strata}"
    groups = list(named.groupby("group", sort=False))
    for group, own in groups[:NAMES]:
        places = [
            (way, phrases.listed([voice.place(s) for s in rows.stratum], NAMES + 1, several))
            for way, rows in own.groupby("named", sort=False)
        ]
        (way, where), *others = places
        against = f" than for {voice.who(voice.reference)}" if alone and not clauses else ""
        clause = f"{way} for {voice.who(str(group))}{against} in {where}"
        clauses.append(clause + "".join(f", and {way} in {where}" for way, where in others))
    if more := len(groups[NAMES:]):
        clauses.append(f"{phrases.counted(more, 'more group has', 'more groups have')} such a gap")
    opening = "" if alone else f"judging each {voice.words.stratum} by its own counts, "
    return phrases.sentence(f"{opening}{voice.share} is {'; '.join(clauses)}")


def headline(voice: Voice, gaps: pd.DataFrame, strata: pd.DataFrame) -> list[str]:
    """Overall, within strata, then where. Named strata lead if no average is past the margin."""
    total, within = (gaps[gaps.estimand.isin(own)] for own in (["total"], ["within", "direct"]))
    lines = [f"Overall, {_average(voice, total, True)}."] if len(total) else []
    if len(within):
        opening = f"Within the same {voice.words.strata}, on average"
        if (total.sign == "").all() and (within.sign != "").any():  # the overall rates hide it
            lines = [f"{opening}, {_average(voice, within, True)}.", *lines]
        else:
            lines.append(f"{opening}, {_average(voice, within, not lines)}.")
    lines += _sorting(voice, total, gaps[gaps.estimand == "choice"])
    if widespread := widespread_ways(gaps):
        whose = f" for {phrases.listed(list(widespread))}" if gaps.group.nunique() > 1 else ""
        lines.append(f"The gap{whose} is widespread, not the work of a few {voice.words.strata}.")
    named = by_people_affected(voice, strata[strata.group != NOT_REPORTED])
    apart = named.get("stands_out", "") == named.named
    named = named[(named.named != named.group.map(widespread)) | apart]
    if named.empty:
        return lines
    if (pd.concat([total, within]).verdict.isin([LOWER, HIGHER])).any() or widespread:
        return [*lines, _where(voice, named, False)]
    return [_where(voice, named, True), *lines]
