"""The forms that an outcome can take: counts, labels, scores, or columns for each group."""

from typing import Literal, Self

from pydantic import Field, model_validator

from evenhand.core.blocks import Block, Label, Labels
from evenhand.core.labels import key, tidy

DENOMINATOR = "give `successes` and exactly one of `trials` and `failures`"


class CountColumns(Block):
    successes: Label = Field(description="The column that counts successes.")
    trials: Label | None = Field(None, description="The column that counts everybody.")
    failures: Label | None = Field(None, description="The column that counts failures.")

    @model_validator(mode="after")
    def _one_denominator_at_most(self) -> Self:
        if self.trials and self.failures:
            raise ValueError(DENOMINATOR)
        return self


class Form(Block):
    successes: Label | None = Field(None, description="Counts: the column of successes.")
    trials: Label | None = Field(None, description="Counts: the column that counts everybody.")
    failures: Label | None = Field(None, description="Counts: failures, in place of `trials`.")
    outcome: Label | None = Field(None, description="Labelled rows: the outcome's column.")
    success: Labels = Field([], description="Labelled rows: the outcomes that count as yes.")
    failure: Labels = Field([], description="Labelled rows: the outcomes that count as no.")
    ignore: Labels = Field([], description="Labelled rows: the outcomes to leave out.")
    pending: Labels = Field([], description="Labelled rows: the outcomes not yet decided.")
    groups: dict[str, CountColumns] = Field(
        {}, description="Columns for each group: `successes`, and `trials` or `failures`."
    )
    at_least: float | None = Field(None, description="Scores in `outcome`: the pass mark.")
    above: Literal["median"] | None = Field(
        None, description="Scores in `outcome`: `median` passes those above their cycle's median."
    )

    @property
    def scored(self) -> bool:
        return self.at_least is not None or self.above is not None

    @property
    def count_columns(self) -> dict[str, CountColumns]:
        """By group; the name is empty where a column gives each row's group."""
        if self.successes:
            columns = self.model_dump(include=set(CountColumns.model_fields))
            return {"": CountColumns(**columns)}
        return {tidy(group): columns for group, columns in self.groups.items()}

    @property
    def number_columns(self) -> list[str]:
        named = [[c.successes, c.trials, c.failures] for c in self.count_columns.values()]
        return [name for names in named for name in names if name]

    def check_form(self, is_stage: bool = False) -> None:
        """A stage's counts need no denominator, since the stage before gives one."""
        counted = bool(self.successes or self.trials or self.failures)
        outcomes = [self.success, self.failure, self.ignore, self.pending]
        labelled = bool(self.outcome or self.scored or any(outcomes))
        if counted + labelled + bool(self.groups) != 1:
            raise ValueError(
                "give exactly one outcome form: `successes` with `trials` or `failures`; "
                "`outcome` with `success` and `failure`, or with `at_least` or `above`; or `groups`"
            )
        if counted and (not self.successes or (self.trials and self.failures)):
            raise ValueError(DENOMINATOR)
        for group, columns in self.count_columns.items():
            if not (columns.trials or columns.failures or is_stage):
                raise ValueError(DENOMINATOR + (f" for the group {group!r}" if group else ""))
        if labelled and not (self.outcome and (self.success or self.scored)):
            raise ValueError(
                "labelled rows need `outcome` (the column) and `success` (its labels), or for"
                " scores `at_least` or `above`"
            )
        if bool(self.success) + (self.at_least is not None) + bool(self.above) > 1:
            raise ValueError("give only one of `success`, `at_least` and `above`")
        listed = [label for labels in outcomes for label in set(map(key, labels))]
        if twice := {label for label in listed if listed.count(label) > 1}:
            raise ValueError(f"the outcome {min(twice)!r} is listed under two meanings")
