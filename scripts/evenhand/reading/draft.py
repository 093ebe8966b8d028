"""Draft a commented config from a file's columns and values."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from evenhand.core.labels import key, tidy
from evenhand.core.limits import MAX_GROUPS
from evenhand.reading.formats import open_table
from evenhand.reading.numbers import BLANK, MASKED, parse_count

SAMPLE_ROWS = 100_000
HINTS = {
    "person": r"^(id|emplid)$|(student|applicant|person|candidate).?(id|no|number)$",
    "cycle": r"cycle|year|term|semester|cohort|call|date",
    "group": r"gender|sex|ethnic|race|group|treatment",
    "stratum": r"dep(ar)?t|course|program|discipline|major|subject|area|scheme|school|facult|case",
    "outcome": r"outcome|decision|result|status|admit|approved|accept|award|pass|offer|funded",
    "weight": r"^(freq|frequency|(head)?count|n|number|weight|students|applicants)$",
    "failures": r"fail|reject|denied|unsuccess|^(not|non)[ _.-]?(adm|acc|fund|pass|succ|awa)",
    "successes": r"success|admit|admss|accept|award|pass|offer|funded|approved|hired",
    "trials": r"appl|trial|enrol|total|^n$",
}
YES = (
    r"1|y(es)?|t(rue)?|admit(ted)?|accept(ed)?|approved|pass(ed)?|awarded|funded|offer(ed)?|success"
)
NO = r"0|no?|f(alse)?|reject(ed)?|den(y|ied)|fail(ed|ure)?|unsuccessful|not (" + YES + ")"
NOT_A_GROUP = r"total|all|overall"


@dataclass(frozen=True)
class Column:
    name: str
    values: Counter[str]

    @property
    def holds_counts(self) -> bool:
        states = {parse_count(value).state for value in self.values}
        return "" in states and states <= {"", BLANK, MASKED}

    @property
    def summary(self) -> str:
        """Lists values only where many rows share them, since a config is passed around."""
        if len(self.values) <= 8 and self.values.total() >= 2 * len(self.values):
            return ", ".join(value[:30] or "(blank)" for value in sorted(self.values))
        return "counts" if self.holds_counts else f"{len(self.values):,} different values"


def _sample(file: str, sheet: str | None) -> list[Column]:
    with open_table(file, [], sheet) as table:
        columns = {i: Column(tidy(name), Counter()) for i, name in enumerate(table.header) if name}
        for batch in table.batches(list(columns)):
            for row in zip(
                *(values[:SAMPLE_ROWS].to_pylist() for values in batch.columns), strict=True
            ):
                if sum(map(bool, row)) > 1:  # not an empty row or a footnote
                    for column, value in zip(columns.values(), row, strict=True):
                        column.values[value] += 1
            if any(column.values.total() >= SAMPLE_ROWS for column in columns.values()):
                break
    return [column for column in columns.values() if column.values]


def _yaml(value: str | list[str]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    return value if re.fullmatch(r"\w[\w ./-]*", value) else json.dumps(value, ensure_ascii=False)


class _Guesser:
    def __init__(self, columns: list[Column]) -> None:
        self.free = list(columns)
        self.lines: list[str] = []

    def matching(self, role: str, among: Iterable[Column]) -> list[Column]:
        found = [c for c in among if re.search(HINTS[role], c.name, re.IGNORECASE)]
        opposite = self.matching("failures", found) if role in ("successes", "trials") else []
        return [column for column in found if column not in opposite]

    def take(self, role: str, among: Iterable[Column], otherwise: str = "") -> Column | None:
        """Write the setting if a column's name suggests it, and else the TODO, if there is one."""
        found = self.matching(role, among)
        if not found:
            if otherwise:
                self.lines.append(f"# {role}: # TODO {otherwise}")
            return None
        rivals = f" TODO or is it {', '.join(c.name for c in found[1:4])}?" if found[1:] else ""
        self.lines.append(f"{role}: {_yaml(found[0].name)} # {tidy(found[0].summary)}{rivals}")
        self.free.remove(found[0])
        return found[0]

    @property
    def counts(self) -> list[Column]:
        return [c for c in self.free if c.holds_counts and not re.search("rate", c.name, re.I)]

    @property
    def labels(self) -> list[Column]:
        return [column for column in self.free if not column.holds_counts]

    def columns_for_each_group(self) -> bool:
        """Pair columns such as awards_women and applications_women by the word they share."""

        def by_group(role: str) -> dict[str, Column]:
            found = {}
            for column in self.matching(role, self.counts):
                words = re.split(r"[\W_]+", column.name)
                rest = [w for w in words if not re.search(HINTS[role], w, re.IGNORECASE)]
                if rest and not re.fullmatch(NOT_A_GROUP, key("".join(rest))):
                    found[" ".join(rest)] = column
            return found

        successes, trials = by_group("successes"), by_group("trials")
        groups = [group for group in successes if group in trials]
        if len(groups) < 2:
            return False
        self.lines.append("groups:")
        for group in groups:
            names = _yaml(successes[group].name), _yaml(trials[group].name)
            self.lines.append(f"  {_yaml(group)}: {{successes: {names[0]}, trials: {names[1]}}}")
            self.free = [c for c in self.free if c not in (successes[group], trials[group])]
        return True

    def counted_outcome(self) -> bool:
        trials = self.matching("trials", self.counts) or self.matching("failures", self.counts)
        if not (trials and self.matching("successes", self.counts)):
            return False
        self.take("successes", self.counts)
        return bool(self.take("trials", self.counts) or self.take("failures", self.counts))

    def labelled_outcome(self) -> None:
        few = [column for column in self.free if len(column.values) <= 12]
        outcome = self.take("outcome", few, "the decision's column; for counts see `successes`")
        labels = sorted({key(v): tidy(v) for v in outcome.values}.values()) if outcome else []
        for setting, pattern in (("success", YES), ("failure", NO)):
            listed = [label for label in labels if re.fullmatch(pattern, label, re.IGNORECASE)]
            labels = [label for label in labels if label not in listed]
            todo = f"# {setting}: [] # TODO the outcomes that count as a {setting}"
            self.lines.append(f"{setting}: {_yaml(listed)}" if listed else todo)
        if labels:
            self.lines.append(f"# TODO put each under success, failure or ignore: {_yaml(labels)}")
        if not self.take("weight", self.counts):
            self.take("person", self.free)


