"""One cycle's counts: all that the models ever see."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from evenhand.core.arrays import Array
from evenhand.core.labels import natural

if TYPE_CHECKING:
    import pandas as pd

FEWEST_PEOPLE = 10


class Counts(BaseModel):
    """Successes and trials by stratum and group. Without strata, the one stratum is ''."""

    cycle: str
    strata: list[str]
    groups: list[str]
    successes: list[list[int]] | None  # None while decisions are pending
    trials: list[list[int]]
    # With `data.person`. Rows without an id add nobody, so these may be low but never high.
    persons: list[list[int]] | None = None  # different people in each cell
    group_persons: list[int] | None = None  # and in each group, over all its strata

    @cached_property
    def y(self) -> Array:
        return np.array(self.successes, dtype=np.int64)

    @cached_property
    def n(self) -> Array:
        return np.array(self.trials, dtype=np.int64)

    @cached_property
    def heads(self) -> Array:
        """Different people in each cell. Without `person`, each trial is taken for one."""
        return self.n if self.persons is None else np.array(self.persons, dtype=np.int64)

    @cached_property
    def group_heads(self) -> Array:
        """Different people in each group, who may each be in several strata."""
        known = self.group_persons
        return self.n.sum(0) if known is None else np.array(known, dtype=np.int64)

    @property
    def stratified(self) -> bool:
        return self.strata != [""]

    @property
    def effects(self) -> list[str]:
        return ["total", "direct"] if self.stratified else ["total"]

    @property
    def weights(self) -> Array:
        """Each stratum's share of all applications."""
        return self.n.sum(1) / self.n.sum()

    def others(self, reference: str) -> list[tuple[int, str]]:
        return [(g, group) for g, group in enumerate(self.groups) if group != reference]

    def shared(self, g: int, r: int) -> Array:
        """The strata where both groups have somebody."""
        return (self.n[:, g] > 0) & (self.n[:, r] > 0)

    def repeats(self, g: int, r: int) -> float:
        """Rows to a person, in the group with more. It is 1 unless people are known to repeat."""
        return float((self.n.sum(0) / np.maximum(self.group_heads, 1))[[g, r]].max())

    def too_few_people(self, g: int, r: int) -> bool:
        """Whether either group is a handful of people, however many rows they fill."""
        heads, rows = self.group_heads[[g, r]], self.n.sum(0)[[g, r]]
        return bool(((heads < rows) & (heads < FEWEST_PEOPLE)).any())

    def overall(self) -> "Counts":
        """The same people, with strata ignored."""
        return Counts(
            cycle=self.cycle,
            strata=[""],
            groups=self.groups,
            successes=None if self.successes is None else [self.y.sum(0).tolist()],
            trials=[self.n.sum(0).tolist()],
            persons=None if self.group_persons is None else [self.group_persons],
            group_persons=self.group_persons,
        )

    def layout(self, cells: int) -> "Counts":
        """Its largest strata, to about this many cells, with no outcomes."""
        most = max(3, cells // len(self.groups))
        largest = np.sort(np.argsort(-self.weights, kind="stable")[:most])
        return Counts(
            cycle="(prior)",
            strata=[self.strata[d] for d in largest],
            groups=self.groups,
            successes=None,
            trials=self.n[largest].tolist(),
        )

    def table(self) -> "pd.DataFrame":
        """A row for each cell where somebody applied."""
        import pandas as pd  # a run with nothing to do never loads pandas

        d, g = np.nonzero(self.n)
        table = pd.DataFrame(
            {
                "cycle": self.cycle,
                "stratum": np.array(self.strata, dtype=object)[d],
                "group": np.array(self.groups, dtype=object)[g],
                "successes": pd.array(
                    [None] * len(d) if self.successes is None else self.y[d, g], dtype="Int64"
                ),
                "trials": self.n[d, g],
            }
        )
        if self.persons is None:
            return table
        return table.assign(persons=self.heads[d, g], group_persons=self.group_heads[g])

    @classmethod
    def from_table(cls, table: "pd.DataFrame") -> Self:
        """Add up one cycle's rows, in an order that depends on the labels alone."""
        strata, groups = (sorted(set(table[by]), key=natural) for by in ("stratum", "group"))
        cells = tuple(
            table[by].map({label: i for i, label in enumerate(labels)}).to_numpy(int)
            for by, labels in (("stratum", strata), ("group", groups))
        )

        def gather(column: str, how: np.ufunc) -> Array:
            matrix = np.zeros((len(strata), len(groups)), dtype=np.int64)
            how.at(matrix, cells, table[column].to_numpy(np.int64))
            return matrix

        def filled(column: str) -> bool:
            return column in table and bool(table[column].notna().any())

        # Two rows of one cell may hold the same people, so people are never added up.
        known = filled("persons")
        return cls(
            cycle=table["cycle"].iloc[0],
            strata=strata,
            groups=groups,
            successes=gather("successes", np.add).tolist() if filled("successes") else None,
            trials=gather("trials", np.add).tolist(),
            persons=gather("persons", np.maximum).tolist() if known else None,
            group_persons=gather("group_persons", np.maximum).max(0).tolist() if known else None,
        )
