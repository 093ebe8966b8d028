"""The public report. It is given the public tables and no others, so it can leak nothing more."""

from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.labels import ONLY_CYCLE
from evenhand.report.cards import Voice
from evenhand.report.figures import style
from evenhand.report.gallery import Picture, decomposition_picture, trend_picture
from evenhand.report.rendering import render

ROWS_SHOWN = 300
GROUPS_PICTURED = 8
NOTHING = "No gap can be published without risk to the people counted."


def _pictures(
    voice: Voice, contrasts: pd.DataFrame, cycles: list[str]
) -> list[tuple[str, Picture]]:
    pictures = []
    for group in contrasts[contrasts.cycle == cycles[-1]].group.unique()[:GROUPS_PICTURED]:
        own = contrasts[contrasts.group == group]
        drawn = [decomposition_picture(voice, own[own.cycle == cycles[-1]])]
        if own.cycle.nunique() > 1:
            drawn.append(trend_picture(voice, own, cycles))
        pictures += [(group, Picture.of(style.svg(figure), alt)) for figure, alt in drawn]
    return pictures


def public_page(
    tables: dict[str, pd.DataFrame],
    config: Config,
    cycles: list[str],
    limits: list[str],
    rule: list[str],
) -> str:
    voice = Voice(config, digits=0)
    sections: list[dict[str, Any]] = []
    for cycle in reversed(cycles):
        own = {name: table[table.cycle == cycle] for name, table in tables.items()}
        cells = (
            own["counts"].query("stratum != ''").merge(own["strata"], "left", ["stratum", "group"])
        )
        sections.append(
            {
                "name": cycle,
                "headline": voice.headline(own["contrasts"]) or [NOTHING],
                "rates": own["rates"],
                "cards": [voice.card(g, own["contrasts"]) for g in own["contrasts"].group.unique()],
                "pictures": [] if sections else _pictures(voice, tables["contrasts"], cycles),
                "cells": cells.head(ROWS_SHOWN),
                "more": len(cells[ROWS_SHOWN:]),
            }
        )
    values = {
        "config": config,
        "words": config.words,
        "voice": voice,
        "limits": limits,
        "rule": rule,
    }
    return render("public.html", cycles=sections, several=cycles != [ONLY_CYCLE], **values)
