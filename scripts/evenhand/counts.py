"""One cycle's counts: all that the models ever see."""

from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
from pydantic import BaseModel

from evenhand.arrays import Array
from evenhand.labels import natural

if TYPE_CHECKING:
    import pandas as pd


class Counts(BaseModel):
    """Successes and trials by stratum and group. Without strata, the one stratum is ''."""

    cycle: str
    strata: list[str]
    groups: list[str]
    successes: list[list[int]] | None  # None while decisions are pending
    trials: list[list[int]]

    @cached_property
    def y(self) -> Array:
        return np.array(self.successes, dtype=np.int64)

    @cached_property
    def n(self) -> Array:
        return np.array(self.trials, dtype=np.int64)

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

    def overall(self) -> "Counts":
        """The same people, with strata ignored."""
        return Counts(
            cycle=self.cycle,
            strata=[""],
            groups=self.groups,
            successes=None if self.successes is None else [self.y.sum(0).tolist()],
            trials=[self.n.sum(0).tolist()],
        )

    def table(self) -> "pd.DataFrame":
        """A row for each cell where somebody applied."""
        import pandas as pd  # a run with nothing to do never loads pandas

        d, g = np.nonzero(self.n)
        return pd.DataFrame(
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

    @classmethod
    def from_table(cls, table: "pd.DataFrame") -> Self:
        """Add up one cycle's rows, in an order that depends on the labels alone."""
        strata, groups = (sorted(set(table[by]), key=natural) for by in ("stratum", "group"))
        cells = tuple(
            table[by].map({label: i for i, label in enumerate(labels)}).to_numpy(int)
            for by, labels in (("stratum", strata), ("group", groups))
        )

        def add_up(column: str) -> list[list[int]]:
            matrix = np.zeros((len(strata), len(groups)), dtype=np.int64)
            np.add.at(matrix, cells, table[column].to_numpy(np.int64))
            return matrix.tolist()

        return cls(
            cycle=table["cycle"].iloc[0],
            strata=strata,
            groups=groups,
            successes=None if table["successes"].isna().all() else add_up("successes"),
            trials=add_up("trials"),
        )
