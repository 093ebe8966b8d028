"""Make one ledger of the questions' own: a line that several share is written once."""

from collections import Counter, defaultdict
from itertools import chain

from evenhand.core.questions import ONLY_QUESTION, Question
from evenhand.reading.record import LEFT_OUT, READ, USED, Entry


def _scopes(sharing: set[Question], questions: list[Question]) -> list[Question]:
    """Scopes that hold each of `sharing` once and no other question. A blank stands for all."""
    left, scopes = set(sharing), []
    by_characteristic = [question._replace(outcome="") for question in questions]
    by_outcome = [question._replace(characteristic="") for question in questions]
    for scope in dict.fromkeys([ONLY_QUESTION, *by_characteristic, *by_outcome, *questions]):
        inside = {question for question in questions if question.within(scope)}
        if inside <= left:
            scopes.append(scope)
            left -= inside
        if not left:
            break
    return scopes


def one_ledger(ledgers: dict[Question, list[Entry]]) -> list[Entry]:
    sharing: dict[tuple[str, int], set[Question]] = defaultdict(set)
    for question, ledger in ledgers.items():
        seen: Counter[str] = Counter()  # a ledger may have the same line twice
        for line in map(Entry.model_dump_json, ledger):
            seen[line] += 1
            sharing[line, seen[line]].add(question)
    questions = list(ledgers)
    scopes = {
        shared: _scopes(set(shared), questions) for shared in set(map(frozenset, sharing.values()))
    }
    entries = [
        Entry.model_validate_json(line).model_copy(update=scope._asdict())
        for (line, _), shared in sharing.items()
        for scope in scopes[frozenset(shared)]
    ]
    kinds = {READ: 0, USED: 1, LEFT_OUT: 2}
    places = {name: i for i, name in enumerate(dict.fromkeys(["", *chain(*questions)]))}
    return sorted(
        entries,
        key=lambda e: (places[e.characteristic], places[e.outcome], kinds.get(e.entry, len(kinds))),
    )
