"""How long each attempt at a fit runs, and in what steps."""

from dataclasses import dataclass

import numpy as np

from evenhand.config.settings import Sampler

MAX_TREE_DEPTH = 10
SHORT_TREE_DEPTH = 4
MANY_PARAMETERS = 2000  # from here on, the leapfrog steps are most of a fit's time
ENOUGH_DRAWS = 750  # retries thin beyond this, so that they need no more memory
LONGER = 1.5, 2, 2.5  # what an attempt's chains may grow to, against their first length
MOST_DRAWS = 2000  # and no further than this, for the same reason


@dataclass(frozen=True)
class Effort:
    chains: int
    warmup: int
    draws: int
    thin: int
    adapt_delta: float
    adapt_metric: bool

    @classmethod
    def for_attempt(cls, sampler: Sampler, attempt: int, parameters: int) -> Effort:
        """The first trusts the pilot's metric. Each retry doubles the run, in finer steps."""
        # In a near-standard normal this gives steps of about 0.2 in any dimension.
        rejection = float(np.clip(0.0031 * parameters**0.5, 0.02, 0.5))
        delta = round(1 - rejection / 3 ** (attempt - 1), 4)
        if attempt == 1:
            return cls(sampler.chains, sampler.warmup, sampler.draws, 1, delta, False)
        factor = 2 ** (attempt - 1)
        thin = max(1, min(factor, factor * sampler.draws // ENOUGH_DRAWS))
        draws = factor * sampler.draws // thin
        return cls(sampler.chains, 2 * factor * sampler.warmup, draws, thin, delta, True)

    @property
    def lengths(self) -> list[int]:
        """The numbers of draws at which the chains may stop."""
        longer = (int(factor * self.draws) for factor in LONGER)
        return [self.draws, *(draws for draws in longer if draws <= MOST_DRAWS)]

    @property
    def first_tree_depth(self) -> int:
        """Fifteen steps of 0.2 move a near-standard normal a quarter turn on average.

        That leaves neither a value nor its square like the last. A full U-turn costs twice as
        much, and mixes the tails worse.
        """
        return MAX_TREE_DEPTH if self.adapt_metric else SHORT_TREE_DEPTH

    def later_tree_depth(self, parameters: int, all_move: bool) -> int:
        """The full depth frees what is stuck. Where nothing is, a large fit saves its cost."""
        is_costly = parameters >= MANY_PARAMETERS
        return self.first_tree_depth if all_move and is_costly else MAX_TREE_DEPTH
