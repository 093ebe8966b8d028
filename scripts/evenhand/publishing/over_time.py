"""What the cycles show together. It goes with the latest edition, and is never repeated."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from evenhand.evidence.verdicts import NEGLIGIBLE, OWN_P
from evenhand.publishing.claims import MAY_BE_CHANCE
from evenhand.publishing.disclosure import OBSERVED, OVER_TIME_TABLES, PLUS_OTHERS
from evenhand.publishing.edition import FIGURES, Edition, Tables
from evenhand.report.rows import MAIN_GAPS


def admitted_trends(rows: pd.DataFrame, window: list[Tables]) -> pd.DataFrame:
    """An average or a slope leans on every cycle's fit, so each must have published its own."""

    def fitted(own: Tables) -> set[tuple[str, str]]:
        if not own:
            return set()
        gaps = pd.concat(
            [own["contrasts"], own["decomposition"].rename(columns={"part": "estimand"})]
        )
        gaps = gaps[gaps.model != OBSERVED]
        return set(zip(gaps.group, gaps.estimand, strict=True))

    everywhere = set.intersection(*map(fitted, window))
    safe = [own in everywhere for own in zip(rows.group, rows.estimand, strict=True)]
    return rows.loc[safe].dropna(subset="mean")


def trends_unless_by_chance(rows: pd.DataFrame, tests: int, rate: float) -> pd.DataFrame:
    """A claim stands only if it would with every other test of the audit at its worst."""
    lucky = rows.estimand.isin(MAIN_GAPS) & (rows.sign != "")
    lucky &= ~(rows.own_p <= min(rate / tests, OWN_P))
    return rows.assign(
        sign=rows.sign.mask(lucky, ""),
        direction=rows.direction.mask(lucky, ""),
        note=rows.note.mask(lucky, MAY_BE_CHANCE),
        verdict=rows.verdict.mask(lucky & (rows.verdict != NEGLIGIBLE), ""),
    )


def with_trends(editions: Iterable[Edition], drafts: list[Edition]) -> list[Edition]:
    """Today's, unless a cycle in the data is published otherwise: they would show the revision."""
    plain = [edition.without(*OVER_TIME_TABLES) for edition in editions]
    today = {draft.key: draft for draft in drafts}
    revised = {
        edition.question
        for edition in plain
        if edition.key in today
        and (edition.repeated == FIGURES or edition.withheld != today[edition.key].withheld)
    }
    for place, edition in enumerate(plain):
        if edition.key in today and edition.question not in revised:
            added = {n: t for n, t in today[edition.key].tables.items() if n in OVER_TIME_TABLES}
            plain[place] = edition.model_copy(update={"tables": edition.tables | added})
    return plain


def observed_averages(cycles: list[pd.DataFrame]) -> pd.DataFrame:
    """Of the gaps that every cycle publishes, weighted by the group's `trials`. No verdict.

    A count is withheld where few succeed, so an average of the others would miss the worst cycles.
    """
    rows: list[dict[str, Any]] = []
    gaps = pd.concat(cycles)
    gaps = gaps[gaps.estimand.isin(MAIN_GAPS)].dropna(subset="trials")
    gaps = gaps.assign(main=gaps.group.str.removesuffix(PLUS_OTHERS))
    for (_, estimand), own in gaps.groupby(["main", "estimand"], sort=False):
        weights = own.trials.to_numpy(float) / own.trials.sum()
        mean, reach = weights @ own["mean"], np.linalg.norm(weights * (own.upper - own.lower) / 2)
        labels = {"group": max(own.group, key=len), "estimand": estimand, "cycles": len(own)}
        rows.append(labels | {"mean": mean, "lower": mean - reach, "upper": mean + reach})
    found = pd.DataFrame(rows, columns=["group", "estimand", "cycles", "mean", "lower", "upper"])
    whole = found[found.cycles >= max(len(cycles), 2)]
    return whole.assign(model=OBSERVED, measure="average", verdict="", sign="")
