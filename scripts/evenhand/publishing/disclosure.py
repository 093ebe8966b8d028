"""The disclosure rule: a threshold, complementary suppression, and rounding."""

from dataclasses import dataclass

import numpy as np

from evenhand.arrays import Array
from evenhand.config.settings import Publish

LEAST_FOR_RATE = 25


def is_sensitive(successes: Array, trials: Array, min_cell: int) -> Array:
    """A cell that has somebody in it, and is small or had only one outcome."""
    return (trials > 0) & ((trials < min_cell) | (successes == 0) | (successes == trials))


def rounded(counts: Array, base: int) -> Array:
    return (2 * counts + base) // (2 * base) * base


@dataclass(frozen=True)
class Disclosure:
    shown: Array  # stratum × group
    hidden: Array  # not shown, yet part of a group that something is published about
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
    # A group that hiding cannot cover is left out whole: it is in no published sum at all.
    absent = [
        hidden[:, g].any() and not _covers(y[:, g], n[:, g], n[:, g] > 0, rule)
        for g in range(n.shape[1])
    ]
    present = ~np.array(absent)
    n, hidden = n * present, hidden & present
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
    return Disclosure((n > 0) & ~hidden, hidden, np.array(totals) & n.any(0))


def statement(rule: Publish) -> list[str]:
    return [
        "This follows the threshold, cell suppression and conventional rounding methods of the"
        " Handbook on Statistical Disclosure Control (Hundepool and others, 2024, chapter 5).",
        f"No cell of fewer than {rule.min_cell} people is shown, nor any in which everybody had the"
        " same outcome.",
        "Further cells are left out (complementary suppression), so that what is missing from a"
        f" published total is at least two cells and {rule.min_cell} people, with {rule.round_to}"
        " or more of each outcome. A group too small for that is left out whole.",
        f"Counts are rounded to the nearest {rule.round_to}, and left blank where that would show"
        " all or none. Rates and gaps are rounded to whole points, and a rate needs about"
        f" {LEAST_FOR_RATE} people.",
        "A missing row may be a small cell, an empty one, or one left out to protect another.",
    ]
