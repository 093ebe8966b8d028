from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from evenhand.estimates.averages import headline_rows
from evenhand.estimates.effects import Effects, headline_draws
from evenhand.estimates.estimands import Gap
from evenhand.estimates.headline import ESTIMANDS
from evenhand.estimates.poststratification import poststratification_rows
from evenhand.estimates.spread import spread_rows
from evenhand.estimates.strata import strata_rows, typical_gap
from evenhand.evidence.own import own_evidence
from evenhand.evidence.pattern import is_widespread, standing_out
from evenhand.evidence.verdicts import way_of
from evenhand.fitting.draws import write_draws
from evenhand.jobs.job import Job
from evenhand.jobs.loading import gap_variables, load_effects
from evenhand.reading.record import Target
from evenhand.storage.catalogue import TABLES
from evenhand.storage.tables import write_table


def _one_group(
    effects: Effects, g: int, false_discovery_rate: float
) -> tuple[dict[str, Gap], dict[str, pd.DataFrame]]:
    """The draws of its headline gaps, and its rows of each table."""
    pairs, meaningful, tables = effects.pairs(g), effects.summarise.meaningful, {}
    gaps = headline_draws(pairs)
    rows = headline_rows(effects, g, pairs, gaps)
    if effects.counts.stratified:
        own, way = own_evidence(effects.counts, g, effects.r), way_of(rows["within"]["sign"])
        tables["strata"] = strata_rows(effects, g, pairs["direct"].mix, own)
        tables["spread"], extent = spread_rows(effects, g)
        rows["direct"] |= extent
        rows["within"]["widespread"] = bool(way) and is_widespread(own, way, meaningful)
        if rows["within"]["widespread"]:
            apart = standing_out(own, typical_gap(effects, g), meaningful, false_discovery_rate)
            tables["strata"]["stands_out"] = apart
    for name in {ESTIMANDS[estimand].table for estimand in rows}:
        table = pd.DataFrame([row for e, row in rows.items() if ESTIMANDS[e].table == name])
        by_part = "part" in TABLES[name].columns
        tables[name] = table.rename(columns={"estimand": "part"}) if by_part else table
    return gaps, tables


def estimate(
    job: Job, targets: dict[str, Target], false_discovery_rate: float, **settings: Any
) -> None:
    effects = load_effects(job, **settings)
    parts, draws = defaultdict(list), defaultdict(list)
    for g, _ in effects.others:
        gaps, tables = _one_group(effects, g, false_discovery_rate)
        for name, rows in tables.items():
            parts[name].append(rows)
        for estimand, gap in gaps.items():
            for name, values in zip(gap_variables(estimand), gap, strict=True):
                draws[name].append(values.reshape(effects.chains, -1))
    if effects.counts.stratified:
        parts["poststratification"].append(pd.DataFrame(poststratification_rows(effects, targets)))
    for name in TABLES.keys() & job.output.keys():
        write_table(pd.concat(parts[name] or [pd.DataFrame()]), job.output.get(name))

    # A retry may have left the two fits with different numbers of draws.
    longest = max(values[0].shape[1] for values in draws.values())
    padded = {
        name: np.pad(
            np.stack(v, -1), [(0, 0), (0, longest - v[0].shape[1]), (0, 0)], constant_values=np.nan
        )
        for name, v in draws.items()
    }
    coords = {"group": [group for _, group in effects.others]}
    write_draws(job.output.gaps, {"posterior": padded}, dict.fromkeys(padded, ("group",)), coords)
