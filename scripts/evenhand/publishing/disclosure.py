"""The disclosure rule: what a public table may hold.

`suppression` hides the sensitive cells and covers them. Every public number is then worked out
from the counts that remain, so it tells nothing that they do not. Rounding is given no credit.
"""

from enum import IntEnum

from evenhand.config.publish import Publish

OTHERS, PLUS_OTHERS = "(other groups)", " (plus others)"
MOSTLY = 0.75  # merged cells are never named after a group with less than this share of them
OBSERVED = "observed"  # in place of a model's name: worked out from the published counts


class Shown(IntEnum):
    """How much of a cycle is published unmerged."""

    PART = 0
    EVERY_TOTAL = 1
    EVERY_CELL = 2


_GAP = "group reference mean lower upper verdict"
# A table or column that is not listed here is never published.
PUBLIC_TABLES = {
    name: columns.split()
    for name, columns in {
        "counts": "cycle stratum group successes trials rate",
        "rates": "cycle group successes trials rate",
        "contrasts": f"cycle model estimand {_GAP} unsupported note sign",
        "decomposition": f"cycle model part {_GAP} unsupported note sign widespread",
        "strata": f"cycle model stratum {_GAP} named",
        "changes": f"cycle previous model estimand {_GAP} unsupported note sign direction",
        "cautions": "cycle entry group detail",
    }.items()
}
# A fit leans on all the counts that it was given, and anyone can refit guesses at a hidden one.
# So a fitted row, by table and estimand, is published only with all of those counts.
_AVERAGES = dict.fromkeys(["direct", "indirect", "choice", "within"], Shown.EVERY_CELL)
_AVERAGES["total"] = Shown.EVERY_TOTAL
FITTED_ROWS = dict.fromkeys(["contrasts", "decomposition", "changes"], _AVERAGES)
FITTED_ROWS["strata"] = {"": Shown.EVERY_CELL}


def statement(rule: Publish) -> list[str]:
    return [
        f"No count of fewer than {rule.min_cell} people is shown, nor any in which everybody, or"
        " all but one, had the same outcome.",
        f"Such counts are merged with others, as “{OTHERS}” or “{PLUS_OTHERS.strip()}”, or left"
        " out. So are enough further counts that none can be worked out from the totals.",
        "Every rate and gap comes from the counts that remain. A missing row may be a small count,"
        " an empty one, or one that protects another.",
        f"Counts are then rounded to the nearest {rule.round_to}, which the protection does not"
        " rely on. Rates are worked out before rounding.",
        "The methods are table redesign and cell suppression, from the Handbook on Statistical"
        " Disclosure Control (Hundepool and others, 2024, section 5.3).",
    ]
