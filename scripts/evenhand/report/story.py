"""The findings as sentences. The terminal, the report and the workbook all tell this story."""

from typing import Any

import numpy as np
import pandas as pd

from evenhand.core import phrases
from evenhand.core.labels import COMBINED
from evenhand.evidence.verdicts import (
    HIGHER,
    LOWER,
    NARROWING,
    PROBABLY,
    REVERSED,
    STEADY,
    WIDENING,
    unfavourable,
    way_of,
)
from evenhand.reading.study import FITTED, PENDING
from evenhand.report.cards import Card, Voice
from evenhand.report.concerns import concerns
from evenhand.report.headline import headline
from evenhand.report.results import Results

MATERIAL = 0.25  # two averages that differ by less than this share tell the same story
DRAWN_IN = 0.003  # an estimate this far from the observed gap, and that share of it, is explained
SELECTED = (
    "A later stage sees only those who passed the one before, so a harsh first stage can make a"
    " later one look kind."
)
MOVES = {NARROWING: "narrowed", WIDENING: "widened", REVERSED: "reversed"}


class Story(Voice):
    def __init__(self, results: Results) -> None:
        super().__init__(results.config)
        self.results = results

    def headline(self, cycle: str) -> list[str]:
        results = self.results
        *_, before, _ = "", *results.audit.config.data.stages(results.question)
        lines = headline(self, results.gaps(cycle), results.rows("strata", cycle=cycle))
        return [*lines, *self.among(before)]

    def _in_people(self, gaps: dict[str, Any], brief: bool) -> str:
        def people(row: Any) -> str:
            ends = row.people_lower, row.people_upper
            if not row.sign:  # an estimate would claim a direction
                said = [f"{abs(n):,} {'fewer' if n < 0 else 'more'}" for n in map(round, ends) if n]
                if len(said) == 2:
                    return f"between {said[0]} and {said[1]}"
                return f"up to {said[0]}" if said else self.in_people(0)
            interval = " to ".join(phrases.signed(end, 0) for end in ends)
            return self.in_people(row.people) + ("" if brief else f" ({interval})")

        words, within = self.words, gaps.get("within")
        within = within if within and within.verdict else None
        opening = f"In people, that is {people(gaps['total'])} {words.success}"
        if brief:
            inside = f" overall, and {people(within)} within {words.strata}" if within else ""
            return f"{opening}{inside}."
        inside = (
            f", and {people(within)} than at their rates in the same {words.strata}"
            if within
            else ""
        )
        return f"{opening} than at the overall rate for {self.who(self.reference)}{inside}."

    def _sorting(self, row: Any) -> str:
        return (
            f"The group is more often in"
            f" {self.words.strata} with a {'low' if row.mean < 0 else 'high'}"
            f" share {self.words.success}."
        )

    def unclear_split(self, gaps: dict[str, Any]) -> list[str]:
        """Where there is a gap, but the model cannot put it down to either path."""
        within, choice = gaps["within"], gaps["choice"]
        if not (gaps["total"].sign and within.verdict) or within.sign or choice.sign:
            return []
        return [
            f"How much of it arises within {self.words.strata} is unclear. The observed rates alone"
            f" put {self.points(within.raw)} points there."
        ]

    def other_weights(self, cycle: str, group: str) -> list[str]:
        """Why `direct` tells another story than `within`, where it does."""
        results, words = self.results, self.words
        rows = results.rows("contrasts", cycle=cycle, group=group)
        rows = pd.concat([rows, results.gaps(cycle, group)])
        gaps: dict[Any, Any] = {row.estimand: row for row in rows.itertuples()}
        direct, within = gaps["direct"], gaps["within"]
        apart = abs(direct.mean - within.mean) > max(within.sd, MATERIAL * abs(within.mean))
        if not (apart and direct.verdict and (direct.sign or within.sign)):
            return []
        strata = results.rows("strata", cycle=cycle, group=group)
        pull = (strata.weight - strata.mix) * (strata.rate - strata.reference_rate - within.mean)
        cause = strata.loc[(pull * np.sign(direct.mean - within.mean)).idxmax()]
        gap = "extrapolated" if np.isnan(cause["mean"]) else f"{self.points(cause['mean'])} points"
        return [
            f"If each {words.stratum} is weighted by all its {words.people}, and not by the group's"
            f" own, the split is {self.estimate(direct)} ({self.span(direct)}) within"
            f" {words.strata} and {self.estimate(gaps['indirect'])} from {words.sorting}. The"
            f" largest reason is {self.place(cause.stratum)}, where the gap is {gap}: it has"
            f" {phrases.percent(cause.weight, 0)} of all {words.people}, but"
            f" {phrases.percent(cause.mix, 0)} of {self.who(group)}."
        ]

    def _move(self, row: Any) -> str:
        if not row.verdict:
            return "cannot be compared"
        ends = f"{self.points(row.before)} to {self.points(row.after)} points"
        doubt = "" if row.sign == way_of(row.sign) else PROBABLY
        if row.direction in MOVES:
            return f"has {doubt}{MOVES[row.direction]}, from {ends}"
        if row.sign:  # across zero, or near it
            against = way_of(row.sign) == unfavourable(self.config.adverse)
            side = "against" if against else "in favour of"
            return f"has {doubt}moved {side} {self.who(row.group)}, from {ends}"
        still = "has held steady" if row.direction == STEADY else "shows no clear change"
        return f"{still} ({ends})"

    def _change(self, cycle: str, group: str) -> list[str]:
        names = {"total": "the overall gap", "within": f"the gap within {self.words.strata}"}
        rows = self.results.rows("changes", cycle=cycle, group=group)
        if (rows := rows[rows.estimand.isin(names)]).empty:
            return []
        moves = [f"{names[str(row.estimand)]} {self._move(row)}" for row in rows.itertuples()]
        return [f"Since {rows.previous.iloc[0]}, {', and '.join(moves)}."]

    def cards(self, cycle: str) -> list[Card]:
        rows, cards = self.results.gaps(cycle), []
        for group in self.results.groups(cycle):
            card = self.card(group, rows)
            gaps: dict[Any, Any] = {
                row.estimand: row for row in rows[rows.group == group].itertuples()
            }
            if gaps["total"].verdict:
                card.sentences.append(self._in_people(gaps, brief=rows.group.nunique() > 1))
            if abs(gaps["total"].mean - gaps["total"].raw) > max(
                DRAWN_IN, MATERIAL * abs(gaps["total"].raw)
            ):
                card.sentences.append(
                    f"The observed gap is {self.points(gaps['total'].raw)} points. With so few"
                    " people, the model's estimate leans on its priors."
                )
            if "choice" in gaps and gaps["choice"].verdict in (LOWER, HIGHER):
                card.sentences.append(self._sorting(gaps["choice"]))
            if "within" in gaps:
                card.sentences += self.unclear_split(gaps) + self.other_weights(cycle, group)
            card.sentences += self._change(cycle, group)
            card.sentences += self.extrapolation(rows[rows.group == group])
            card.sentences += dict.fromkeys(row.note for row in gaps.values() if row.note)
            cards.append(card)
        return cards

    def strata_to_look_at(self) -> list[str]:
        results = self.results
        if not results.stratified:
            return []
        return concerns(self, results.gaps(results.latest), results.rows("strata"))

    def limits(self) -> list[str]:
        lines = [
            "A gap does not prove discrimination, nor does the lack of one rule it out: the counts"
            " say nothing of anybody's qualifications."
        ]
        if self.results.stratified:
            lines.append(
                f"A gap that comes from {self.words.sorting} may itself have unfair causes."
            )
        if len(self.results.audit.config.data.stages(self.results.question)) > 1:
            lines.append(SELECTED)
        filters = self.results.audit.config.data.filters(self.results.question)
        if any(own.keep or own.drop for place, own in filters.items() if place != "data"):
            lines.append("Some questions leave out people whom others count, so totals differ.")
        if self.config.data.incomplete == "drop":
            lines.append(
                "Any cell with a masked or blank count was left out, which can bias a rate."
            )
        return lines

    def notices(self, latest_only: bool = False) -> list[str]:
        """Cycles that were not fitted, and the ledger's cautions."""
        lines, results, cycles = [], self.results, self.results["cycles"]
        for cycle in cycles[cycles.status != FITTED].itertuples():
            line = f"{self.words.cycle.capitalize()} {cycle.cycle} was not fitted: {cycle.status}."
            forecast = results.rows("forecast", cycle=cycle.cycle, stratum="")
            if cycle.status == PENDING and len(forecast):
                expected = [
                    f"{row.group} {row.expected:,.0f} of {row.trials:,}"
                    f" ({row.expected_lower:,.0f} to {row.expected_upper:,.0f})"
                    for row in forecast.itertuples()
                ]
                line += (
                    f" Expected {self.words.success} at the rates of {cycle.previous}:"
                    f" {'; '.join(expected)}."
                )
                if missing := cycle.trials - forecast.trials.sum():
                    line += (
                        f" Another {missing:,}, in new {self.words.strata} or"
                        " groups, have no forecast."
                    )
            lines.append(line)
        return lines + results.cautions(results.latest if latest_only else None)

    def calibration(self) -> list[str]:
        lines = []
        for row in (
            self.results["calibration"].itertuples() if self.results.has("calibration") else []
        ):
            reach = (
                "No gap that was tried is found 80% of the time."
                if np.isnan(row.detectable_gap)
                else f"A gap of about {self.size(row.detectable_gap)} is found 80% of the time."
            )
            lines.append(
                f"{row.group}: with no true gap, {phrases.percent(row.false_alarms, 0)} of"
                f" {row.replicates} simulated audits raised a false alarm. {reach}"
            )
        return lines

    def cycle_name(self, cycle: str) -> str:
        return "Several together" if cycle == COMBINED else cycle
