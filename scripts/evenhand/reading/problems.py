"""Collect everything that is wrong with the data, to report it all at once."""

from collections import defaultdict

from evenhand.core.errors import InputError
from evenhand.core.questions import ONLY_QUESTION, Question

PLACES_SHOWN = 8
QUESTIONS_SHOWN = 3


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


def of_questions(failures: dict[Question, str]) -> str:
    """Name each message's questions. Those that differ only in their places are told once."""
    if ONLY_QUESTION in failures:
        return failures[ONLY_QUESTION]
    alike: dict[tuple[str, ...], list[Question]] = defaultdict(list)
    for question, message in failures.items():
        alike[tuple(line for line in message.splitlines() if line[:1] != " ")].append(question)
    parts = []
    for questions in alike.values():
        named = ", ".join(map(str, questions[:QUESTIONS_SHOWN]))
        more = len(questions) - QUESTIONS_SHOWN
        parts.append(f"For {named}{f' and {more} more' * (more > 0)}:\n{failures[questions[0]]}")
    return "\n\n".join(parts)
