"""An edition is all that is published of one cycle: its tables, and the settings behind them."""

from collections.abc import Iterator
from typing import Any, Self

import pandas as pd
from pydantic import BaseModel

from evenhand.config.publish import Publish
from evenhand.config.settings import Config, Meaningful, Model, Words
from evenhand.publishing.disclosure import PUBLIC_TABLES

FIRST_RULE, RULE = 1, 2  # release 0.1.0's disclosure rule, and today's
Tables = dict[str, pd.DataFrame]
Columns = dict[str, list[Any]]


class Terms(BaseModel):
    """The settings that a reader needs. They are public, and no other setting is."""

    words: Words
    adverse: bool
    reference: str
    models: list[Model]
    interval: float
    meaningful: Meaningful
    publish: Publish

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls.model_validate(config, from_attributes=True)


class Heading(BaseModel):
    cycle: str
    rule: int = RULE
    settings: Terms


class Edition(Heading):
    tables: dict[str, Columns]

    def table(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(self.tables.get(name, {})).reindex(columns=PUBLIC_TABLES[name])

    def without(self, *names: str) -> Self:
        kept = {name: table for name, table in self.tables.items() if name not in names}
        return self.model_copy(update={"tables": kept})


def admitted(tables: Tables) -> dict[str, Columns]:
    """The declared columns of the declared tables, as plain values. What is blank is left out."""
    kept = {}
    for name, columns in PUBLIC_TABLES.items():
        if name in tables and len(tables[name]):
            table = tables[name].reindex(columns=columns).astype(object)
            filled = table.notna() & (table != "")
            kept[name] = {
                column: table[column].where(filled[column], None).tolist()
                for column in columns
                if filled[column].any()
            }
    return kept


def by_cycle(tables: Tables, cycles: list[str]) -> Iterator[Tables]:
    places = {name: table.groupby("cycle").indices for name, table in tables.items()}
    for cycle in cycles:
        yield {name: table.iloc[places[name].get(cycle, [])] for name, table in tables.items()}
