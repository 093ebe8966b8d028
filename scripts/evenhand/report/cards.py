"""One group's three gaps in plain words, for the full report and the public one alike."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evenhand import phrases
from evenhand.config.settings import Config
from evenhand.verdicts import HIGHER, LOWER, NEGLIGIBLE, UNDETERMINED, unfavourable

LIKELY = 0.95
MUCH_UNSUPPORTED = 0.1


@dataclass(frozen=True)
class Tile:
    estimand: str
    title: str
    points: str
    interval: str
    verdict: str
    tone: str
    sign: str


@dataclass
class Card:
    group: str
    tiles: list[Tile]
    sentences: list[str] = field(default_factory=list)


class Voice:
    """Says things in the analysis's own words. `digits` is the precision of gaps in points."""

    def __init__(self, config: Config, digits: int = 1) -> None:
        self.config, self.words, self.digits = config, config.words, digits
        self.reference = str(config.reference)
        self.titles = {
            "total": "Overall gap",
            "direct": f"Within {self.words.strata}",
            "indirect": f"From {self.words.sorting}",
        }

    def who(self, group: str) -> str:
        return f"{group} {self.words.people}"

    def place(self, stratum: str) -> str:
        """A bare code such as A or 1042 needs its noun."""
        bare = len(stratum) <= 3 or stratum.isdigit()
        return f"{self.words.stratum} {stratum}" if bare else stratum

    def points(self, gap: float) -> str:
        return phrases.points(gap, self.digits)

    def span(self, row: Any) -> str:
        return phrases.span(row.lower, row.upper, self.digits)

    def size(self, gap: float) -> str:
        return f"{abs(100 * gap):.{self.digits}f} points"

    def verdict(self, verdict: str) -> str:
        names = {
            NEGLIGIBLE: "Too small to matter",
            UNDETERMINED: "May or may not matter",
            "": "No verdict",
        }
        return names.get(verdict, f"Meaningfully {verdict}")

    def tone(self, verdict: str) -> str:
        if verdict in (LOWER, HIGHER):
            return "worse" if verdict == unfavourable(self.config.adverse) else "better"
        return "none" if verdict == NEGLIGIBLE else "unsure"

    def _one_group(self, row: Any, subject: str, in_full: bool) -> str:
        """A clause on one gap. Only the first sentence names both groups in full."""
        way, group = LOWER if row.mean < 0 else HIGHER, self.who(row.group)
        against = f" than for {self.who(self.reference)}" * in_full
        between = f" between {row.group} and {self.who(self.reference)}" * in_full
        if row.verdict in (LOWER, HIGHER):
            return f"{subject} is {self.size(row.mean)} {way} for {group}{against}"
        if row.verdict == NEGLIGIBLE:
            return f"{subject} differs too little{between} to matter"
        if row.verdict == "":
            return f"this model gives no verdict on whether {subject} differs{between}"
        if abs(getattr(row, "p_negative", 0.5) - 0.5) >= LIKELY - 0.5:
            return (
                f"{subject} is probably {way} for {group}{against}, but perhaps"
                " too little to matter"
            )
        return f"the numbers cannot tell whether {subject} differs enough{between} to matter"

    def _many_groups(self, rows: pd.DataFrame, subject: str, in_full: bool) -> str:
        found = [(way, (rows.verdict == way).sum()) for way in (LOWER, HIGHER)]
        against = f", against {self.who(self.reference)}" * in_full
        if clear := [f"{way} for {count}" for way, count in found if count]:
            return f"{subject} is meaningfully {' and '.join(clear)} of {len(rows)} groups{against}"
        if (rows.verdict == NEGLIGIBLE).all():
            return f"{subject} differs too little to matter for all {len(rows)} groups{against}"
        return (
            f"the numbers cannot tell whether {subject} differs enough to matter"
            f" for any group{against}"
        )

    def headline(self, contrasts: pd.DataFrame) -> list[str]:
        """A sentence on the overall gap and, where there are strata, one on the gap within them."""
        parts = [
            ("total", "Overall", f"the share {self.words.success}"),
            ("direct", f"Within the same {self.words.strata}", "it"),
        ]
        lines = []
        for estimand, opening, subject in parts:
            rows, first = contrasts[contrasts.estimand == estimand], estimand == "total"
            if len(rows) == 1:
                lines.append(
                    f"{opening}, {self._one_group(next(rows.itertuples()), subject, first)}."
                )
            elif len(rows):
                lines.append(f"{opening}, {self._many_groups(rows, subject, first)}.")
        return lines

    def observed(self, row: Any) -> str:
        """A sentence on a gap that is counted, not modelled, and so gives its size alone."""
        where = "Overall" if row.estimand == "total" else f"Within the same {self.words.strata}"
        return (
            f"{where}, the observed share {self.words.success} is {self.size(row.mean)}"
            f" {LOWER if row.mean < 0 else HIGHER} for {self.who(row.group)} than for"
            f" {self.who(self.reference)} ({self.span(row)})."
        )

    def extrapolation(self, rows: pd.DataFrame) -> list[str]:
        """The caution, if one is due, on one group's gap within strata."""
        return [
            f"{phrases.percent(share, 0)} of the gap within {self.words.strata} is extrapolated to"
            " where one of the two groups has nobody."
            for share in rows.unsupported[rows.estimand == "direct"]
            if share >= MUCH_UNSUPPORTED
        ]

    @staticmethod
    def _sign(row: Any) -> str:
        """The probability of the sign, where the verdict leaves the size open."""
        if row.verdict != UNDETERMINED or not hasattr(row, "p_negative"):
            return ""
        way = LOWER if row.p_negative > 0.5 else HIGHER
        return f"{phrases.chance(max(row.p_negative, 1 - row.p_negative))} likely {way}"

    def card(self, group: str, contrasts: pd.DataFrame) -> Card:
        tiles = [
            Tile(
                row.estimand,
                self.titles[row.estimand],
                self.points(row.mean),
                self.span(row),
                self.verdict(row.verdict),
                self.tone(row.verdict),
                self._sign(row),
            )
            for row in contrasts[contrasts.group == group].itertuples()
        ]
        return Card(group, tiles)
