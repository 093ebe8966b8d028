"""One stratum's page."""

from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.core.errors import EvenhandError
from evenhand.core.labels import ONLY_CYCLE
from evenhand.core.questions import Question
from evenhand.publishing.disclosure import ALL_OTHERS, OTHERS, is_unknown
from evenhand.publishing.edition import RULE, Heading, Tables, by_key
from evenhand.publishing.pages.brief_lines import Line, Unaveraged, lines_of, pairs_of, unaveraged
from evenhand.publishing.pages.brief_sentences import line_sentences, unaveraged_sentences
from evenhand.publishing.pages.protection import protection
from evenhand.publishing.pages.sections import (
    by_question,
    cells_of,
    followed,
    gaps_of,
    limits_of,
    merged_averages,
    question_title,
    scale_of,
    section_of,
)
from evenhand.publishing.places import Place
from evenhand.report.rendering import render

NO_GAP = "No gap can be shown without risk to the people counted. That is no clearance."


def _cycle(
    heading: Heading, own: Tables, place: Place, tests: int, config: Config
) -> dict[str, Any]:
    section = section_of(heading, own, config)
    voice, cells = section["voice"], cells_of(own)
    ours = place.own(*heading.key, heading.by_parent)
    gaps = pd.concat([gaps_of(heading, own), merged_averages(own)])
    pairs = pairs_of(own, cells, voice.reference).assign(ours=lambda rows: rows.stratum.isin(ours))
    cells = cells[cells.stratum.isin(ours)]
    pairs = pairs.assign(coarse=heading.coarse)
    parents, history = own["parents"], own["history"]
    parents = parents[(parents.parent == place.name) & place.is_parent]
    lines = lines_of(pairs, parents, len(ours), tests, voice.config)
    return section | {
        "history": history[history["parent" if place.is_parent else "stratum"] == place.name],
        "pairs": pairs,
        "size": len(ours),
        "cells": cells,
        "lines": lines,
        "institution": gaps[gaps.group != OTHERS],
    }


def _findings(
    latest: dict[str, Any],
    span: list[str],
    together: list[Line],
    lacking: list[Unaveraged],
    unheld: str,
) -> list[str]:
    voice, when = latest["rows_voice"], f"in {latest['name']}, " * (latest["name"] != ONLY_CYCLE)
    averaged = [cycle for cycle in span if any(cycle in set(own.rows.cycle) for own in together)]
    spans = [(f"{voice.over(averaged)} together, ", together, unheld)] if together else []
    spans.append((when, latest["lines"], latest["unheld"]))
    spans.sort(key=lambda own: not any(line.is_finding or line.named_in for line in own[1]))
    said = [s for start, lines, held in spans for s in line_sentences(start, lines, voice, held)]
    lacks = unaveraged_sentences(lacking, len(span) > 1, latest["size"] > 1, voice, unheld)
    # One cycle's calm must not open a brief whose other cycles are named or hidden.
    is_calm = not any(line.is_finding for line in spans[0][1])
    is_alone = all(line.group == ALL_OTHERS for line in together)
    leads = (is_calm and is_alone) or any(len(own.named) for own in lacking)
    return lacks + said if leads else said + lacks


def _question(question: Question, cycles: list[dict[str, Any]], tests: int) -> dict[str, Any]:
    """`cycles` has the latest first. Those that asked the same thing are also taken together."""
    voice, unheld = cycles[0]["voice"], max((cycle["unheld"] for cycle in cycles), key=len)
    window = followed(cycles) or cycles[:1]
    pairs = pd.concat([cycle["pairs"] for cycle in window[::-1]])
    held = {cycle["name"]: cycle["lines"] for cycle in window[::-1] if cycle["size"]}
    size = sum(cycle["size"] for cycle in window)
    together = lines_of(pairs, cycles[0]["history"], size, tests, voice.config)
    together = [line for line in together if line.rows.cycle.nunique() > 1]
    lacking = unaveraged(pairs[~pairs.main.isin([line.main for line in together])], held)
    latest = next((cycle for cycle in cycles if cycle["pairs"].ours.any()), None)
    findings = _findings(latest, list(held), together, lacking, unheld) if latest else []
    lines = [*together, *(line for cycle in cycles for line in cycle["lines"])]
    gaps = [gap for line in lines for gap in (line.gap, line.elsewhere) if gap]
    return {
        "title": question_title(question),
        "voice": voice,
        "findings": findings or [NO_GAP],
        "has_finding": any(
            (line.is_finding or line.named_in) and not is_unknown(line.group)
            for line in [*together, *(latest["lines"] if latest else [])]
        )
        or any(len(own.named) for own in lacking),
        "missing": [cycle for cycle in held if any(cycle in own.missing for own in lacking)],
        "unheld": unheld,
        "cycles": cycles,
        "together": together,
        "left_out": [c["name"] for c in cycles[::-1] if not any(c is own for own in window)],
        "lines": lines,
        "latest": latest,
        "scale": scale_of([end for gap in gaps for end in (gap.lower, gap.upper)]),
    }


def brief_page(place: Place, tables: Tables, cycles: list[Heading], config: Config) -> str:
    gaps = pd.concat([tables["strata"], tables["other_groups"]])
    tests = max(gaps.groupby("cycle").size(), default=1)
    asked = by_question(
        _cycle(heading, own, place, tests, config)
        for heading, own in zip(cycles, by_key(tables, [h.key for h in cycles]), strict=True)
        if heading.question not in place.elsewhere and heading.rule == RULE
    )
    if not asked:
        raise EvenhandError(
            "Every cycle is repeated as release 0.1.0 published it, which has too little for a"
            " brief. `evenhand publish --replace CYCLE` publishes one afresh."
        )
    questions = [_question(question, own, tests) for question, own in asked.items()]
    voice = questions[0]["voice"]
    return render(
        "brief.html",
        title=config.title,
        place=place,
        name=(voice.of_parents if place.is_parent else voice).place(place.name),
        questions=questions,
        limits=limits_of(asked),
        rule=protection(cycles),
    )
