"""Phrases that the reader's cautions share."""

from evenhand.core.labels import ONLY_CYCLE

_SHARES = {
    0.07: "a small share",
    0.15: "about a tenth",
    0.29: "about a quarter",
    0.42: "about a third",
    0.58: "about half",
}


def in_cycle(cycle: str) -> str:
    return "" if cycle == ONLY_CYCLE else f" in {cycle}"


def roughly(share: float) -> str:
    """A share in words too coarse to give a count away."""
    return next((words for below, words in _SHARES.items() if share < below), "most")
