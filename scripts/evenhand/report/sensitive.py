"""Which cells could give a person away. A report that shows one is restricted."""

import numpy as np

from evenhand.core.arrays import Array

# Were only 0% and 100% hidden, a large cell's absence would give it away.
EACH_OUTCOME = 2


def is_sensitive(
    successes: Array, trials: Array, min_cell: int, heads: Array | None = None
) -> Array:
    """A cell of too few people, or with too few of one outcome. Undecided successes are -1."""
    rarer = np.minimum(successes, trials - successes)
    one_sided = (successes >= 0) & (rarer < EACH_OUTCOME)
    return (trials > 0) & (((trials if heads is None else heads) < min_cell) | one_sided)
