"""Bounds on the observed total gap, whoever the people with no reported group are."""

from typing import Any

from evenhand.core.counts import Counts
from evenhand.core.labels import NOT_REPORTED


def unreported_bounds(counts: Counts, reference: str) -> list[dict[str, Any]]:
    """The gap is lowest if all their failures are the group's and all their successes the
    reference's, and highest the other way round."""
    if NOT_REPORTED not in counts.groups or reference == NOT_REPORTED:
        return []
    y, n = counts.y.sum(0), counts.n.sum(0)
    r, unknown = counts.groups.index(reference), counts.groups.index(NOT_REPORTED)

    def lowest(g: int) -> float:
        return y[g] / (n[g] + n[unknown] - y[unknown])

    def highest(g: int) -> float:
        return (y[g] + y[unknown]) / (n[g] + y[unknown])

    return [
        {
            "cycle": counts.cycle,
            "group": group,
            "reference": reference,
            "unreported": n[unknown],
            "raw": y[g] / n[g] - y[r] / n[r],
            "lowest": lowest(g) - highest(r),
            "highest": highest(g) - lowest(r),
        }
        for g, group in counts.others(reference)
        if g != unknown
    ]
