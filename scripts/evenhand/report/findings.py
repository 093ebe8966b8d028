"""`findings.txt`: the lines that the terminal shows, and the workbook's first sheet."""

import textwrap

from evenhand.core import phrases
from evenhand.core.labels import ONLY_CYCLE
from evenhand.report.attention import Attention
from evenhand.report.funnel import funnels
from evenhand.report.results import AuditResults, Results
from evenhand.report.story import Story

GROUPS_SHOWN = QUESTIONS_SHOWN = 8
FUNNELS_SHOWN = 3  # groups, for each characteristic


def _one_question(results: Results) -> list[str]:
    story, latest = Story(results), results.latest
    rates = results.rows("small_samples", stratum="").set_index("group").rate.map(phrases.percent)
    opening = f"{story.words.cycle.capitalize()} {latest}. " if latest != ONLY_CYCLE else ""
    lines, cards = [opening + " ".join(story.headline(latest))], story.cards(latest)
    for card in cards[:GROUPS_SHOWN]:
        lines += [
            "",
            f"{card.group} {rates[card.group]}, {story.reference} {rates[story.reference]}",
        ]
        width = max(len(tile.title) for tile in card.tiles)
        lines += [
            f"  {tile.title:<{width}} {tile.points:>6} points ({tile.interval})  "
            + tile.finding.lower()
            for tile in card.tiles
        ]
        lines += [" ".join(card.sentences)] if card.sentences else []
    if len(cards) > GROUPS_SHOWN:
        lines.append(f"… and {len(cards) - GROUPS_SHOWN} more groups in the report.")
    if look := story.strata_to_look_at():
        lines += ["", "Where to look:", *(f"- {line}" for line in look)]
    guide = f"Ranges are {phrases.level(results.config.interval)} intervals. {story.margin}"
    return [*lines, "", *story.notices(), *story.calibration(), f"{guide} {story.limits()[0]}"]


def _overview(audit: AuditResults) -> list[str]:
    attention = Attention(audit)
    lines = [attention.headline]
    for standing in attention.first[:QUESTIONS_SHOWN]:
        lines += ["", f"{standing.title}:", *(f"- {line}" for line in standing.headline)]
    if more := attention.first[QUESTIONS_SHOWN:]:
        lines += ["", "Also:", *(f"- {standing.title}: {standing.label}." for standing in more)]
    for funnel in funnels(audit):
        if sentences := funnel.sentences():
            title = f"At which stage, by {funnel.characteristic} ({' → '.join(funnel.stages)})"
            title += f", {funnel.cycle}:" if audit["cycles"].cycle.nunique() > 1 else ":"
            lines += ["", title, *(f"- {line}" for line in sentences[:FUNNELS_SHOWN])]
            if more_groups := len(sentences[FUNNELS_SHOWN:]):
                lines.append(f"- The report has the same for {more_groups} more.")
    for label in dict.fromkeys(standing.label for standing in attention.rest):
        titles = [standing.title for standing in attention.rest if standing.label == label]
        lines += ["", f"{label}: {'; '.join(titles)}."]
    calibration = [
        f"For {standing.title}: {line}"
        for standing in attention.standings.values()
        for line in standing.story.calibration()
    ]
    guide = " ".join([attention.rule, *attention.limits])
    return [*lines, "", *attention.notices, *calibration, guide]


def findings(audit: AuditResults) -> list[str]:
    return _overview(audit) if audit.has_overview else _one_question(*audit.questions.values())


def plain_findings(audit: AuditResults) -> str:
    return "".join(
        textwrap.fill(line, 96, subsequent_indent="  " if line.startswith("- ") else "") + "\n"
        for line in findings(audit)
    )
