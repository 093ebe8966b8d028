"""The tables of a finished run, as the report reads them."""

import math
from collections import defaultdict
from functools import cache, cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evenhand.config.loading import load_config
from evenhand.core.counts import Counts
from evenhand.core.labels import OVER_TIME, is_unreported
from evenhand.core.questions import ONLY_QUESTION, Question
from evenhand.evidence.verdicts import HIGHER, LOWER, UNDETERMINED
from evenhand.reading.record import CAUTION, Reading
from evenhand.reading.study import Audit
from evenhand.report.rows import (
    MAIN_GAPS,
    having,
    lacking,
    plain,
    readers_averages,
    readers_gaps,
    records,
)
from evenhand.report.sensitive import is_sensitive
from evenhand.storage.layout import cycle_folder
from evenhand.storage.tables import read_table

BY_CHANCE = (
    "A gap here that is given no direction would have one if this question stood alone. Among all"
    " the audit's questions, it could be chance."
)


def _unless_by_chance(rows: pd.DataFrame) -> pd.DataFrame:
    """Among many averages some stand out by luck, so only the named ones are claimed."""
    lucky = rows.own_q.notna() & (rows.sign != "") & (rows.named == "")
    claims = {"sign": "", "note": BY_CHANCE, "widespread": False, "direction": UNDETERMINED}
    rows = rows.assign(
        **{name: rows[name].mask(lucky, v) for name, v in claims.items() if name in rows}
    )
    return rows.assign(
        verdict=rows.verdict.mask(lucky & rows.verdict.isin([LOWER, HIGHER]), UNDETERMINED)
    )


class Rate(NamedTuple):
    successes: int
    trials: int

    @property
    def rate(self) -> float:
        return self.successes / self.trials if self.trials else math.nan


class AuditResults:
    """The tables as they are stored, and each question's view of them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._table, self._by_question = cache(self._read), cache(self._split)
        self.config = load_config(folder / "config.yaml")
        self.has_overview = ONLY_QUESTION not in self.config.questions
        audit = Audit(self.config, self.reading)
        self.studies, self.unanswered = audit.studies, audit.unanswered
        self.staged_cycles = {
            last: [stages[0][1].cycle for stages in funnels]
            for last, funnels in audit.funnels_over_time.items()
        }
        answered = (q for q in self.config.questions if q not in self.unanswered)
        self.questions = {question: Results(self, question) for question in answered}

    def _read(self, name: str) -> pd.DataFrame:
        return plain(read_table(self.folder / "tables" / f"{name}.csv"))

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._table(name)

    def has(self, name: str) -> bool:
        return (self.folder / "tables" / f"{name}.csv").exists() and not self[name].empty

    def _split(self, name: str) -> tuple[pd.DataFrame, dict[Any, Any]]:
        """The rows without their questions, and the positions of those with each pair of labels."""
        rows, labels = self[name], list(Question._fields)
        positions = rows.groupby(labels).indices
        if len(self.questions) > 1 and {"sign", "named"} <= set(rows):
            rows = _unless_by_chance(rows)
        return rows.drop(columns=labels).copy(), positions

    def of_question(self, name: str, question: Question) -> pd.DataFrame:
        """A blank characteristic or outcome stands for every one."""
        if not self.has_overview:
            return self[name]
        rows, positions = self._by_question(name)
        keys = set(product(*(("", label) for label in question)))
        return rows.take(sorted(at for key in keys for at in positions.get(key, [])))

    @cached_property
    def reading(self) -> Reading:
        return Reading.model_validate_json((self.folder / "reading.json").read_bytes())

    @cached_property
    def lone_share(self) -> float:
        """The largest share of a cycle's people who have a covariate pattern to themselves."""
        cycles = (c for q in self.config.questions for c in self.reading.of(q).cycles)
        return max((counts.patterns.lone_share for counts in cycles if counts.patterns), default=0)

    @cached_property
    def restricted(self) -> bool:
        if self.lone_share:
            return True
        counts = self["counts"]
        y, n = counts.successes.fillna(-1).to_numpy(int), counts.trials.to_numpy(int)
        heads = counts.persons.fillna(counts.trials).to_numpy(int)
        return bool(is_sensitive(y, n, self.config.publish.min_cell, heads).any())


