"""The public report. It is given the public tables and no others, so it can leak nothing more.

Its charts are plain SVG from the template, so that any machine rebuilds the same bytes.
"""

from dataclasses import replace
from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.core.labels import ONLY_CYCLE
from evenhand.core.questions import ONLY_QUESTION, Question
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.publishing.disclosure import OBSERVED, OTHERS, PLUS_OTHERS, statement
from evenhand.publishing.edition import FIGURES, FIRST_RULE, RULE, Heading, Tables, by_key
from evenhand.reading.record import CAUTION, NOTE
from evenhand.report.cards import Card, Voice, readers_gaps
from evenhand.report.headline import headline
from evenhand.report.rendering import render

ROWS_SHOWN = 400
GROUPS_PICTURED = 8
NOTHING = "No overall gap can be published without risk to the people counted."
REVISED = (
    "These figures are repeated as first published. The data, settings or software behind them"
    " have since been revised."
)
TOGETHER = (
    "The questions are protected together. What one stage hides, the next hides too. A question"
    " that could be subtracted from another shows only its totals, or is withheld."
)


def protection(cycles: list[Heading]) -> list[str]:
    """The rule in words, and the cycles that were first published under another."""
    rule = cycles[-1].settings.publish
    lines = statement(rule)
    if any(heading.question != ONLY_QUESTION for heading in cycles):
        lines.append(TOGETHER)
    if earliest := [heading.cycle for heading in cycles if heading.rule == FIRST_RULE]:
        lines.append(f"Repeated as first published, under an earlier rule: {', '.join(earliest)}.")
    lines += [
        f"For {heading.cycle}, the threshold was {own.min_cell} people and counts were rounded to"
        f" the nearest {own.round_to}."
        for heading in cycles
        if (own := heading.settings.publish) != rule and heading.rule == RULE
    ]
    return list(dict.fromkeys(lines))


def _explanations(own: Tables, gaps: pd.DataFrame, voice: Voice) -> list[str]:
    labels, lines = pd.concat([own["rates"].group, own["counts"].group]), []
    if labels.str.endswith(PLUS_OTHERS).any():
        lines.append(
            f"A group marked “{PLUS_OTHERS.strip()}” is counted together with"
            f" {voice.words.people} who cannot be shown apart, and are too few to move its"
            " share by a meaningful amount."
        )
    if (labels == OTHERS).any():
        lines.append(
            f"“{OTHERS}” adds up groups that cannot be shown apart. Its share may be far from that"
            " of any one of them."
        )
    unstratified = (own["counts"].stratum == "").any()
    if not unstratified and {*gaps.group} - {*gaps.group[gaps.estimand != "total"]}:
        lines.append(
            f"Where no gap within {voice.words.strata} is given, it is withheld to protect people"
            " in small counts. This copy then cannot say how much of the overall gap arises there."
        )
    if any((rows.model == OBSERVED).any() for rows in (gaps, own["strata"])):
        lines.append(
            "A gap marked “observed” comes from the published counts, as the model's estimate could"
            " give hidden ones away. Only an overall one has a verdict, and only where those counts"
            " leave little doubt of it. Where the gap within"
            f" {voice.words.strata} is given too, the rest comes from {voice.words.sorting}."
        )
    return lines


def _headline(own: Tables, gaps: pd.DataFrame, voice: Voice, after: str) -> list[str]:
    """Observed gaps that settle nothing are told for the largest group, and not summed up."""
    sizes = own["rates"].set_index("group").trials
    judged, told = gaps.model != OBSERVED, []
    for _, rows in gaps[~judged].groupby("estimand", sort=False):
        if rows.verdict.isin([LOWER, HIGHER]).any() or (len(rows) == 1 and all(rows.verdict)):
            judged[rows.index] = True
        else:
            told.append(max(rows.itertuples(), key=lambda row: sizes.fillna(0)[row.group]))
    strata = own["strata"].merge(own["counts"], on=["stratum", "group"])
    lines = headline(voice, gaps[judged], strata.assign(raw=strata["mean"]))
    lines += map(voice.observed, told)
    if (strata.named != "").any() and (strata.model == OBSERVED).any():
        lines.append(
            f"Only {voice.words.strata} whose counts can be shown are judged here, so the others"
            " are not cleared."
        )
    return [*lines, *voice.among(after)] if lines else [NOTHING]


