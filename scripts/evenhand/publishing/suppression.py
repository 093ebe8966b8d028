"""Choose the cells and totals to hide: the sensitive ones, then enough others to cover them."""

from functools import cached_property

import numpy as np

from evenhand.core.arrays import Array
from evenhand.core.counts import Counts
from evenhand.publishing.network import Network
from evenhand.report.sensitive import is_sensitive

TOTALS = -1  # the row of groups' totals, below the strata


def with_totals(counts: Counts) -> tuple[Array, Array]:
    """Successes and trials, with each group's totals as a last row."""
    return np.vstack([counts.y, counts.y.sum(0)]), np.vstack([counts.n, counts.n.sum(0)])


def network_of(y: Array, n: Array, sums: Array) -> Network:
    # A group's successes in its cells and its failures in all add up to its size, so with
    # failures in the last row, a total is a cell like any other.
    return Network(np.vstack([y[:TOTALS], (n - y)[TOTALS]]), n, sums)


class Pattern:
    """`hidden` is stratum × group, with a last row for the groups' totals.

    A cell that is still shown is safe alone, so hiding one more always covers a line.
    """

    def __init__(self, counts: Counts, reference: str, min_cell: int) -> None:
        self.min_cell = min_cell
        # Beside other characteristics: the strata that all of them leave blank. They share this.
        self.untold: Array | None = None
        self._settled_at = 0
        self.y, self.n = with_totals(counts)
        self.heads = np.vstack([counts.heads, counts.group_heads])
        self.hidden = is_sensitive(self.y, self.n, min_cell, self.heads)
        # Few cells rather than many, then small ones. Every gap needs the reference and totals.
        self.cost = 1 + self.n / (self.n.max() + 1)
        self.cost[:, counts.groups.index(reference)] += self.n.shape[1]
        self.cost[TOTALS] *= 1000

    @property
    def shown(self) -> Array:
        return (self.n > 0) & ~self.hidden

    @property
    def blank_strata(self) -> Array:
        """Those whose total is not published."""
        own = np.append(~self.shown[:TOTALS].any(1), False)
        return own if self.untold is None else self.untold

    @property
    def sensitive_strata(self) -> Array:
        y, n, heads = (cells[:TOTALS].sum(1) for cells in (self.y, self.n, self.heads))
        return np.append(is_sensitive(y, n, self.min_cell, heads), False)

    @property
    def extent(self) -> int:
        """It grows with every step."""
        return int(self.hidden.sum() + (0 if self.untold is None else self.untold.sum()))

    def sums(self, told: bool) -> Array:
        """The rows' sums that a reader knows. Unless `told`, blank strata have one among them."""
        each, blank = np.arange(len(self.n)), self.blank_strata
        return each if told else np.where(blank, blank.argmax(), each)

    def _uncovered(self, cells: Array, axis: int | None, heads: Array) -> Array:
        """Whether the sum of these cells is of one cell alone, or is itself sensitive."""
        y, n = (self.y * cells).sum(axis), (self.n * cells).sum(axis)
        return (cells.sum(axis) == 1) | is_sensitive(y, n, self.min_cell, heads)

    def cover_rows(self) -> None:
        uncovered = self._uncovered(self.hidden, 1, (self.heads * self.hidden).sum(1))
        rows = np.flatnonzero(uncovered & self.shown.any(1))
        self.hidden[rows, np.where(self.shown, self.cost, np.inf)[rows].argmin(1)] = True

    def _least_people(self, cells: Array) -> Array:
        """Of each group in these cells, where one person may be in several strata."""
        elsewhere = (self.heads * ~cells)[:TOTALS].sum(0)
        return np.maximum((self.heads * cells).max(0), self.heads[TOTALS] - elsewhere)

    def cover_columns(self) -> None:
        for g in range(self.n.shape[1]):
            uncovered = self._uncovered(self.hidden, 0, self._least_people(self.hidden))[g]
            if self.hidden[TOTALS, g] or not uncovered:
                continue
            # In a stratum that hides nothing yet, one cell takes a second with it.
            cost = self.cost[:, g] + ~self.hidden.any(1)
            self.hidden[np.where(self.shown[:, g], cost, np.inf).argmin(), g] = True
            self.cover_rows()

    def cover_blank_strata(self) -> None:
        """The overall total, less the strata that show something, is the sum of the rest."""
        cells = self.hidden & self.blank_strata[:, None]
        if self._uncovered(cells, None, self._least_people(cells).sum()):
            self._blank_a_stratum()

    def _blank_a_stratum(self) -> None:
        cost = (self.cost * self.shown)[:TOTALS].sum(1)
        row = np.where((self.n.any(1) & ~self.blank_strata)[:TOTALS], cost, np.inf).argmin()
        self.hidden[row] = self.n[row] > 0
        if self.untold is not None:
            self.untold[row] = True

    def audit(self, sums: Array, given: Array) -> None:
        """Open one exposed cell in each column, against someone who knows these sums of rows."""
        network = network_of(self.y, self.n, sums)
        exposed = network.exposed(self.hidden) & ~given
        for g in np.flatnonzero(exposed.any(0)):
            cell = int(exposed[:, g].argmax()), int(g)
            cycle = network.cheapest_cycle(cell, self.hidden, self.cost)
            if len(cycle):
                self.hidden.flat[cycle] = True
            elif self.shown[:TOTALS, g].any():  # its strata's totals give the group's away
                self.hidden[:, g] = self.n[:, g] > 0
            else:
                self._blank_a_stratum()

    @cached_property
    def _given(self) -> list[Array]:
        """What each stratum's total, or the overall one, tells. No hiding can take that back."""
        each = self.sums(told=True)
        known = each, np.where(each < each[TOTALS], 0, each)
        return [network_of(self.y, self.n, sums).exposed(self.n > 0) for sums in known]

    def settle(self) -> None:
        """Hide more, until each hidden count is open to a reader who knows everything else.

        That is every cell's size, all that is shown, the overall total, and each stratum's. A
        stratum's total may give a cell away unaided, so that one is left open to a reader without
        the totals of blank strata.
        """
        while (before := self.extent) != self._settled_at:
            by_strata, by_overall = self._given
            if self.untold is not None:
                self.hidden |= self.untold[:, None] & (self.n > 0)
                by_overall = by_overall | (by_strata & ~self.untold[:, None])
            self.cover_rows()
            self.cover_columns()
            self.cover_blank_strata()
            if self.extent == before:
                self.audit(self.sums(told=True), by_strata)
            if self.extent == before:
                self.audit(self.sums(told=False), by_overall)
            self._settled_at = before
