"""Failures that users see as a short message, each with its exit status."""

from collections.abc import Iterable
from difflib import get_close_matches


class EvenhandError(Exception):
    """A failed check or tool."""

    status = 1


class InputError(EvenhandError, ValueError):
    """Bad config or data."""

    status = 2


class GateError(EvenhandError):
    """A fit that cannot be trusted."""

    status = 3


def listing(names: Iterable[str], most: int = 12) -> str:
    quoted = [repr(name) for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggestion(name: str, known: Iterable[str]) -> str:
    """Say what was probably meant, or else what there is."""
    by_case = {option.casefold(): option for option in known}
    nearest = get_close_matches(name.casefold(), by_case, n=1, cutoff=0.5)
    if nearest:
        return f"Did you mean {by_case[nearest[0]]!r}?"
    return f"There are: {listing(by_case.values())}."
