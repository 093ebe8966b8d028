"""Which hidden counts a table's totals give away, and what else to hide so that they do not.

Rows and columns are nodes, and each cell is an edge: from its row to its column if its count could
be higher, and back if it could be lower. Moving one success round a cycle of hidden cells keeps
every total. So a hidden count is open if, and only if, it lies on such a cycle.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from evenhand.core.arrays import Array

ALMOST_FREE = 1e-6  # SciPy takes a length of zero for no edge


@dataclass(frozen=True)
class Network:
    """Counts `y` of at most `n`. Rows with the same number in `sums` have one total among them."""

    y: Array
    n: Array
    sums: Array

    def _ends(self, cells: Array) -> tuple[Array, Array]:
        """The nodes that these cells join. Columns are numbered first."""
        rows, columns = np.nonzero(cells)
        return self.n.shape[1] + self.sums[rows], columns

    def _edges(self, cells: Array) -> tuple[Array, Array, Array]:
        """Each edge's start and end, and its cell's flat position."""
        up, down = cells & (self.y < self.n), cells & (self.y > 0)
        (up_rows, up_columns), (down_rows, down_columns) = self._ends(up), self._ends(down)
        return (
            np.concatenate([up_rows, down_columns]),
            np.concatenate([up_columns, down_rows]),
            np.concatenate([np.flatnonzero(up), np.flatnonzero(down)]),
        )

    def _graph(self, starts: Array, ends: Array, lengths: Array | None = None) -> csr_array:
        nodes = sum(self.n.shape)
        lengths = np.ones(len(starts)) if lengths is None else lengths
        return csr_array(
            (lengths, (starts.astype(np.int32), ends.astype(np.int32))), (nodes, nodes)
        )

    def exposed(self, hidden: Array) -> Array:
        """The hidden cells that can have only one value."""
        _, part = connected_components(self._graph(*self._edges(hidden)[:2]), connection="strong")
        rows, columns = self._ends(hidden)
        on_cycle = part[rows] == part[columns]
        # There and back through one cell is no cycle: its column needs a second way to its row.
        for column in np.unique(columns[on_cycle]):
            own, rest = on_cycle & (columns == column), on_cycle & (columns != column)
            _, reach = connected_components(self._graph(rows[rest], columns[rest]), directed=False)
            on_cycle[own] = np.bincount(reach[rows[own]])[reach[rows[own]]] > 1
        exposed = hidden.copy()
        exposed[hidden] = ~on_cycle
        return exposed

    def cheapest_cycle(self, cell: tuple[int, int], hidden: Array, cost: Array) -> Array:
        """The other cells of a cycle through this one, as flat positions; none if there is none."""
        others = self.n > 0
        others[cell] = False
        starts, ends, positions = self._edges(others)
        lengths = np.where(hidden, ALMOST_FREE, cost).ravel()[positions]
        # Of several edges between two nodes, only the shortest counts.
        order = np.argsort(lengths, kind="stable")
        nodes = sum(self.n.shape)
        pairs, first = np.unique((starts * nodes + ends)[order], return_index=True)
        kept = order[first]

        row, column = self.n.shape[1] + self.sums[cell[0]], cell[1]
        graph = self._graph(starts[kept], ends[kept], lengths[kept])
        distance, before = dijkstra(graph, indices=[column, row], return_predecessors=True)
        rising = distance[0, row] if self.y[cell] < self.n[cell] else np.inf
        falling = distance[1, column] if self.y[cell] > 0 else np.inf
        way, path = (0, [row]) if rising <= falling else (1, [column])
        while before[way, path[-1]] >= 0:
            path.append(int(before[way, path[-1]]))
        steps = [start * nodes + end for end, start in pairwise(path)]
        return positions[kept[np.searchsorted(pairs, steps)]]
