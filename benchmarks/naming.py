"""How often strata are named, rightly and wrongly, beside the mandated indices. Nothing is fitted.

Usage: naming.py [DATA SETS FOR EACH DESIGN]    Prints a table in docs/calibration.md.
"""

import sys

import numpy as np
import pandas as pd

from designs import NAMING_DESIGNS
from evenhand.config.settings import Meaningful
from evenhand.evidence.naming import name_strata
from evenhand.evidence.own import own_evidence
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.simulation.generator import Simulated, simulate
from evenhand.small_samples.indices import indices

INDICES = {"four-fifths": "four_fifths_flag", "PPG-1": "ppg1_flag"}


def tallies(simulated: Simulated) -> list[dict[str, float | str]]:
    counts = simulated.counts
    gaps = np.array([row["value"] for row in simulated.truth if row["stratum"]]).round(9)
    [(_, named)] = name_strata([own_evidence(counts, 1, 0)], Meaningful(), 0.1)
    flags = indices(counts.y, counts.n)
    claims = {"named": np.select([named == LOWER, named == HIGHER], [-1, 1])}
    claims |= {index: np.where(flags[flag][:, 1] == 1, -1, 0) for index, flag in INDICES.items()}
    fair, unfair = counts.shared(1, 0) & (gaps == 0), counts.shared(1, 0) & (gaps < -0.03)
    return [
        {
            "method": method,
            "fair": fair.sum(),
            "accused": (fair & (way != 0)).sum(),
            "unfair": unfair.sum(),
            "found": (unfair & (way < 0)).sum(),
            "false share": ((way != 0) & (way != np.sign(gaps))).sum() / max((way != 0).sum(), 1),
        }
        for method, way in claims.items()
    ]


def share(rows: pd.DataFrame, hits: str, among: str, style: str) -> str:
    return format(rows[hits].sum() / rows[among].sum(), style) if rows[among].sum() else ""


if __name__ == "__main__":
    for name, design in NAMING_DESIGNS.items():
        seeds = range(int(sys.argv[1]) if sys.argv[1:] else 2000)
        cycles = [simulate(design.model_copy(update={"seed": seed}))[0] for seed in seeds]
        table = pd.DataFrame([row for cycle in cycles for row in tallies(cycle)])
        own, *others = (rows for _, rows in table.groupby("method", sort=False))
        cells = [name, share(own, "found", "unfair", ".0%"), share(own, "accused", "fair", ".2%")]
        cells.append(f"{own['false share'].mean():.1%} ± {own['false share'].sem():.1%}")
        cells += [share(rows, "accused", "fair", ".1%") for rows in others]
        print("| " + " | ".join(cells) + " |", flush=True)
