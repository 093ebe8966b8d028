"""At which stage a group is lost: the counts at each stage, and each stage's part in the gap."""

from dataclasses import dataclass
from itertools import product
from typing import Any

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
    by_sorting: set[tuple[str, str]]  # the stages and groups whose only clear gap is from choice

    @property
    def groups(self) -> list[str]:
        return [self.voice.reference, *self.parts.group.unique()]

    def remaining(self, group: str) -> list[dict[str, Any]]:
        """At each stage: those who passed it, of those decided, and the share still in."""
        steps, share = [], 1.0
        for stage in self.stages:
            passed, decided = self.counts.reindex([(stage, group)], fill_value=0).iloc[0]
            share *= passed / decided if decided else 0
            steps.append({"stage": stage, "passed": passed, "decided": decided, "share": share})
        return steps

    def _part(self, row: Any) -> str:
        people = f"{self.voice.in_people(row.people)} {self.voice.words.success}"
        if (row.stage, row.group) in self.by_sorting:
            people += f", through {self.voice.words.sorting}"
        return f"“{row.stage}” ({self.voice.estimate(row)} points, {people})"

    def sentences(self) -> list[str]:
        """One for each group that has a gap at some stage, or from end to end; the worst first."""
        voice, lines = self.voice, []
        groups = self.parts[self.parts.group != NOT_REPORTED].groupby("group", sort=False)
        for group, own in sorted(groups, key=lambda each: each[1].people.iloc[-1]):
            *stages, whole = rows = list(own.itertuples())
            if not any(row.sign for row in rows):
                continue
            size = f"{voice.size(whole.mean)} ({voice.in_people(whole.people)})"
            who = voice.who(str(group)), voice.who(voice.reference)
            clause = claims.gap_clause(voice.share, *who, whole.verdict, whole.sign, size)
            clear = sorted((row for row in stages if row.sign), key=lambda row: -abs(row.mean))
            ways = dict.fromkeys(way_of(row.sign) for row in clear)
            said = [
                f"{'falls behind' if way == LOWER else 'gains'} at "
                + phrases.listed([self._part(row) for row in clear if way_of(row.sign) == way])
                for way in ways
            ]
            where = (
                f"The group {', and '.join(said)}." if said else "No one stage clearly makes it."
            )
            lines.append(f"From end to end, {clause}. {where}")
        return lines


def _furthest(audit: AuditResults) -> dict[Question, str]:
    """For each run of stages, the last that has rows, and its latest cycle with them."""
    rows = audit["stages"][audit["stages"].cycle != COMBINED]
    latest = {
        Question(*names): cycle
        for *names, cycle in zip(rows.characteristic, rows.outcome, rows.cycle, strict=True)
    }
    ends = []
    for characteristic, chain in product(rows.characteristic.unique(), audit.config.chains):
        ends += [q for outcome in chain if (q := Question(characteristic, outcome)) in latest][-1:]
    return {question: latest[question] for question in ends}


def funnels(audit: AuditResults) -> list[Funnel]:
    found = []
    for question, cycle in _furthest(audit).items():
        stages, results = audit.config.data.stages(question), audit.questions[question]
        parts = results.rows("stages", cycle=cycle)
        counts, by_sorting = {}, set[tuple[str, str]]()
        for stage in stages:
            own = audit.questions[Question(question.characteristic, stage)]
            cells = own.rows("counts", cycle=cycle)
            counts[stage] = cells.groupby("group")[["successes", "trials"]].sum()
            clear = own.rows("decomposition", cycle=cycle).query("sign != ''")
            alone = clear.drop_duplicates("group", keep=False).query("part == 'choice'")
            by_sorting |= {(stage, group) for group in alone.group}
        voice, characteristic = Voice(results.config), question.characteristic
        found.append(
            Funnel(characteristic, cycle, stages, voice, parts, pd.concat(counts), by_sorting)
        )
    return found
