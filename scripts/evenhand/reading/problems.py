"""Collect everything that is wrong with the data, to report it all at once."""

from collections import defaultdict

from evenhand.errors import InputError

PLACES_SHOWN = 8


class Problems:
    def __init__(self) -> None:
        self._places: dict[str, list[str]] = defaultdict(list)

    def add(self, problem: str, *places: str) -> None:
        self._places[problem].extend(places)

    def stop_if_any(self) -> None:
        lines = []
        for problem, places in self._places.items():
            lines += [problem, *(f"  {place}" for place in places[:PLACES_SHOWN])]
            if len(places) > PLACES_SHOWN:
                lines.append(f"  and {len(places) - PLACES_SHOWN:,} more")
        if lines:
            raise InputError("\n".join(lines))
