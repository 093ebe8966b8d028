from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from evenhand.estimates.contrasts import contrast_rows, spread_rows, strata_rows
from evenhand.estimates.poststratification import poststratification_rows
from evenhand.fitting.draws import write_draws
from evenhand.reading.record import Target
from evenhand.tables import write_table
from evenhand.workflow.execution import Job
from evenhand.workflow.jobs.loading import gap_variables, load_effects


def run(job: Job, targets: dict[str, Target], **settings: Any) -> None:
    effects = load_effects(job, **settings)
    stratified = effects.counts.stratified
    contrasts, strata, spreads = [], [pd.DataFrame()], [pd.DataFrame()]
    draws = defaultdict(list)
    for g, _ in effects.others:
        mix = effects.mix(g) if stratified else None
        gaps = effects.headline(g, mix)
        rows = contrast_rows(effects, g, gaps)
        if mix is not None:
            strata.append(strata_rows(effects, g, mix))
            spread, extent = spread_rows(effects, g)
            spreads.append(spread)
            rows[1] |= extent
        contrasts += rows
        for estimand, gap in gaps.items():
            for name, values in zip(gap_variables(estimand), gap, strict=True):
                draws[name].append(values.reshape(effects.fits["total"].chains, -1))

    targeted = poststratification_rows(effects, targets) if stratified else []
    write_table(contrasts, job.output.contrasts)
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
