"""The findings as sentences. The terminal, the report and the workbook all tell this story."""

import textwrap
from typing import Any

import numpy as np

from evenhand import phrases
from evenhand.labels import COMBINED, ONLY_CYCLE
from evenhand.report.cards import Card, Voice
from evenhand.report.results import Results
from evenhand.study import FITTED, PENDING
from evenhand.verdicts import HIGHER, LOWER

STRATA_NAMED = 4
WORTH_WATCHING = 0.8
GROUPS_IN_TERMINAL = 8


class Story(Voice):
    def __init__(self, results: Results) -> None:
        super().__init__(results.config)
        self.results = results

    def _in_people(self, gaps: dict[str, Any], brief: bool) -> str:
        def people(row: Any) -> str:
            count, way = round(abs(row.people)), "fewer" if row.people < 0 else "more"
            ends = " to ".join(
                phrases.signed(end, 0) for end in (row.people_lower, row.people_upper)
            )
            return (f"about {count:,} {way}" if count else "no more or fewer") + f" ({ends})" * (
                not brief
            )

        words, direct = self.words, gaps.get("direct")
        opening = f"In people, that is {people(gaps['total'])} {words.success}"
        if brief:
            return opening + (
                f" overall, and {people(direct)} within {words.strata}." if direct else "."
            )
        within = (
            f", and {people(direct)} than at their rates in the same {words.strata}"
            if direct
            else ""
        )
        return f"{opening} than at the overall rate for {self.who(self.reference)}{within}."

    def _sorting(self, row: Any) -> str:
        return (
            f"The group is more often in"
            f" {self.words.strata} with a {'low' if row.mean < 0 else 'high'}"
            f" share {self.words.success}."
        )

    def _change(self, cycle: str, group: str) -> list[str]:
        rows = self.results.rows("changes", cycle=cycle, group=group).query(
            "estimand != 'indirect'"
        )
        if (rows := rows.dropna(subset="mean")).empty:
            return []
        said = {LOWER: " (a clear fall)", HIGHER: " (a clear rise)"}
        names = {"total": "overall", "direct": f"within {self.words.strata}"}
        moves = " and ".join(
            f"{self.points(row.mean)} points {names[row.estimand]}{said.get(row.verdict, '')}"
            for row in rows.itertuples()
        )
        unclear = "" if rows.verdict.isin(said).any() else ", which is no clear change"
        return [f"Since {rows.previous.iloc[0]}, the gap has moved {moves}{unclear}."]

    def cards(self, cycle: str) -> list[Card]:
        contrasts, cards = self.results.rows("contrasts", cycle=cycle), []
        for group in self.results.groups(cycle):
            card = self.card(group, contrasts)
            gaps = {row.estimand: row for row in contrasts[contrasts.group == group].itertuples()}
            card.sentences.append(self._in_people(gaps, brief=contrasts.group.nunique() > 1))
            if "indirect" in gaps and gaps["indirect"].verdict in (LOWER, HIGHER):
                card.sentences.append(self._sorting(gaps["indirect"]))
            card.sentences += self._change(cycle, group)
            card.sentences += self.extrapolation(contrasts[contrasts.group == group])
            card.sentences += dict.fromkeys(row.note for row in gaps.values() if row.note)
            cards.append(card)
        return cards

    def strata_to_look_at(self) -> list[str]:
        if not self.results.stratified:
            return []
        rows, words = self.results.strata_by_concern, self.words
        several = rows.group.nunique() > 1
        named = rows[rows.clear | (rows.chance >= WORTH_WATCHING)].head(STRATA_NAMED)
        if (rows.verdict == "").all():
            return [f"No {words.stratum} has both groups in it, so none can be judged."]
        if named.empty:
            return [
                f"No {words.stratum} stands out. A small one could still have a gap that"
                " its numbers cannot show."
            ]
        lines = [
            f"In {self.place(row.stratum)}, {self.size(row.mean)}"
            f" {LOWER if row.mean < 0 else HIGHER} for"
            f" {self.who(row.group)} ({self.span(row)})"
            + (
                "."
                if row.clear
                else f"; {phrases.chance(row.chance)} likely to matter, short of a verdict."
            )
            for row in named.itertuples()
        ]
        if rows.clear.sum() > STRATA_NAMED:
            lower, higher = ((rows.verdict == way).sum() for way in (LOWER, HIGHER))
            what = "comparisons" if several else words.strata
            lines.append(
                f"Of {len(rows):,} {what}, {lower:,} are meaningfully lower and {higher:,} higher."
            )
        return lines

    def limits(self) -> list[str]:
        lines = [
            "A gap does not prove discrimination, nor does the lack of one rule it out: the counts"
            " say nothing of anybody's qualifications."
        ]
        if self.results.stratified:
            lines.append(
                f"A gap that comes from {self.words.sorting} may itself have unfair causes."
            )
        if self.config.data.incomplete == "drop":
            lines.append(
                "Any cell with a masked or blank count was left out, which can bias a rate."
            )
        return lines

    def notices(self) -> list[str]:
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
        return lines + results.cautions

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


def findings(results: Results) -> list[str]:
    story, latest = Story(results), results.latest
    rates = results.rows("small_samples", stratum="").set_index("group").rate.map(phrases.percent)
    opening = f"{story.words.cycle.capitalize()} {latest}. " if latest != ONLY_CYCLE else ""
    lines = [opening + " ".join(story.headline(results.rows("contrasts")))]
    cards = story.cards(latest)
    for card in cards[:GROUPS_IN_TERMINAL]:
        lines += [
            "",
            f"{card.group} {rates[card.group]}, {story.reference} {rates[story.reference]}",
        ]
        width = max(len(tile.title) for tile in card.tiles)
        lines += [
            f"  {tile.title:<{width}} {tile.points:>6} points ({tile.interval})  "
            + "; ".join(filter(None, [tile.verdict.lower(), tile.sign]))
            for tile in card.tiles
        ]
    if len(cards) > GROUPS_IN_TERMINAL:
        lines.append(f"… and {len(cards) - GROUPS_IN_TERMINAL} more groups in the report.")
    closing = [*story.notices(), *story.calibration()]
    level = phrases.level(results.config.interval)
    return [*lines, "", *closing, f"Ranges are {level} intervals. {story.limits()[0]}"]


def plain_findings(results: Results) -> str:
    return "".join(textwrap.fill(line, 96) + "\n" for line in findings(results))
