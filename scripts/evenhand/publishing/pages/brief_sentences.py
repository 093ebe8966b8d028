"""What a brief says of its lines."""

from typing import Any

from evenhand.core import phrases
from evenhand.core.labels import ONLY_CYCLE
from evenhand.evidence.verdicts import HIGHER, LOWER, OWN_P
from evenhand.publishing.disclosure import ALL_OTHERS, is_unknown
from evenhand.publishing.pages.brief_lines import Line, Unaveraged
from evenhand.publishing.pages.standing import Standing
from evenhand.report.telling.voice import Voice

LINES_TOLD, NAMES_TOLD = 3, 6
SAID = {
    Standing.BELOW: "It stands out from them, beyond what chance explains.",
    Standing.ABOVE: "It stands out from them, beyond what chance explains.",
    Standing.SHARES: "It shares their gap, and does not stand out from them.",
    Standing.IN_LINE: "Its own counts cannot tell it apart from a typical one of them.",
    Standing.UNSETTLED: "The counts that can be shown do not settle whether it stands out.",
}


def _once_allowed_for(line: Line, voice: Voice, unheld: str) -> str:
    """A name that allows for more than the gap does may point the other way, so it says which."""
    ways = [
        way if line.only else f"{way} in {phrases.listed(cycles, len(cycles))}"
        for way, cycles in line.allowed_names.items()
    ]
    if not ways:
        return (
            f"That does not allow for {unheld}, so it is neither a finding nor a clearance. The"
            " full report does, and this brief cannot say whether it is named there."
        )
    return (
        f"That does not allow for {unheld}. Allowing for that, it is named: its own counts show,"
        f" beyond chance, that {voice.share} was {', and '.join(ways)}."
    )


def _told(lines: list[Line]) -> list[Line]:
    """The groups with a finding or a clear gap, or else the one with most people."""
    lines = [line for line in lines if not is_unknown(line.group)]
    lines.sort(key=lambda line: (line.group == ALL_OTHERS, -line.rows.trials.sum()))
    told = [own for own in lines if own.is_finding or own.named_in or own.gap.is_clear(OWN_P)]
    # All the groups together would water down what is said of one.
    told = [own for own in told if own.group != ALL_OTHERS or own.stands_out or own is told[0]]
    told.sort(key=lambda line: (not line.stands_out, not (line.is_finding or line.named_in)))
    return told[:LINES_TOLD] or lines[:1]


def line_sentences(when: str, lines: list[Line], voice: Voice, unheld: str) -> list[str]:
    def way(gap: float) -> str:
        return f"{voice.size(gap)} {LOWER if gap < 0 else HIGHER}" if round(gap, 6) else ""

    sentences, words, reference = [], voice.words, voice.who(voice.reference)
    for line in _told(lines):
        who = f"all but {reference}" if line.group == ALL_OTHERS else voice.who(line.group)
        size = way(line.gap.mean)
        compared = f"{size} for {who} than" if size else f"the same for {who} as"
        said = phrases.sentence(
            f"{when}the observed share {words.success} was {compared} for {reference}"
        )
        if line.whole and hasattr(line.whole, "cycles"):
            row = line.whole
            side, n = (LOWER, row.cycles_lower) if row.raw < 0 else (HIGHER, row.cycles_higher)
            said += f" It was {side} in {n} of {row.cycles} {words.cycles}."
        if unheld and (line.allowed_names or not line.named):
            said += f" {_once_allowed_for(line, voice, unheld)}"
        elif line.named:
            said += " Its own counts show that this is beyond chance."
        elif line.named_in:
            cycles = phrases.listed(line.named_in, len(line.named_in))
            said += f" Its own counts show a gap beyond chance in {cycles}."
        elif not line.is_finding and line.gap.is_clear(OWN_P):
            said += (
                " Among so many gaps, the counts shown here neither rule out chance nor clear it."
            )
        elif not line.is_finding:
            said += " The counts shown here do not rule out chance, nor do they clear it."
        if line.elsewhere:
            others = phrases.counted(line.others, f"other {words.stratum}", f"other {words.strata}")
            what = "the observed share" if unheld else "it"
            size = way(line.elsewhere.mean)
            said += f" In {others} {f'{what} was {size}' if size else 'there was no gap'}."
        if line.standing:
            said += f" {SAID[line.standing]}"
        sentences.append(said)
    return sentences


def _names(group: Unaveraged, by_stratum: bool, voice: Voice, unheld: str) -> str:
    """Its own cycles' or strata's names, which stand in for an average."""

    def where(row: Any) -> str:
        at = [voice.place(row.stratum)] * by_stratum + [row.cycle] * (row.cycle != ONLY_CYCLE)
        return " in ".join(at) + ("" if unheld else f" (by {voice.size(row.raw)})")

    ways = [
        f"{way} in {phrases.listed([*map(where, own.itertuples())], NAMES_TOLD)}"
        for way, own in group.named.groupby("named", sort=False)
    ]
    allowing, who = f"allowing for {unheld}, " * bool(unheld), max(group.named.group, key=len)
    whose = f"its {voice.words.strata}'" if by_stratum else "its"
    return phrases.sentence(
        f"{allowing}{whose} own counts show, beyond chance, that for {voice.who(who)} {voice.share}"
        f" was {', and '.join(ways)}"
    )


def unaveraged_sentences(
    groups: list[Unaveraged], over_cycles: bool, by_stratum: bool, voice: Voice, unheld: str
) -> list[str]:
    if not groups:
        return []
    words = voice.words
    lacking = [
        voice.who(own.main) + f" ({phrases.listed(own.missing)})" * over_cycles for own in groups
    ]
    what = f"Some of its {words.strata} have" if by_stratum else "It has"
    average = f"over the {words.cycles}" if over_cycles else f"of its {words.strata}"
    return [
        *(_names(own, by_stratum, voice, unheld) for own in groups if len(own.named)),
        f"{what} no published gap for {phrases.listed(lacking)}, so there is no average {average}."
        " Either nobody was counted, or the counts are withheld, and withheld counts can be the"
        " most uneven.",
    ]
