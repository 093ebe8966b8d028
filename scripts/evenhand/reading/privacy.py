"""Which of the data's text may reach `results/`.

Nothing in a file tells a name from any other label: an instructor's is on as many rows as a
department's. So a value is withheld unless it is known to name nobody.
"""

import re
from collections.abc import Iterable
from typing import TypeVar

from evenhand.config.data import Data, Source
from evenhand.config.settings import Config
from evenhand.labels import JOINER, NOT_REPORTED, key
from evenhand.reading.record import Reading

WITHHELD = "(withheld: may identify people)"
_NAMES_NOBODY = re.compile(
    r"[a-z]?|(fe)?male|(wo)?m[ae]n|yes|no|true|false|all|(grand|sub)?total|other|unknown|#?n/?a"
    rf"|{re.escape(key(NOT_REPORTED))}"
)
_YEAR = re.compile(r"(19|20)\d\d([-/](\d\d){1,2})?")

Settings = TypeVar("Settings", bound=Source)


def names_nobody(source: Source, column: str, value: str) -> bool:
    if isinstance(source, Data):
        if source.person and key(column) == key(source.person):
            return False
        if key(column) in map(key, source.cycle) and _YEAR.fullmatch(key(value)):
            return True
    return key(column) in map(key, source.impersonal) or bool(_NAMES_NOBODY.fullmatch(key(value)))


def _parts(labels: Iterable[str]) -> set[str]:
    return {key(part) for label in set(labels) for part in label.split(JOINER)}


def _shown_anyway(source: Source, data: Data, reading: Reading) -> dict[str, set[str]]:
    """By column, the labels that the results are about."""
    cycles = reading.cycles
    outcomes = [*data.success, *data.failure, *data.pending, *reading.common_outcomes]
    roles = [
        ([*source.stratum, *data.stratum], _parts(s for c in cycles for s in c.strata)),
        ([*source.group, *data.group], _parts(g for c in cycles for g in c.groups)),
        (data.cycle, _parts(counts.cycle for counts in cycles)),
        ([data.outcome] if data.outcome else [], _parts(outcomes)),
    ]
    return {key(column): labels for columns, labels in roles for column in columns}


def _withhold(source: Settings, data: Data, reading: Reading) -> Settings:
    anyway = _shown_anyway(source, data, reading)

    def show(column: str, value: str, otherwise: str = WITHHELD) -> str:
        safe = key(value) in anyway.get(key(column), ()) or names_nobody(source, column, value)
        return value if safe else otherwise

    update: dict[str, object] = {
        name: {
            c: [show(c, value) for value in listed] for c, listed in getattr(source, name).items()
        }
        for name in ("keep", "drop", "not_totals")
    }
    update["rename"] = {
        column: {
            show(column, old, f"{WITHHELD} {number}"): show(column, new)
            for number, (old, new) in enumerate(pairs.items(), 1)
        }
        for column, pairs in source.rename.items()
    }
    if source is data and data.outcome:
        update["ignore"] = [show(data.outcome, label) for label in data.ignore]
    return source.model_copy(update=update)


def without_names(config: Config, reading: Reading) -> Config:
    data = config.data
    if reading.personal_filters is not None:  # results of format 1 say what they withheld
        withheld = {column: [WITHHELD] for column in reading.personal_filters}
        filters = {
            name: {c: withheld.get(c, listed) for c, listed in getattr(data, name).items()}
            for name in ("keep", "drop")
        }
        return config.model_copy(update={"data": data.model_copy(update=filters)})
    populations = {
        name: _withhold(given, data, reading) if isinstance(given, Source) else given
        for name, given in config.populations.items()
    }
    return config.model_copy(
        update={"data": _withhold(data, data, reading), "populations": populations}
    )
