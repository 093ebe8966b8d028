"""One group's three gaps in plain words, for the full report and the public one alike."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evenhand import phrases
from evenhand.config.settings import Config
from evenhand.verdicts import HIGHER, LOWER, NEGLIGIBLE, UNDETERMINED, unfavourable

LIKELY = 0.95


@dataclass(frozen=True)
class Tile:
    estimand: str
    title: str
    points: str
    interval: str
    verdict: str
    tone: str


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

    def points(self, gap: float) -> str:
        return phrases.points(gap, self.digits)

    def span(self, row: Any) -> str:
        return phrases.span(row.lower, row.upper, self.digits)

    def size(self, gap: float) -> str:
        return f"{abs(100 * gap):.{self.digits}f} points"

    def verdict(self, verdict: str) -> str:
        names = {NEGLIGIBLE: "Too small to matter", UNDETERMINED: "Cannot tell", "": "No verdict"}
        return names.get(verdict, f"Meaningfully {verdict}")

    def tone(self, verdict: str) -> str:
        if verdict in (LOWER, HIGHER):
            return "worse" if verdict == unfavourable(self.config.adverse) else "better"
        return "none" if verdict == NEGLIGIBLE else "unsure"

    def _finding(self, row: Any) -> str:
        """Completes "the share admitted …"."""
        way = LOWER if row.mean < 0 else HIGHER
        if row.verdict in (LOWER, HIGHER):
            return f"is {self.size(row.mean)} {way} for {self.who(row.group)}"
        if row.verdict == NEGLIGIBLE:
            return "differs too little to matter"
        if row.verdict == "":
            return "gets no verdict from this model"
        p_negative = getattr(row, "p_negative", 0.5)
        if max(p_negative, 1 - p_negative) >= LIKELY:
            return f"is probably {way} for {self.who(row.group)}, but perhaps too little to matter"
        return "may or may not differ by enough to matter"

    def headline(self, contrasts: pd.DataFrame) -> list[str]:
        """A sentence on the overall gap and, where there are strata, one on the gap within them."""
        share, words = f"the share {self.words.success}", self.words
        lines = []
        for estimand, opening in (("total", "Overall"), ("direct", f"Within the same {words.strata}")):
            rows = contrasts[contrasts.estimand == estimand]
            subject = "it" if lines else share
            if len(rows) == 1:
                row = next(rows.itertuples())
                finding = self._finding(row)
                if not lines and row.verdict in (LOWER, HIGHER):
                    finding += f" than for {self.who(self.reference)}"
                elif not lines and self.who(row.group) not in finding:
                    subject += f" of {row.group} and of {self.who(self.reference)}"
                lines.append(f"{opening}, {subject} {finding}.")
            elif len(rows):
                lines.append(f"{opening}, {subject} {self._tally(rows, named=not lines)}.")
        return lines

    def _tally(self, rows: pd.DataFrame, named: bool) -> str:
        found = [(way, (rows.verdict == way).sum()) for way in (LOWER, HIGHER)]
        against = f" than for {self.who(self.reference)}" if named else ""
        if clear := [f"{way} for {count}" for way, count in found if count]:
            return f"is meaningfully {' and '.join(clear)} of {len(rows)} groups{against}"
        if (rows.verdict == NEGLIGIBLE).all():
            return f"differs too little to matter for all {len(rows)} groups"
        return f"is not clearly lower or higher for any of {len(rows)} groups{against}"

    def card(self, group: str, contrasts: pd.DataFrame) -> Card:
        tiles = [
            Tile(
                row.estimand,
                self.titles[row.estimand],
                self.points(row.mean),
                self.span(row),
                self.verdict(row.verdict),
                self.tone(row.verdict),
            )
            for row in contrasts[contrasts.group == group].itertuples()
        ]
        return Card(group, tiles)