class Results:
    """One question's rows, as if it had been asked alone."""

    def __init__(self, audit: AuditResults, question: Question) -> None:
        self.audit, self.question, self.config = audit, question, audit.config.asking(question)
        self.study = audit.studies[question]
        self.stages = audit.config.data.stages(question)  # those that lead to it, and itself
        self.stage_before = "".join(self.stages[-2:-1])
        self.words, self.model = self.config.words, self.config.models[0]
        self.reference = str(self.config.reference)
        self.stratified = bool(self.config.data.stratum)
        self.adjusted = bool(self.config.data.covariates)
        # A page asks for these hundreds of times. Nothing may change the rows that it is given.
        self.rows, self.gaps = cache(self._rows), cache(self._gaps)
        self.groups, self.rates = cache(self._groups), cache(self._rates)
        self.places, self._table = cache(self._places), cache(audit.of_question)

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._table(name, self.question)

    def _rows(self, name: str, **where: str | None) -> pd.DataFrame:
        """By default, those of the latest cycle and the headline model. None selects all."""
        table, wanted = self[name], {"cycle": self.latest, "model": self.model} | where
        return having(table, **{c: v for c, v in wanted.items() if c in table and v is not None})

    def fit_table(self, name: str) -> pd.DataFrame:
        """A table that is kept beside the headline fit."""
        effect = "direct" if self.stratified or self.adjusted else "total"
        return read_table(
            cycle_folder(self.latest, self.question, self.audit.folder)
            / self.model
            / effect
            / f"{name}.csv"
        )

    @cached_property
    def fitted(self) -> list[str]:
        return [counts.cycle for counts in self.study.fitted]

    @property
    def latest(self) -> str:
        return self.fitted[-1]

    @cached_property
    def lead(self) -> str:
        """What the findings open with: never a cycle that is only partly decided."""
        finished = self.study.finished
        return OVER_TIME if len(self.rows("trends")) else finished[-1].cycle

    @cached_property
    def window(self) -> list[str]:
        return self.study.calendar.window or [self.lead]

    @cached_property
    def latest_counts(self) -> Counts:
        return self.study.fitted[-1]

    def _rates(self, cycle: str) -> dict[str, Rate]:
        return self.rates_over(self.window if cycle == OVER_TIME else [cycle])

    def rates_over(self, cycles: list[str]) -> dict[str, Rate]:
        """By group."""
        rates: dict[str, Rate] = {}
        for counts in (own for own in self.study.every_cycle if own.cycle in cycles):
            for group, y, n in zip(counts.groups, counts.y.sum(0), counts.n.sum(0), strict=True):
                successes, trials = rates.get(group, (0, 0))
                rates[group] = Rate(successes + int(y), trials + int(n))
        return rates

    def _places(self, kind: str, cycle: str) -> pd.DataFrame:
        """The rows of each `stratum`, or of each `parent` under the name of a stratum."""
        if cycle == OVER_TIME:
            rows = lacking(self["history"], **{kind: ""})
        else:
            rows = self.rows({"stratum": "strata", "parent": "parents"}[kind], cycle=cycle)
        return rows if kind == "stratum" else rows.assign(stratum=rows.parent)

    @cached_property
    def parent_of(self) -> dict[str, str]:
        """Each stratum's latest parent, which `history` does not give."""
        rows = self.rows("strata", cycle=None)
        return dict(zip(rows.stratum, rows.parent, strict=True))

    def cautions(self, cycle: str | None = None) -> list[str]:
        """Those that bear on one cycle, or on any."""
        ledger = self.study.reading.ledger
        own = (entry for entry in ledger if cycle is None or entry.cycle in ("", cycle))
        return [entry.detail for entry in own if entry.entry == CAUTION]

    def _gaps(self, cycle: str | None, group: str | None = None) -> pd.DataFrame:
        if group is not None:
            return having(self.gaps(cycle), group=group)
        if cycle == OVER_TIME:
            rows = self.rows("trends", measure="average").assign(unsupported=0.0)
            return readers_averages(rows).copy()
        if cycle is not None:
            return having(self.gaps(None), cycle=cycle).reset_index(drop=True)
        tables = (self.rows(name, cycle=None) for name in ("contrasts", "decomposition"))
        return readers_gaps(*tables).copy()

    def averages(self) -> pd.DataFrame:
        """Every average of the latest cycle, under every model."""
        parts = self.rows("decomposition", model=None).rename(columns={"part": "estimand"})
        return pd.concat([self.rows("contrasts", model=None), parts], ignore_index=True)

    def _groups(self, cycle: str) -> list[str]:
        """The groups that are compared with the reference, the likeliest to be harmed first."""
        concern: dict[str, float] = defaultdict(float)
        for row in records(having(self.gaps(cycle), estimand=MAIN_GAPS)):
            harm = row.p_higher if self.config.adverse else row.p_lower
            concern[row.group] += np.nan_to_num(np.round(harm, 2)) if row.verdict else 0
        return sorted(concern, key=lambda group: (is_unreported(group), -concern[group]))
