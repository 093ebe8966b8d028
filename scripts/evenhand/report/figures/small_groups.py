"""The Beta densities of a few groups' rates."""

from itertools import cycle

import numpy as np
from matplotlib.figure import Figure

from evenhand.report.figures import style
from evenhand.report.figures.style import styled
from evenhand.small_samples.beta import Beta


@styled
def densities(
    counts: dict[str, tuple[int, int]], reference: str, prior: tuple[float, float], label: str
) -> Figure:
    counts = {name: pair for name, pair in counts.items() if pair[1]}
    top = 10 + 17 * ((len(counts) + 1) // 2)
    figure, colours, entries = style.canvas(195 + top), cycle(style.SERIES), []
    axes = style.panel(figure, right=22, top=top)
    for name, (successes, trials) in counts.items():
        rate = Beta(np.array(prior[0] + successes), np.array(prior[1] + trials - successes))
        rates = np.linspace(rate.quantile(1e-4), rate.quantile(1 - 1e-4), 162)[1:-1]
        colour, dash = (style.REFERENCE, "--") if name == reference else (next(colours), "-")
        axes.fill_between(rates, rate.density(rates), color=colour, alpha=0.13, linewidth=0)
        axes.plot(rates, rate.density(rates), dash, color=colour, linewidth=1.8)
        tally = f" {successes:,}/{trials:,}"
        mark = "╌" if name == reference else "━"
        entries.append((f"{mark} {style.shorten(name, max(25 - len(tally), 8))}{tally}", colour))
    axes.set(yticks=[], ylim=(0, None), xlim=np.clip(axes.get_xlim(), 0, 1))
    style.scale(axes, "x", label, "percent")
    style.key(figure, entries)
    return figure
