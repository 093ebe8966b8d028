"""Which questions of an audit need attention, and in what order."""

from dataclasses import dataclass

import pandas as pd

from evenhand.core import phrases
from evenhand.core.labels import NOT_REPORTED
from evenhand.core.questions import Question
from evenhand.evidence.verdicts import HIGHER, LOWER, NEGLIGIBLE, unfavourable, way_of
from evenhand.report.results import AuditResults, Results
from evenhand.report.story import Story


@dataclass(frozen=True)
class Standing:
    """How one question stands in its latest cycle."""

    story: Story
    label: str  # in a few words
    tone: str
    concern: tuple[bool, bool, float] | None  # against a group, past the margin, people affected

    @property
    def results(self) -> Results:
        return self.story.results

    @property
    def title(self) -> str:
        (characteristic, outcome), results = self.results.question, self.results
        several = results.audit["cycles"].cycle.nunique() > 1
        return f"{outcome} by {characteristic}" + (f", {results.latest}" if several else "")

    @property
    def headline(self) -> list[str]:
        return self.story.headline(self.results.latest)


def _standing(results: Results) -> Standing:
    story, harm = Story(results), unfavourable(results.config.adverse)
    gaps = results.gaps(results.latest).query("estimand != 'choice'")
    strata = results.rows("strata").query("named != ''")
    if gaps.group.nunique() > 1:
        gaps, strata = (rows[rows.group != NOT_REPORTED] for rows in (gaps, strata))
    averages = gaps[gaps.sign != ""]
    found = pd.concat(
        [
            averages.assign(
                way=averages.sign.map(way_of), past=averages.verdict.isin([LOWER, HIGHER])
            ),
            strata.assign(way=strata.named, past=True, people=strata.raw * strata.trials),
        ],
        ignore_index=True,
    )
    if found.empty:
        cleared = (gaps.verdict == NEGLIGIBLE).all()
        return Standing(
            story, *(("Under the margin", "none") if cleared else ("No clear gap", "unsure")), None
        )
    found = found.assign(harm=found.way == harm, affected=found.people.abs())
    worst = found.sort_values(["harm", "past", "affected"], kind="stable").iloc[-1]
    label = f"{worst.way.capitalize()} for "
    if len(alike := averages[averages.sign.map(way_of) == worst.way]):
        label += phrases.listed(list(alike.group.unique()), 3, "more groups")
        parts = results.rows("decomposition").merge(alike[["group"]].drop_duplicates())
        if set(parts.part[parts.sign != ""]) == {"choice"} and strata.empty:
            label += f", through {results.words.sorting}"
        elif "total" not in set(alike.estimand):
            label += f" within the same {results.words.strata}"
    else:
        own, words = strata[strata.named == worst.way], results.words
        places = phrases.counted(own.stratum.nunique(), words.stratum, words.strata)
        label += f"{phrases.listed(list(own.group.unique()), 3, 'more groups')} in {places}"
    affected = found[found.way == worst.way].groupby("group").affected.max().sum()
    concern = bool(worst.harm), bool(worst.past), float(affected)
    return Standing(story, label, story.tone(worst.way), concern)


class Attention:
    def __init__(self, audit: AuditResults) -> None:
        self.standings = {question: _standing(own) for question, own in audit.questions.items()}
        needing = [each for each in self.standings.values() if each.concern]
        self.first = sorted(needing, key=lambda each: each.concern or (), reverse=True)
        self.rest = [each for each in self.standings.values() if not each.concern]
        self.unanswered = audit.unanswered
        self.mixes_cycles = len({own.latest for own in audit.questions.values()}) > 1
        self.rate = phrases.level(audit.config.false_discovery_rate)

    @property
    def headline(self) -> str:
        asked = phrases.counted(len(self.standings), "question", "questions")
        if not self.first:
            return f"Of {asked}, none shows a gap beyond what chance explains."
        worst = self.first[0]
        found = "1 shows" if len(self.first) == 1 else f"{len(self.first)} show"
        which = ":" if len(self.first) == 1 else ". The first to look at is"
        label = worst.label[0].lower() + worst.label[1:]
        return f"Of {asked}, {found} a gap{which} {worst.story.share}, which is {label}."

    @property
    def rule(self) -> str:
        return (
            "A gap is reported only where its own counts show it, allowing for how many comparisons"
            f" the audit makes. On average, at most {self.rate} of those reported are due to"
            " chance. No clear gap is not the same as no gap: a small group can hide one."
        )

    @property
    def notices(self) -> list[str]:
        """Each notice once, with the questions that it is about unless it is about all."""
        about: dict[str, list[Question]] = {}
        for question, standing in self.standings.items():
            for line in dict.fromkeys(standing.story.notices(latest_only=True)):
                about.setdefault(line, []).append(question)
        unanswered = [
            f"There is no answer for {outcome} by {characteristic}: {why}."
            for (characteristic, outcome), why in self.unanswered.items()
        ]
        return unanswered + [self._scope(questions) + line for line, questions in about.items()]

    def _scope(self, questions: list[Question]) -> str:
        """The shortest way to say which questions these are."""
        if len(questions) == len(self.standings):
            return ""
        for half in (0, 1):
            names = list(dict.fromkeys(question[half] for question in questions))
            if questions == [question for question in self.standings if question[half] in names]:
                return f"For {phrases.listed(names, len(names))}: "
        return f"For {'; '.join(f'{outcome} by {by}' for by, outcome in questions)}: "

    @property
    def limits(self) -> list[str]:
        return list(
            dict.fromkeys(line for s in self.standings.values() for line in s.story.limits())
        )
