"""Figures for the reviewer: priors, mixing and predictive checks."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evenhand.fitting.gate import CELL, MAX_RHAT, MIN_ESS
from evenhand.report.figures import style
from evenhand.report.figures.style import GROUP, INK, MUTED, PALE, REFERENCE, styled

PANEL = 112


def _grid(titles: list[str], top: float = 0) -> tuple[Figure, list[Axes]]:
    """Small panels, two to a row."""
    lines = (len(titles) + 1) // 2
    figure, panels = style.canvas(top + PANEL * lines), []
    for index, title in enumerate(titles):
        line, column = divmod(index, 2)
        margins = (
            16 + 210 * column,
            230 - 210 * column,
            top + PANEL * line + 24,
            PANEL * (lines - line - 1) + 22,
        )
        axes = style.panel(figure, *margins)
        axes.annotate(style.shorten(title, 28), (0, 1), (-12, 7), "axes fraction", "offset points")
        axes.set(yticks=[], xticks=[])
        panels.append(axes)
    return figure, panels


def _distinct(x: pd.Series, y: pd.Series) -> pd.Series:
    """Of points that would be drawn on top of each other, one."""
    spots = [((v - v.min()) / (v.max() - v.min() or 1) * 90).round() for v in (x, y)]
    return ~pd.concat(spots, axis=1).duplicated()


@styled
def priors(histograms: pd.DataFrame) -> Figure:
    quantities = sorted(histograms.quantity.unique(), key=lambda name: "gap" in name)
    figure, panels = _grid([name.capitalize() for name in quantities], top=22)
    looks = dict(
        zip(histograms.model.unique(), [(GROUP, "-", "━"), (REFERENCE, "--", "╌")], strict=False)
    )
    for axes, quantity in zip(panels, quantities, strict=True):
        for model, rows in histograms[histograms.quantity == quantity].groupby("model", sort=False):
            axes.plot(rows.value, rows.share, looks[model][1], color=looks[model][0])
        axes.set_ylim(0, None)
        style.scale(axes, "x", "", "points" if "gap" in quantity else "percent", 2)
    style.key(figure, [(f"{mark} {model}", colour) for model, (colour, _, mark) in looks.items()])
    return figure


@styled
def mixing(parameters: pd.DataFrame) -> Figure:
    figure = style.canvas(270)
    axes = style.panel(figure, left=50, right=22, top=48)
    ess, cell = parameters[["ess_bulk", "ess_tail"]].min(axis=1), parameters.kind == CELL
    cells = cell & _distinct(ess, parameters.rhat)
    axes.plot(ess[cells], parameters.rhat[cells], "o", color=PALE, ms=4, mew=0)
    axes.plot(ess[~cell], parameters.rhat[~cell], "D", color=GROUP, ms=5, mew=0)
    axes.axhline(MAX_RHAT, color=INK, linewidth=1, linestyle="--")
    axes.axvline(MIN_ESS, color=INK, linewidth=1, linestyle="--")
    axes.set_xlim(0, None)
    style.scale(axes, "x", "ESS, the smaller of bulk and tail", "plain", 5)
    style.scale(axes, "y", "R-hat", "plain", 4)
    style.key(
        figure, [("◆ Shared and averages", GROUP), *([("● Cells", MUTED)] if cell.any() else [])]
    )
    return figure


@styled
def ranks(histograms: pd.DataFrame) -> Figure:
    names = list(histograms.parameter.unique())
    figure, panels = _grid(names)
    for axes, name in zip(panels, names, strict=True):
        heights = histograms[histograms.parameter == name].pivot(
            index="chain", columns="bin", values="draws"
        )
        for place, row in enumerate(heights.to_numpy(float) / (1.25 * heights.max().max())):
            colour = (MUTED, PALE)[place % 2]
            axes.stairs(place + row, baseline=place, fill=True, color=colour, linewidth=0)
    return figure


@styled
def predictive(cells: pd.DataFrame, success: str) -> Figure:
    figure = style.canvas(300)
    axes = style.panel(figure, left=44, right=22, top=48)
    expected, observed = (
        (cells[name] / cells.trials).astype(float) for name in ("expected", "successes")
    )
    missed = cells.surprising.to_numpy(bool)
    shown = ~missed & _distinct(expected, observed)
    ends = np.array([min(expected.min(), observed.min()), max(expected.max(), observed.max())])
    axes.plot(ends, ends, color=INK, linewidth=0.8)
    axes.plot(expected[shown], observed[shown], "o", color=MUTED, alpha=0.5, ms=5, mew=0)
    axes.plot(expected[missed], observed[missed], "D", color=GROUP, ms=6, mew=0)
    style.scale(axes, "x", f"Predicted share {success}", "percent")
    style.scale(axes, "y", f"Observed share {success}", "percent", 5)
    style.key(figure, [("● A cell", MUTED), ("◆ A cell that is missed", GROUP)])
    return figure
