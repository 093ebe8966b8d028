"""What a question's figures leave out or cannot show."""

import numpy as np

from evenhand.core import phrases
from evenhand.core.labels import OVER_TIME
from evenhand.reading.study import FITTED, NO_REFERENCE, PENDING
from evenhand.report.results import Results
from evenhand.report.rows import having, lacking, of_real_groups, records
from evenhand.report.telling.headline import NAMES
from evenhand.report.telling.story import Story

SELECTED = (
    "A later stage sees only those who passed the one before, so a harsh first stage can make a"
    " later one look kind."
)
NO_PROOF = "A gap does not prove discrimination, nor does the lack of one rule it out"
NEARLY_PERSONS = 0.25


def unknown(story: Story) -> list[str]:
    results, words = story.results, story.words
    rows = results.rows("unreported", cycle=None).drop_duplicates("cycle")
    cycles = results.window if results.lead == OVER_TIME else [results.lead]
    people = rows.unreported[rows.cycle.isin(cycles)].sum()
    said = f"{words.people.capitalize()} of unknown group, who are left out of these gaps"
    return [f"{said}: {people:,}."] if people else []


def personal(story: Story) -> list[str]:
    if (share := story.results.audit.lone_share) < NEARLY_PERSONS:
        return []
    return [
        f"These results hold counts for each combination of {story.words.qualifications}, and"
        f" {phrases.percent(share, 0)} of the people have one to themselves. Keep the"
        " folder as you would the data."
    ]


def held_equal(story: Story) -> list[str]:
    return [
        story.held_equal(bool(story.config.data.stratum)),
        f"Any unfairness in the {story.words.qualifications} themselves is hidden by that, so"
        " the overall gap stands beside it.",
    ]


def all_limits(story: Story) -> list[str]:
    """For a page that says nothing else of qualifications."""
    if story.adjusted:
        return [" ".join([*held_equal(story), f"{NO_PROOF}."]), *caveats(story)]
    return [f"{NO_PROOF}: the counts say nothing of anybody's qualifications.", *caveats(story)]


def caveats(story: Story) -> list[str]:
    lines = []
    if story.results.stratified:
        lines.append(f"A gap that comes from {story.words.sorting} may itself have unfair causes.")
    if story.results.stage_before:
        lines.append(SELECTED)
    filters = story.results.audit.config.data.filters(story.results.question)
    if any(own.keep or own.drop for place, own in filters.items() if place != "data"):
        lines.append("Some questions leave out people whom others count, so totals differ.")
    if story.config.data.incomplete == "drop":
        lines.append("Any cell with a masked or blank count was left out, which can bias a rate.")
    return lines


def _unaveraged(story: Story) -> list[str]:
    """The groups that an opening on all the cycles says nothing of, with any clear gap."""
    results = story.results
    if results.lead != OVER_TIME:
        return []
    [rows] = of_real_groups(results.rows("contrasts", cycle=None, estimand="total"))
    rows = lacking(having(rows, cycle=results.window), group=list(results.gaps(OVER_TIME).group))
    if rows.empty:
        return []
    clear = [
        f" In {own.cycle}, {story.share} is {story.size(row.mean)} {row.sign} for"
        f" {story.who(row.group)}."
        for own in records(rows)
        for row in records(results.gaps(own.cycle, own.group))
        if row.estimand == "total" and row.sign
    ]
    said = f"Too few {story.words.cycles} give a gap for {story.whom(rows.group)} to average."
    return [said + "".join(clear[:NAMES])]


def _why_not_fitted(results: Results, cycle: str, status: str) -> str:
    """That a group all failed an earlier stage must not read as missing data."""
    if not results.stage_before or status == PENDING:
        return status
    before = results.audit.studies.get(results.question._replace(outcome=results.stage_before))
    if not before or not results.study.has_all_who_passed(before, cycle):
        return status
    who = "nobody" if status == NO_REFERENCE else "only those"
    return f"{who} in the reference group got this far"


def notices(story: Story, latest_only: bool = False) -> list[str]:
    """Groups and cycles that the figures leave out, and the ledger's cautions."""
    lines, results, cycles = _unaveraged(story), story.results, story.results["cycles"]
    for cycle in records(lacking(cycles, status=FITTED)):
        why = _why_not_fitted(results, cycle.cycle, cycle.status)
        line = f"{story.words.cycle.capitalize()} {cycle.cycle} was not fitted: {why}."
        forecast = results.rows("forecast", cycle=cycle.cycle, stratum="")
        if cycle.status == PENDING and len(forecast):
            expected = [
                f"{row.group} {row.expected:,.0f} of {row.trials:,}"
                f" ({row.expected_lower:,.0f} to {row.expected_upper:,.0f})"
                for row in records(forecast)
            ]
            line += (
                f" Expected {story.words.success} at the rates of {cycle.previous}:"
                f" {'; '.join(expected)}."
            )
            if missing := cycle.trials - forecast.trials.sum():
                line += (
                    f" Another {missing:,}, in new {story.words.strata} or"
                    " groups, have no forecast."
                )
        lines.append(line)
    return lines + results.cautions(results.latest if latest_only else None)


def calibration(story: Story) -> list[str]:
    lines = []
    for row in (
        records(story.results["calibration"]) if story.results.audit.has("calibration") else []
    ):
        reach = (
            "No gap that was tried is found 80% of the time."
            if np.isnan(row.detectable_gap)
            else f"A gap of about {story.size(row.detectable_gap)} is found 80% of the time."
        )
        lines.append(
            f"{row.group}: with no true gap, {phrases.percent(row.false_alarms, 0)} of"
            f" {row.replicates} simulated audits raised a false alarm. {reach}"
        )
    return lines
