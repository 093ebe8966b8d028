"""One cycle's counts as the rule releases them. No hidden cell, nor its size, gets past here."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from evenhand.core.counts import Counts
from evenhand.publishing.disclosure import MOSTLY, OTHERS, PLUS_OTHERS, Shown
from evenhand.publishing.suppression import TOTALS, hidden_cells, with_totals


@dataclass(frozen=True)
class Release:
    """Exact `successes` and `trials` by `stratum` and `group`.

    A `merged` row is the sum of its stratum's hidden cells. `main` is the group that a row is
    wholly or mostly made of, or ''.
    """

    totals: pd.DataFrame
    cells: pd.DataFrame
    reference: str
    shown: Shown

    @property
    def groups(self) -> set[str]:
        """Those that something is published about."""
        return {*self.totals.main, *self.cells.main} - {""}


def release(counts: Counts, reference: str, min_cell: int) -> Release:
    hidden = hidden_cells(counts, counts.groups.index(reference), min_cell)
    (y, n), groups = with_totals(counts), np.array(counts.groups, dtype=object)
    shown = (n > 0) & ~hidden
    d, g = np.nonzero(shown)
    whole = {"row": d, "main": groups[g], "group": groups[g], "merged": False}
    whole |= {"successes": y[d, g], "trials": n[d, g]}

    # Beside a shown cell, the audit has already taken the sum of the hidden ones as known.
    d = np.flatnonzero(hidden.any(1) & shown.any(1))
    successes, trials = (y * hidden)[d].sum(1), (n * hidden)[d].sum(1)
    g = (n * hidden)[d].argmax(1)
    heads = np.vstack([counts.heads, counts.group_heads])[d, g]
    named = (n[d, g] >= MOSTLY * trials) & (heads >= min_cell)
    merged = {"row": d, "main": np.where(named, groups[g], ""), "merged": True}
    merged |= {"group": np.where(named, groups[g] + PLUS_OTHERS, OTHERS)}
    merged |= {"successes": successes, "trials": trials}

    rows = pd.concat(map(pd.DataFrame, (whole, merged)), ignore_index=True)
    rows = rows.sort_values("row", kind="stable")
    rows["stratum"] = np.array([*counts.strata, ""], dtype=object)[rows.row]
    is_total = rows.pop("row") == len(counts.strata)
    level = Shown.PART if hidden[TOTALS].any() else Shown.EVERY_TOTAL
    return Release(
        rows[is_total], rows[~is_total], reference, level if hidden.any() else Shown.EVERY_CELL
    )
