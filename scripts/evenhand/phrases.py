"""How numbers and verdicts are put into words, the same in the terminal and the report."""

import math

from evenhand.verdicts import HIGHER, LOWER, NEGLIGIBLE, unfavourable

MINUS = "−"


def percent(share: float | None, digits: int = 1) -> str:
    if share is None or math.isnan(share):
        return "–"
    if digits and 0 < share < 0.001:
        return f"{100 * share:.{1 - math.floor(math.log10(100 * share))}f}%"
    return f"{100 * share:.{digits}f}%"


def level(interval: float) -> str:
    return f"{100 * interval:g}%"


def chance(probability: float) -> str:
    """A probability in whole percent that never claims certainty."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{100 * probability:.0f}%"


def signed(value: float, digits: int = 1) -> str:
    if math.isnan(value):
        return "–"
    size = f"{abs(value):,.{digits}f}"
    return size if round(value, digits) == 0 else ("+" if value > 0 else MINUS) + size


def points(gap: float, digits: int = 1) -> str:
    return signed(100 * gap, digits)


def span(lower: float, upper: float, digits: int = 1) -> str:
    return "–" if math.isnan(lower) else f"{points(lower, digits)} to {points(upper, digits)}"


def counted(number: int, one: str, several: str) -> str:
    return f"{number:,} {one if number == 1 else several}"


def verdict_sentence(verdict: str, group: str, reference: str, adverse: bool) -> str:
    if verdict in (LOWER, HIGHER):
        side = "worse" if verdict == unfavourable(adverse) else "better"
        return (
            f"The rate is meaningfully {verdict} for {group} than for {reference},"
            f" which is {side} for {group}."
        )
    if verdict == NEGLIGIBLE:
        return f"Any gap between {group} and {reference} is too small to matter."
    return f"These numbers cannot tell whether {group} and {reference} differ by enough to matter."
