"""Choose the report's figures, draw them, and give each its alt text."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from evenhand.core import phrases
from evenhand.core.labels import slug
from evenhand.reading.record import OWN_MIX, REFERENCE_MIX
from evenhand.report.cards import Voice
from evenhand.report.figures import checks, gaps, small_groups, strata, style
from evenhand.report.results import Results

FOREST_ROWS = 12


@dataclass(frozen=True)
class Picture:
    source: str  # a data URL: as an image, the SVG can run nothing and style nothing else
    alt: str

    @classmethod
    def of(cls, drawing: str, alt: str) -> "Picture":
        return cls(f"data:image/svg+xml;base64,{b64encode(drawing.encode()).decode()}", alt)


def describe_gaps(voice: Voice, rows: pd.DataFrame, labels: list[str]) -> str:
    pairs = zip(labels, rows.itertuples(), strict=True)
    return "; ".join(
        f"{label}: {voice.estimate(row)} points ({voice.span(row)})" for label, row in pairs
    )


def decomposition_picture(voice: Voice, contrasts: pd.DataFrame) -> tuple[Figure, str]:
    said = describe_gaps(voice, contrasts, [voice.titles[name] for name in contrasts.estimand])
    return gaps.decomposition(contrasts, voice), f"Bars for {contrasts.group.iloc[0]}. {said}."


def trend_picture(voice: Voice, contrasts: pd.DataFrame, cycles: list[str]) -> tuple[Figure, str]:
    ends = contrasts[contrasts.estimand == "total"].iloc[[0, -1]]
    said = describe_gaps(voice, ends, list(ends.cycle))
    return gaps.trend(contrasts, cycles, voice), f"Gaps over time for {ends.group.iloc[0]}. {said}."


class Gallery:
    def __init__(self, results: Results, voice: Voice, folder: Path) -> None:
        self.results, self.voice, self.folder = results, voice, folder
        folder.mkdir(parents=True, exist_ok=True)

    def _add(self, figure: Figure, alt: str, file: str = "", png: bool = False) -> Picture:
        drawing = style.svg(figure)
        if file:
            (self.folder / f"{file}.svg").write_text(drawing, encoding="utf-8")
        if png and not style.needs_other_fonts(figure):  # which a reviewer may not have
            style.save(figure, self.folder / f"{file}.png")
        return Picture.of(drawing, alt)

    def of_group(self, group: str, leading: bool) -> dict[str, Picture]:
        drawn = self._group_figures(group)
        main = ("decomposition", "simpson", "strata", "trend")
        return {
            name: self._add(figure, alt, f"{name}-{slug(group)}", leading and name in main)
            for name, (figure, alt) in drawn.items()
        }

    def _group_figures(self, group: str) -> dict[str, tuple[Figure, str]]:
        results, voice, words = self.results, self.voice, self.results.words
        contrasts = results.rows("contrasts", group=group)
        drawn = {"decomposition": decomposition_picture(voice, results.gaps(results.latest, group))}
        history = results.gaps(None, group)
        history = history[history.cycle.isin(results.fitted)]
        if history.cycle.nunique() > 1:
            drawn["trend"] = trend_picture(voice, history, results.fitted)
        if not results.stratified:
            return drawn

        own = results.strata_by_concern[results.strata_by_concern.group == group]
        drawn["simpson"] = (
            strata.simpson(own, voice),
            f"The share {words.success} in each of {len(own):,} {words.strata}, against where"
            f" {voice.who(group)} and {voice.who(voice.reference)} are. The table below has"
            " the figures.",
        )
        top = own[own.verdict != ""].head(FOREST_ROWS).sort_values("mean", kind="stable")
        if len(top):
            said = describe_gaps(voice, top, list(top.stratum))
            drawn["strata"] = (
                gaps.forest(top, list(top.stratum), voice),
                f"Gaps by {words.stratum}. {said}.",
            )
        direct = contrasts[contrasts.estimand == "direct"]
        row = direct.iloc[0]
        drawn["spread"] = (
            gaps.spread(results.rows("spread", group=group), row, voice),
            f"A histogram of gaps, mostly from {phrases.span(row.spread_lower, row.spread_upper)}"
            f" points, above the interval of their average, {voice.span(row)}.",
        )
        targets = results.rows("poststratification", group=group, estimand="direct").dropna(
            subset="mean"
        )
        names = {
            mix: f"The mix of {voice.who(who)}"
            for mix, who in ((OWN_MIX, group), (REFERENCE_MIX, voice.reference))
        }
        targets = pd.concat([direct.assign(population=f"The mix of all {words.people}"), targets])
        labels = [names.get(name, name) for name in targets.population]
        said = describe_gaps(voice, targets, labels)
        drawn["populations"] = gaps.forest(targets, labels, voice), f"Gaps by population. {said}."
        grid = results.rows("confounding", group=group)
        if row.verdict and min(grid.beta.nunique(), grid.delta.nunique()) > 1:
            drawn["confounding"] = (
                gaps.confounding(grid, voice),
                f"Contours of the gap within {words.strata} under a hidden factor. It ranges from"
                f" {phrases.span(grid['mean'].min(), grid['mean'].max())} points.",
            )
        return drawn

    def small_cell(self, cell: pd.Series) -> Picture:
        results, reference = self.results, self.voice.reference
        rows = (
            results.rows("small_samples", stratum=cell.stratum)
            .set_index("group")
            .loc[[cell.group, reference]]
        )
        counts = {row.Index: (row.successes, row.trials) for row in rows.itertuples()}
        label = f"Share {results.words.success}" + (f", {cell.stratum}" if cell.stratum else "")
        said = "; ".join(
            f"{row.Index}: {phrases.percent(row.rate_lower)} to {phrases.percent(row.rate_upper)}"
            for row in rows.itertuples()
        )
        figure = small_groups.densities(
            counts, reference, results.config.priors.small_samples, label
        )
        return self._add(figure, f"Curves of the plausible rates. {said}.", "small-groups")

    def for_reviewer(self) -> dict[str, Picture]:
        results = self.results
        cells = results.rows("predictive")
        cells = cells[(cells.stratum != "") == results.stratified]
        said = (
            f"Observed against predicted rates for {len(cells):,} cells;"
            f" {cells.surprising.sum()} are missed."
        )
        return {
            "priors": self._add(
                checks.priors(results["prior_histograms"]), "Prior predictive rates and gaps."
            ),
            "predictive": self._add(checks.predictive(cells, results.words.success), said),
            **mixing_pictures(results.fit_table("parameters"), results.fit_table("ranks")),
        }


def mixing_pictures(parameters: pd.DataFrame, ranks: pd.DataFrame) -> dict[str, Picture]:
    worst = f"The largest R-hat is {parameters.rhat.max():.3f}."
    return {
        "mixing": Picture.of(style.svg(checks.mixing(parameters)), f"ESS against R-hat. {worst}"),
        "ranks": Picture.of(
            style.svg(checks.ranks(ranks)),
            f"Each chain's rank histogram for {', '.join(ranks.parameter.unique())}.",
        ),
    }
