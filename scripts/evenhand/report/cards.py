"""The words for one group's gaps, for the full report and the public one alike."""

import math
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from evenhand.config.settings import Config
from evenhand.core import phrases
from evenhand.estimates.headline import ESTIMANDS
from evenhand.evidence import claims
from evenhand.evidence.verdicts import HIGHER, LOWER, NEGLIGIBLE, unfavourable

MUCH_UNSUPPORTED = 0.1


@dataclass(frozen=True)
class Tile:
    estimand: str
    title: str
    points: str
    interval: str
    finding: str
    tone: str


@dataclass
class Card:
    group: str
    tiles: list[Tile]
    sentences: list[str] = field(default_factory=list)


def readers_gaps(contrasts: pd.DataFrame, decomposition: pd.DataFrame) -> pd.DataFrame:
    """The gaps that readers get: the total, then its parts, each under `estimand`."""
    parts = decomposition.rename(columns={"part": "estimand"})
    parts = parts.sort_values("estimand", ascending=False, kind="stable")
    return pd.concat([contrasts[contrasts.estimand == "total"], parts], ignore_index=True)


class Voice:
    """Says things in the analysis's own words. `digits` is the precision of gaps in points."""

    def __init__(self, config: Config, digits: int = 1) -> None:
        self.config, self.words, self.digits = config, config.words, digits
        self.reference, self.share = str(config.reference), f"the share {config.words.success}"
        words = self.words.model_dump()
        self.titles = {name: each.title.format(**words) for name, each in ESTIMANDS.items()}

    @property
    def margin(self) -> str:
        meaningful = self.config.meaningful
        return (
            f"{claims.MARGIN.capitalize()} is {meaningful.points:g} points, or one group's share"
            f" {self.words.success} (or share not) being under {phrases.level(meaningful.ratio)}"
            " of the other's."
        )

    def who(self, group: str) -> str:
        return f"{group} {self.words.people}"

    def place(self, stratum: str) -> str:
        """A bare code such as A or 1042 needs its noun."""
        bare = stratum.isdigit() or len(stratum) < 3 or (len(stratum) == 3 and stratum.isupper())
        return f"{self.words.stratum} {stratum}" if bare else stratum

    def _digits(self, gap: float) -> int:
        """More where a rare outcome's gap would round to nothing."""
        size = 100 * abs(gap)
        return 1 - math.floor(math.log10(size)) if 1e-7 < size < 0.1 else self.digits

    def _row_digits(self, row: Any) -> int:
        meaningful = row.verdict in (LOWER, HIGHER)
        return self._digits((row.lower + row.upper) / 2) if meaningful else self.digits

    def points(self, gap: float) -> str:
        return phrases.points(gap, self.digits)

    def estimate(self, row: Any) -> str:
        return phrases.points(row.mean, self._row_digits(row))

    def span(self, row: Any) -> str:
        return phrases.span(row.lower, row.upper, self._row_digits(row))

    def size(self, gap: float) -> str:
        return f"{abs(100 * gap):.{self._digits(gap)}f} points"

    def in_people(self, people: float) -> str:
        count, way = round(float(f"{abs(people):.3g}")), "fewer" if people < 0 else "more"
        return f"about {count:,} {way}" if count else "no more or fewer"

    def finding(self, verdict: str, sign: str = "", named: str = "") -> str:
        return f"Named: {named}" if named else claims.finding(verdict, sign).capitalize()

    def tone(self, verdict: str, sign: str = "", named: str = "") -> str:
        for way in (named, verdict, sign):
            if way in (LOWER, HIGHER):
                return "worse" if way == unfavourable(self.config.adverse) else "better"
        return "none" if verdict == NEGLIGIBLE and not sign else "unsure"

    def among(self, stage_before: str) -> list[str]:
        return [f"This counts only those who passed “{stage_before}”."] if stage_before else []

    def observed(self, row: Any) -> str:
        """A sentence on a gap that is counted, not modelled, and so gives its size alone."""
        where = "Overall" if row.estimand == "total" else f"Within the same {self.words.strata}"
        return (
            f"{where}, the observed share {self.words.success} is {self.size(row.mean)}"
            f" {LOWER if row.mean < 0 else HIGHER} for {self.who(row.group)} than for"
            f" {self.who(self.reference)} ({self.span(row)})."
        )

    def extrapolation(self, gaps: pd.DataFrame) -> list[str]:
        """The caution, if one is due, on one group's gap within strata."""
        return [
            f"{phrases.percent(share, 0)} of the group are in {self.words.strata} with no"
            f" {self.who(self.reference)}, where the gap is extrapolated."
            for share in gaps.unsupported[gaps.estimand == "within"]
            if share >= MUCH_UNSUPPORTED
        ]

    def card(self, group: str, gaps: pd.DataFrame) -> Card:
        rows: Any = gaps[gaps.group == group].itertuples()
        tiles = [
            Tile(
                row.estimand,
                self.titles[row.estimand],
                self.estimate(row),
                self.span(row),
                self.finding(row.verdict, row.sign),
                self.tone(row.verdict, row.sign),
            )
            for row in rows
        ]
        return Card(group, tiles)
