"""One cycle's counts: all that the models ever see."""

from functools import cached_property
from itertools import compress
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, Field
lazy import pandas as pd

from evenhand.core.arrays import Array
from evenhand.core.labels import natural
from evenhand.core.patterns import Patterns

FEWEST_PEOPLE = 10


def _levels(labels: list[tuple[str, ...]]) -> tuple[list[tuple[str, ...]], Array]:
    """The different labels in their natural order, and each given one's place among them."""
    levels = sorted(set(labels), key=lambda own: [natural(label) for label in own])
    places = {level: place for place, level in enumerate(levels)}
    return levels, np.array([places[own] for own in labels], int)


class Counts(BaseModel):
    """Successes and trials, row × group. A row is one combination of the named factors.

    Every row has a stratum, which is '' where there are none, and may have further factors.
    """

    cycle: str
    strata: list[str]
    factors: dict[str, list[str]] = Field({}, exclude_if=lambda further: not further)
    groups: list[str]
    successes: list[list[int]] | None  # None while decisions are pending
    trials: list[list[int]]
    # With `data.person`. Rows without an id add nobody, so these may be low but never high.
    persons: list[list[int]] | None = None  # different people in each cell
    group_persons: list[int] | None = None  # and in each group, over all its strata
    patterns: Patterns | None = Field(None, exclude_if=lambda given: given is None)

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
    def passing(self) -> list[str]:
        """The groups with a success."""
        return list(compress(self.groups, self.seen[0].any(0)))

    @property
    def stratified(self) -> bool:
        return self.strata != [""]

    @property
    def nested(self) -> bool:
        return "parent" in self.factors

    @property
    def effects(self) -> list[str]:
        return ["total", "direct"] if self.stratified or self.patterns else ["total"]

    @property
    def seen(self) -> tuple[Array, Array]:
        """Successes and trials as a fit sees them: with no outcomes, it samples the prior."""
        return (0 * self.n, 0 * self.n) if self.successes is None else (self.y, self.n)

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

    def repeats_in_strata(self, g: int, r: int) -> Array:
        return (self.n / np.maximum(self.heads, 1))[:, [g, r]].max(1).clip(min=1)

    def too_few_people(self, g: int, r: int) -> bool:
        """Whether either group is a handful of people, however many rows they fill."""
        heads, rows = self.group_heads[[g, r]], self.n.sum(0)[[g, r]]
        return bool(((heads < rows) & (heads < FEWEST_PEOPLE)).any())

    @property
    def labels(self) -> dict[str, list[str]]:
        """Each row's, by factor."""
        return {"stratum": self.strata, **self.factors}

    def places(self, factor: str) -> tuple[list[str], Array]:
        """A factor's levels, and each row's place among them."""
        levels, rows = _levels([(label,) for label in self.labels[factor]])
        return [label for (label,) in levels], rows

    @cached_property
    def parents(self) -> tuple[list[str], Array]:
        return self.places("parent")

    def with_factor(self, name: str, labels: list[str]) -> Counts:
        fields: dict[str, Any] = {field: getattr(self, field) for field in Counts.model_fields}
        fields["factors"] = self.factors | {name: labels}
        return Counts.model_construct(**fields)

    def by(self, factor: str | None = None) -> Counts:
        """The same people, with the levels of one factor as their strata, or with no strata."""
        levels, rows = self.places(factor) if factor else ([""], np.zeros(len(self.strata), int))

        def gather(cells: Array, how: np.ufunc = np.add) -> list[list[int]]:
            matrix = np.zeros((len(levels), len(self.groups)), np.int64)
            how.at(matrix, rows, cells)
            return matrix.tolist()

        # Rows may share people, so the largest stands in where their number is not known.
        persons = gather(self.heads, np.maximum) if len(levels) > 1 else [self.group_heads.tolist()]
        return Counts(
            cycle=self.cycle,
            strata=levels,
            groups=self.groups,
            successes=None if self.successes is None else gather(self.y),
            trials=gather(self.n),
            persons=None if self.persons is None else persons,
            group_persons=self.group_persons,
        )

    def overall(self) -> Counts:
        return self.by()

    def layout(self, cells: int) -> Counts:
        """Its largest strata, to about this many cells, with no outcomes."""
        most = max(3, cells // len(self.groups))
        largest = np.sort(np.argsort(-self.weights, kind="stable")[:most])
        return Counts(
            cycle="(prior)",
            strata=[self.strata[d] for d in largest],
            factors={name: [own[d] for d in largest] for name, own in self.factors.items()},
            groups=self.groups,
            successes=None,
            trials=self.n[largest].tolist(),
        )

    def table(self) -> pd.DataFrame:
        """A row for each cell where somebody applied."""
        d, g = np.nonzero(self.n)
        table = pd.DataFrame(
            {
                "cycle": self.cycle,
                **{name: np.array(own, dtype=object)[d] for name, own in self.labels.items()},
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
    def of_nobody(cls, cycle: str) -> Self:
        return cls(cycle=cycle, strata=[""], groups=[], successes=[[]], trials=[[]])

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        """Add up one cycle's rows, in an order that depends on the labels alone.

        With columns for covariates, the rows are also added up by pattern.
        """
        named = ["stratum", "parent"] if "parent" in table and any(table["parent"]) else ["stratum"]
        (levels, rows), (columns_levels, columns) = (
            _levels(list(zip(*(table[name].tolist() for name in own), strict=True)))
            for own in (named, ["group"])
        )
        groups = [group for (group,) in columns_levels]
        labels = dict(zip(named, map(list, zip(*levels, strict=True)), strict=True))

        def gather(column: str, how: np.ufunc) -> Array:
            matrix = np.zeros((len(levels), len(groups)), dtype=np.int64)
            how.at(matrix, (rows, columns), table[column].to_numpy(np.int64))
            return matrix

        def filled(column: str) -> bool:
            return column in table and bool(table[column].notna().any())

        # Two rows of one cell may hold the same people, so people are never added up.
        known = filled("persons")
        return cls(
            cycle=table["cycle"].iloc[0],
            patterns=Patterns.from_table(table, labels["stratum"], groups),
            strata=labels.pop("stratum"),
            factors=labels,
            groups=groups,
            successes=gather("successes", np.add).tolist() if filled("successes") else None,
            trials=gather("trials", np.add).tolist(),
            persons=gather("persons", np.maximum).tolist() if known else None,
            group_persons=gather("group_persons", np.maximum).max(0).tolist() if known else None,
        )