def _card(voice: Voice, group: str, contrasts: pd.DataFrame) -> Card:
    card, rows = voice.card(group, contrasts), contrasts[contrasts.group == group]
    observed = set(rows.estimand[rows.model == OBSERVED])
    card.tiles = [
        replace(tile, title=f"{tile.title}, observed") if tile.estimand in observed else tile
        for tile in card.tiles
    ]
    card.sentences += voice.extrapolation(rows)
    card.sentences += dict.fromkeys(note for note in rows.note if note)
    return card


def _section(heading: Heading, own: Tables, config: Config) -> dict[str, Any]:
    voice = Voice(config.model_copy(update=dict(heading.settings)), int(heading.rule > FIRST_RULE))
    gaps, cautions = own["contrasts"], own["cautions"]
    if heading.rule > FIRST_RULE:  # the first gave readers the direct and indirect gaps
        gaps = readers_gaps(gaps, own["decomposition"])
    cells = own["counts"].query("stratum != ''").merge(own["strata"], "left", ["stratum", "group"])
    cards = [_card(voice, group, gaps) for group in gaps.group.unique()]
    headings = ["#Observed gap", "#Interval"]
    if (own["strata"].model != OBSERVED).any():
        headings = ["#Gap", "#Interval", "Verdict"]
    elif (own["strata"].named != "").any():
        headings.append("Its own counts")
    return {
        "name": heading.cycle,
        "voice": voice,
        "heading": heading,
        "headline": (
            [f"Withheld. {heading.withheld}"]
            if heading.withheld
            else _headline(own, gaps, voice, heading.after)
        ),
        "revised": REVISED if heading.repeated == FIGURES and heading.rule == RULE else "",
        "totals": gaps[gaps.estimand == "total"],
        "cautions": cautions[cautions.entry == CAUTION],
        "limits": list(cautions.detail[cautions.entry == NOTE]),
        "rates": own["rates"],
        "cards": cards,
        "explanations": _explanations(own, gaps, voice),
        "has_gaps": not own["strata"].empty,
        "gap_headings": [] if own["strata"].empty else headings,
        "cells": cells.head(ROWS_SHOWN),
        "more": len(cells[ROWS_SHOWN:]),
    }


def _trends(sections: list[dict[str, Any]]) -> list[pd.DataFrame]:
    """Each group's overall gap, over the cycles that ask the same question as the latest."""
    asked = {s["name"]: (s["voice"].reference, s["voice"].words.success) for s in sections}
    alike = [cycle for cycle, question in asked.items() if question == asked[sections[0]["name"]]]
    rows = pd.concat(s["totals"] for s in sections[::-1] if s["name"] in alike)
    by_group = rows.groupby(rows.group.str.removesuffix(PLUS_OTHERS), sort=False)
    return [own.assign(main=name) for name, own in by_group if len(own) > 1][:GROUPS_PICTURED]


def _question(question: Question, sections: list[dict[str, Any]]) -> dict[str, Any]:
    """`sections` has the latest cycle first."""
    title = f"{question.outcome}, by {question.characteristic}"
    return {
        "title": "As first asked" if question == ONLY_QUESTION else title,
        "cycles": sections,
        "dated": [section["name"] for section in sections] != [ONLY_CYCLE],
        "trends": _trends(sections),
        "by_name": {section["name"]: section for section in sections},
    }


def _funnels(asked: dict[Question, list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """Each run of stages, as far as it has rates in its first stage's latest cycle."""
    runs = [[own[0]] for own in asked.values() if not own[0]["heading"].after]
    funnels = []
    for run in runs:  # which grows as stages are found
        last = run[-1]["heading"]
        following = [
            [*run, section]
            for question, sections in asked.items()
            for section in sections
            if (question.characteristic, section["name"]) == (last.characteristic, last.cycle)
            and section["heading"].after == last.outcome != ""
            and len(section["rates"])
        ]
        runs += following
        if len(run) > 1 and not following:
            groups = dict.fromkeys(group for stage in run for group in stage["rates"].group)
            funnels.append({"stages": run, "groups": groups})
    return funnels


def public_page(tables: Tables, cycles: list[Heading], config: Config) -> str:
    """Of `config`, only the title is used: each cycle brings its own settings."""
    asked: dict[Question, list[dict[str, Any]]] = {}
    for heading, own in zip(cycles, by_key(tables, [h.key for h in cycles]), strict=True):
        asked.setdefault(heading.question, []).insert(0, _section(heading, own, config))
    return render(
        "public.html",
        title=config.title,
        questions=[_question(question, sections) for question, sections in asked.items()],
        has_overview=list(asked) != [ONLY_QUESTION],
        funnels=_funnels(asked),
        limits=dict.fromkeys(line for own in asked.values() for s in own for line in s["limits"]),
        rule=protection(cycles),
    )