def draft_config(file: str, path_in_config: str, sheet: str | None = None) -> str:
    guess = _Guesser(_sample(file, sheet))
    guess.lines.append(f"path: {_yaml(path_in_config)}")
    if sheet:
        guess.lines.append(f"sheet: {_yaml(sheet)}")
    if not guess.columns_for_each_group():
        few = [column for column in guess.free if len(column.values) <= MAX_GROUPS]
        guess.take("group", few, "the column that holds the groups to compare")
        if not guess.counted_outcome():
            guess.labelled_outcome()
    guess.take("cycle", guess.free)
    stratum = guess.matching("stratum", guess.labels) or guess.free
    guess.take("stratum", stratum, "the department or course; without it, only the total gap")
    unused = [f"#   {column.name}: {tidy(column.summary)}" for column in guess.free[:40]]
    return "\n".join(
        [
            "# yaml-language-server: $schema=schema.json",
            "# Drafted from the file's columns. Check each guess, settle each TODO,",
            "# then run `evenhand check`.",
            "title: Outcomes by group",
            "",
            "data:",
            *(f"  {line}" for line in guess.lines),
            *(["", "# Columns not used:", *unused] if unused else []),
            "",
            "# reference: # the group to compare against; by default the largest",
            "# adverse: true # where a yes is bad, as with a dismissal",
            "# words: {people: applicants, success: admitted, stratum: department}",
            "",
        ]
    )
