"""The public report. Its charts are in the template, so any machine rebuilds the same bytes."""

from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.core.labels import ONLY_CYCLE
from evenhand.core.questions import ONLY_QUESTION, Question
from evenhand.publishing.disclosure import ALL_OTHERS, OBSERVED, OTHERS, PLUS_OTHERS
from evenhand.publishing.edition import Heading, Tables, by_key
from evenhand.publishing.pages.opening import cycle_headline, opening_lines, over_the_cycles
from evenhand.publishing.pages.protection import protection
from evenhand.publishing.pages.sections import (
    alike,
    by_question,
    cells_of,
    gaps_of,
    limits_of,
    merged_averages,
    question_title,
    scale_of,
    section_of,
)
from evenhand.report.mandated import NEW_YORK_RULE
from evenhand.report.rendering import render
from evenhand.report.telling.voice import Voice

MOST_ROWS = 8000  # over all questions and cycles, which keeps the page near 3 MB
GROUPS_PICTURED = 8


def _groups(own: Tables, gaps: pd.DataFrame, voice: Voice) -> list[dict[str, Any]]:
    """Each group's share and gaps, the reference first and the people of no one group last."""
    merged = merged_averages(own)
    gaps = pd.concat([gaps, merged])
    groups = []
    together = merged[(merged.group == ALL_OTHERS) & (merged.estimand == "total")]
    has_average = (merged.estimand == "within").any()
    rates: Any = pd.concat([own["rates"], together if has_average else None]).itertuples()
    for rate in rates:
        rows = gaps[gaps.group == rate.group]
        notes = [*voice.extrapolation(rows), *dict.fromkeys(note for note in rows.note if note)]
        by_kind = {row.estimand: row for row in rows.itertuples()}
        several = rate.group in (OTHERS, ALL_OTHERS)
        groups.append({"rate": rate, "gaps": by_kind, "notes": notes, "several": several})
    return sorted(groups, key=lambda own: own["rate"].group != voice.reference)


def _section(heading: Heading, own: Tables, config: Config, most_rows: int) -> dict[str, Any]:
    section = section_of(heading, own, config)
    voice, gaps, cells = section["voice"], gaps_of(heading, own), cells_of(own)
    shown = cells[cells.stratum.isin(cells.stratum.head(most_rows))]
    return section | {
        "tables": own,
        "gaps": gaps,
        "headline": (
            [f"Withheld. {heading.withheld}"]
            if heading.withheld
            else cycle_headline(heading, own, gaps, voice)
        ),
        "totals": gaps[gaps.estimand == "total"],
        "rates": own["rates"],
        "groups": _groups(own, gaps, voice),
        "estimands": list(dict.fromkeys([*gaps.estimand, *["within"] * heading.coarse])),
        "observed": (gaps.model == OBSERVED).any(),
        "stratified": not (own["counts"].stratum == "").any(),
        "stages": own["stages"],
        "bias_audit": own["bias_audit"],
        "cells": shown,
        "more": cells.stratum.nunique() - shown.stratum.nunique(),
    }


def _trends(sections: list[dict[str, Any]]) -> list[pd.DataFrame]:
    """Each group's overall gap, cycle by cycle."""
    rows = pd.concat(section["totals"] for section in alike(sections)[::-1])
    by_group = rows.groupby(rows.group.str.removesuffix(PLUS_OTHERS), sort=False)
    return [own.assign(main=name) for name, own in by_group if len(own) > 1][:GROUPS_PICTURED]


def _question(question: Question, sections: list[dict[str, Any]]) -> dict[str, Any]:
    """`sections` has the latest cycle first."""
    trends, together = _trends(sections), over_the_cycles(sections)
    return {
        "together": together,
        "opening": opening_lines(sections, together),
        "title": question_title(question) or "As first asked",
        "cycles": sections,
        "dated": [section["name"] for section in sections] != [ONLY_CYCLE],
        "trends": trends,
        "scale": scale_of([end for rows in trends for end in (*rows.lower, *rows.upper)]),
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
            several = len(asked[run[0]["heading"].question]) > 1
            split = {"split": run[-1]["stages"], "is_one_of_several": several}
            funnels.append({"stages": run, "groups": groups, **split})
    return funnels


def public_page(tables: Tables, cycles: list[Heading], config: Config) -> str:
    """Of `config`, the title and the window are used: each cycle brings its own settings."""
    editions = zip(cycles, by_key(tables, [h.key for h in cycles]), strict=True)
    asked = by_question(_section(*own, config, MOST_ROWS // len(cycles)) for own in editions)
    return render(
        "public.html",
        title=config.title,
        questions=[_question(question, sections) for question, sections in asked.items()],
        has_overview=list(asked) != [ONLY_QUESTION],
        funnels=_funnels(asked),
        limits=limits_of(asked),
        rule=protection(cycles),
        bias_rule=NEW_YORK_RULE if len(tables["bias_audit"]) else [],
    )
