"""The settings that say how files become counts."""

import codecs
import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from evenhand.config.base import Block, Label, Labels
from evenhand.labels import key


class Source(Block):
    """What the data and a target population's file have in common."""

    path: Labels = Field(min_length=1, description="A file, a list of files or a glob.")
    sheet: Label | None = Field(None, description="The sheet, in a workbook with several.")
    encoding: str | None = Field(
        None, description="The text encoding, if not UTF-8, UTF-16 or Windows-1252."
    )
    group: Labels = Field([], description="The group's column; several make intersections.")
    stratum: Labels = Field(
        [], description="The stratum's column or columns. Without it there is only a total effect."
    )
    weight: Label | None = Field(None, description="A column that says how many a row stands for.")
    keep: dict[str, Labels] = Field({}, description="By column, the only values to keep.")
    drop: dict[str, Labels] = Field({}, description="By column, the values to leave out.")
    rename: dict[str, dict[str, Label]] = Field(
        {}, description="By column, new names for labels. Applied after `keep` and `drop`."
    )
    not_totals: dict[str, Labels] = Field(
        {}, description="By column, labels that look like totals and are not."
    )
    blank: Literal["error", "zero"] = Field(
        "error", description="What a blank or NA count beside a filled one means."
    )
    incomplete: Literal["error", "drop"] = Field(
        "error", description="What to do with a cell whose counts are masked or blank."
    )
    thousands: Literal[",", "."] | None = Field(
        None, description="The thousands mark, for counts such as 1.000 that could mean two things."
    )
    impersonal: Labels = Field(
        [],
        description="Columns that name nobody, so `results/` may show their filters and renames.",
    )

    @field_validator("encoding")
    @classmethod
    def _text_encoding(cls, name: str | None) -> str | None:
        if not name:
            return None
        try:
            "text".encode(name)  # refuses codecs such as hex, which are not for text
        except (LookupError, ValueError) as error:
            raise ValueError("give a text encoding, such as utf-8 or cp1250") from error
        return codecs.lookup(name).name


class CountColumns(Block):
    successes: Label = Field(description="The column that counts successes.")
    trials: Label | None = Field(None, description="The column that counts everybody.")
    failures: Label | None = Field(None, description="The column that counts failures.")

    @model_validator(mode="after")
    def _has_denominator(self) -> Self:
        if (self.trials is None) == (self.failures is None):
            raise ValueError("give `successes` and exactly one of `trials` and `failures`")
        return self


class Data(Source):
    cycle: Labels = Field([], description="The cycle's column. Without it there is one, `all`.")
    cycle_from_filename: bool | str = Field(
        False,
        union_mode="left_to_right",
        description="`true` names each cycle after its file; a regular expression picks a part.",
    )
    cycle_order: Labels = Field([], description="All cycles, oldest first.")
    cycle_by: Literal["label", "year"] = Field(
        "label", description="`year` makes one cycle of all the dates in a calendar year."
    )
    dates: Literal["day-first", "month-first"] | None = Field(
        None, description="How to read a cycle such as 01/02/2024."
    )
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
    person: Label | None = Field(
        None, description="A person-id column, to find duplicate rows and repeat applicants."
    )
    duplicates: Literal["error", "drop", "keep"] = Field(
        "error", description="What to do with rows that repeat others; `drop` needs `person`."
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        counted = bool(self.successes or self.trials or self.failures)
        outcomes = [self.success, self.failure, self.ignore, self.pending]
        labelled = bool(self.outcome or self.weight or any(outcomes))
        if counted + labelled + bool(self.groups) != 1:
            raise ValueError(
                "give exactly one outcome form: `successes` with `trials` or `failures`; "
                "`outcome` with `success` and `failure`; or `groups`"
            )
        if bool(self.group) == bool(self.groups):
            raise ValueError("give exactly one of `group` and `groups`")
        if counted and not (self.successes and bool(self.trials) != bool(self.failures)):
            raise ValueError("give `successes` and exactly one of `trials` and `failures`")
        if labelled and not (self.outcome and self.success):
            raise ValueError("labelled rows need `outcome` (the column) and `success` (its labels)")
        if self.person and (not labelled or self.weight):
            raise ValueError("`person` needs a row for each applicant: `outcome` without `weight`")
        if self.person and key(self.person) in map(key, self.impersonal):
            raise ValueError("the `person` column cannot be `impersonal`")
        listed = [label for labels in outcomes for label in set(map(key, labels))]
        if twice := {label for label in listed if listed.count(label) > 1}:
            raise ValueError(f"the outcome {min(twice)!r} is listed under two meanings")
        return self

    @model_validator(mode="after")
    def _one_role_for_each_column(self) -> Self:
        named = [*self.group, *self.stratum, *self.cycle, self.outcome, self.weight, self.person]
        named += [self.successes, self.trials, self.failures]
        for columns in self.groups.values():
            named += [columns.successes, columns.trials, columns.failures]
        keys = [key(name) for name in named if name]
        if twice := [name for name in named if name and keys.count(key(name)) > 1]:
            raise ValueError(f"the column {twice[0]!r} is given two roles")
        return self

    @model_validator(mode="after")
    def _one_cycle_source(self) -> Self:
        if self.cycle and self.cycle_from_filename:
            raise ValueError("give `cycle` or `cycle_from_filename`, not both")
        try:
            re.compile(str(self.cycle_from_filename))
        except re.error as error:
            raise ValueError(f"`cycle_from_filename` is no regular expression: {error}") from error
        return self
