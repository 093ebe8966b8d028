"""The disclosure rule: a threshold, complementary suppression, and rounding."""

from dataclasses import dataclass

import numpy as np

from evenhand.arrays import Array
from evenhand.config.settings import Publish


def is_sensitive(successes: Array, trials: Array, min_cell: int) -> Array:
    """A cell that has somebody in it, and is small or had only one outcome."""
    return (trials > 0) & ((trials < min_cell) | (successes == 0) | (successes == trials))


def rounded(counts: Array, base: int) -> Array:
    return (2 * counts + base) // (2 * base) * base


@dataclass(frozen=True)
class Disclosure:
    shown: Array  # stratum × group
    hidden: Array  # has people, and is not shown
    totals: Array  # by group: whether its total, and so any average over its cells, may be shown


def _covers(y: Array, n: Array, hidden: Array, rule: Publish) -> bool:
    """Whether the sum of a line's hidden cells leaves each of them open."""
    successes, trials = y[hidden].sum(), n[hidden].sum()
    mixed = min(successes, trials - successes) >= rule.round_to
    return not hidden.any() or (hidden.sum() > 1 and trials >= rule.min_cell and mixed)


def decide(y: Array, n: Array, rule: Publish) -> Disclosure:
    """Hide sensitive cells, then the smallest others until every row and column is covered.

    Strata's totals are never published here, but they are often public elsewhere.
    """
    hidden = is_sensitive(y, n, rule.min_cell)
    lines = [np.s_[d, :] for d in range(len(n))] + [np.s_[:, g] for g in range(n.shape[1])]
    while True:
        before = hidden.sum()
        for line in lines:
            while not _covers(y[line], n[line], hidden[line], rule):
                open_cells = np.flatnonzero((n[line] > 0) & ~hidden[line])
                if not len(open_cells):
                    break
                hidden[line][open_cells[n[line][open_cells].argmin()]] = True
        if hidden.sum() == before:
            break
    totals = [_covers(y[:, g], n[:, g], hidden[:, g], rule) for g in range(n.shape[1])]
    return Disclosure((n > 0) & ~hidden, hidden, np.array(totals))


def statement(rule: Publish) -> list[str]:
    return [
        f"No cell of fewer than {rule.min_cell} people is shown, nor any in which everybody had the"
        " same outcome.",
        "Further cells are left out (complementary suppression), so that what"
        " is missing from any row"
        f" or column is at least two cells and {rule.min_cell} people, with"
        f" {rule.round_to} or more of each"
        " outcome. Where that cannot be done, the total and its estimates are left out too.",
        f"Counts are rounded to the nearest {rule.round_to}, and rates come from the"
        " rounded counts. Gaps are"
        " rounded to whole points.",
        (
            "A missing row may be a small cell, an empty one, or one that is left"
            " out to protect another."
        ),
    ]
