"""At which stage a group is lost: the counts at each stage, and each stage's part in the gap."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from evenhand.core import phrases
from evenhand.core.labels import COMBINED, NOT_REPORTED
from evenhand.core.questions import Question
from evenhand.evidence import claims
from evenhand.evidence.verdicts import LOWER, way_of
from evenhand.report.cards import Voice
from evenhand.report.results import AuditResults


@dataclass(frozen=True)
class Funnel:
    characteristic: str
    cycle: str
    stages: list[str]
    voice: Voice  # that of the last stage
    parts: pd.DataFrame  # from stages.csv
    counts: pd.DataFrame  # successes and trials, by stage and group
    gaps: dict[tuple[str, str, str], Any]  # each stage's own, by stage, group and estimand

    @property
    def groups(self) -> list[str]:
        return [self.voice.reference, *self.parts.group.unique()]

    def remaining(self, group: str) -> list[dict[str, Any]]:
        """At each stage: those who passed it, of those decided, and the share still in."""
        steps, share = [], 1.0
        for stage in self.stages:
            passed, decided = self.counts.reindex([(stage, group)], fill_value=0).iloc[0]
            share *= passed / decided if decided else np.nan if share else 0
            steps.append({"stage": stage, "passed": passed, "decided": decided, "share": share})
        return steps

    def _way(self, row: Any, estimand: str) -> str:
        own = self.gaps.get((row.stage, row.group, estimand))
        return way_of(own.sign) if own else ""

    def _part(self, row: Any) -> str:
        voice, own = self.voice, self.gaps[row.stage, row.group, "total"]
        sorted_there = self._way(row, "choice") == way_of(row.sign) != self._way(row, "within")
        through = f", through {voice.words.sorting}" if sorted_there else ""
        return (
            f"“{row.stage}” ({voice.size(own.mean)} there{through};"
            f" {voice.in_people(row.people)} {voice.words.success} in the end)"
        )

    def _end_to_end(self, whole: Any) -> str:
        voice, who = self.voice, self.voice.who(whole.group)
        if np.isnan(whole.mean):
            return f"There is no end-to-end gap for {who} yet: at a later stage, none is decided."
        claim = whole.verdict, whole.sign, voice.size(whole.mean)
        clause = claims.gap_clause(voice.share, who, voice.who(voice.reference), *claim)
        people = f" That is {voice.in_people(whole.people)} {voice.words.success}."
        return f"From end to end, {clause}.{people if whole.sign else ''}"

    def _story(self, stages: list[Any], whole: Any) -> list[str]:
        voice, clear = self.voice, [row for row in stages if row.sign]
        moves = [
            f"{'falls behind' if way == LOWER else 'gains'} at "
            + phrases.listed(
                [self._part(row) for row in clear if way_of(row.sign) == way], len(stages)
            )
            for way in dict.fromkeys(way_of(row.sign) for row in clear)
        ]
        hidden = [
            f"At “{row.stage}”, its rate is {voice.size(own.mean)} {way_of(own.sign)} within"
            f" the same {voice.words.strata}, which the overall rates do not show."
            for row in stages
            if self._way(row, "within") not in ("", way_of(row.sign))
            for own in [self.gaps[row.stage, row.group, "within"]]
        ]
        if not (moves or hidden or whole.sign or np.isnan(whole.mean)):
            return []
        where = [f"The group {', and '.join(moves)}."] if moves else []
        where = where or (["No one stage clearly makes it."] if whole.sign else [])
        return [" ".join([self._end_to_end(whole), *where, *hidden])]

    def sentences(self) -> list[str]:
        """For each group with a gap at some stage, or from end to end; the worst first."""
        groups = self.parts[self.parts.group != NOT_REPORTED].groupby("group", sort=False)
        worst_first = sorted((own for _, own in groups), key=lambda own: own.people.sum())
        rows = [list(own.itertuples()) for own in worst_first]
        return [line for *stages, whole in rows for line in self._story(stages, whole)]


def _latest(audit: AuditResults) -> dict[Question, str]:
    """The cycle to show, by last stage. A newer one that is not fully decided comes first."""
    rows = audit["stages"][audit["stages"].cycle != COMBINED]
    latest = {
        Question(*names): cycle
        for *names, cycle in zip(rows.characteristic, rows.outcome, rows.cycle, strict=True)
    }
    shown: dict[Question, str] = {}
    for characteristic, chain in product(rows.characteristic.unique(), audit.config.chains):
        ends = [q for outcome in chain if (q := Question(characteristic, outcome)) in latest]
        if ends:
            newest = audit.questions[Question(characteristic, chain[0])].latest
            unfinished = [q for q in ends if latest[q] == newest != latest[ends[-1]]]
            shown |= {question: latest[question] for question in [*unfinished[-1:], ends[-1]]}
    return shown


def funnels(audit: AuditResults) -> list[Funnel]:
    found = []
    for question, cycle in _latest(audit).items():
        stages, results = audit.config.data.stages(question), audit.questions[question]
        counts, gaps = {}, dict[Any, Any]()
        for stage in stages:
            own = audit.questions[question._replace(outcome=stage)]
            cells = own.rows("counts", cycle=cycle)
            counts[stage] = cells.groupby("group")[["successes", "trials"]].sum()
            gaps |= {(stage, row.group, row.estimand): row for row in own.gaps(cycle).itertuples()}
        parts, voice = results.rows("stages", cycle=cycle), Voice(results.config)
        found.append(
            Funnel(question.characteristic, cycle, stages, voice, parts, pd.concat(counts), gaps)
        )
    return found
