from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from evenhand.estimates.contrasts import decomposition_rows, direct_rows, spread_rows, total_row
from evenhand.estimates.poststratification import poststratification_rows
from evenhand.estimates.strata import strata_rows, typical_gap
from evenhand.evidence.naming import name_strata
from evenhand.evidence.own import own_evidence
from evenhand.evidence.pattern import is_widespread, standing_out
from evenhand.fitting.draws import write_draws
from evenhand.reading.record import Target
from evenhand.tables import write_table
from evenhand.verdicts import way_of
from evenhand.workflow.execution import Job
from evenhand.workflow.jobs.loading import gap_variables, load_effects


def run(job: Job, targets: dict[str, Target], false_discovery_rate: float, **settings: Any) -> None:
    effects = load_effects(job, **settings)
    stratified, meaningful = effects.counts.stratified, effects.summarise.meaningful
    parts: list[dict[str, Any]] = []
    contrasts, strata, spreads = [], [pd.DataFrame()], [pd.DataFrame()]
    evidence = [own_evidence(effects.counts, g, effects.r) for g, _ in effects.others]
    names, draws = name_strata(evidence, meaningful, false_discovery_rate), defaultdict(list)
    for (g, _), own, named in zip(effects.others, evidence, names, strict=True):
        mix = effects.mix(g) if stratified else None
        gaps = effects.headline(g, mix)
        contrasts.append(total_row(effects, g, gaps["total"]))
        for estimand, gap in gaps.items():
            for name, values in zip(gap_variables(estimand), gap, strict=True):
                draws[name].append(values.reshape(effects.chains, -1))
        if mix is None:
            continue
        (direct, indirect), (spread, extent) = (
            direct_rows(effects, g, gaps),
            spread_rows(effects, g),
        )
        contrasts += [direct | extent, indirect]
        spreads.append(spread)
        split, rows = decomposition_rows(effects, g, gaps), strata_rows(effects, g, mix, own)
        way = way_of(split["within"]["sign"])
        split["within"]["widespread"] = bool(way) and is_widespread(own, way, meaningful)
        if split["within"]["widespread"]:
            typical = typical_gap(effects, g)
            rows["stands_out"] = standing_out(own, typical, meaningful, false_discovery_rate)
        parts.extend(split.values())
        strata.append(rows.assign(**named._asdict()))

    targeted = poststratification_rows(effects, targets) if stratified else []
    write_table(contrasts, job.output.contrasts)
    write_table(parts, job.output.decomposition)
    write_table(pd.concat(strata), job.output.strata)
    write_table(pd.concat(spreads), job.output.spread)
    write_table(targeted, job.output.poststratification)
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
