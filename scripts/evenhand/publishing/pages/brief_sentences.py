"""What a brief says of its lines."""

from evenhand.core import phrases
from evenhand.evidence.verdicts import HIGHER, LOWER
from evenhand.publishing.disclosure import ALL_OTHERS, is_unknown
from evenhand.publishing.pages.brief_lines import BrokenRun, Line
from evenhand.publishing.pages.standing import Standing
from evenhand.report.telling.voice import Voice

LINES_TOLD = 3
SAID = {
    Standing.BELOW: "It stands out from them, beyond what chance explains.",
    Standing.ABOVE: "It stands out from them, beyond what chance explains.",
    Standing.SHARES: "It shares their gap, and does not stand out from them.",
    Standing.IN_LINE: "Its own counts cannot tell it apart from them.",
    Standing.UNSETTLED: "The counts that can be shown do not settle whether it stands out.",
}
PARTLY_HIDDEN = "Some of its counts cannot be shown, so whether it stands out overall is unsettled."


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


def line_sentences(when: str, lines: list[Line], voice: Voice, unheld: str) -> list[str]:
    """On the groups with a finding, or else on the one with most people."""

    def way(gap: float) -> str:
        return f"{voice.size(gap)} {LOWER if gap < 0 else HIGHER}" if round(gap, 6) else "no higher"

    lines = [line for line in lines if not is_unknown(line.group)]
    lines.sort(key=lambda line: (line.group == ALL_OTHERS, -line.rows.trials.sum()))
    told = [line for line in lines if line.is_finding or line.named_in] or lines[:1]
    told.sort(key=lambda line: not line.stands_out)
    sentences, words = [], voice.words
    for line in told[:LINES_TOLD]:
        who = voice.who("all other" if line.group == ALL_OTHERS else line.group)
        where = ""
        if line.partial and not line.whole:
            where = f"where its {words.strata} can be shown, "
        said = phrases.sentence(
            f"{when}{where}the observed share {words.success} was {way(line.gap.mean)} for {who}"
            f" than for {voice.who(voice.reference)}"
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
        elif not line.is_finding:
            said += " The counts shown here do not rule out chance, nor do they clear it."
        if line.elsewhere:
            others = phrases.counted(line.others, f"other {words.stratum}", f"other {words.strata}")
            what = "the observed share" if unheld else "it"
            said += f" In {others} {what} was {way(line.elsewhere.mean)}."
        if line.standing == Standing.UNSETTLED and line.partial:
            said += f" {PARTLY_HIDDEN}"
        elif line.standing:
            said += f" {SAID[line.standing]}"
        sentences.append(said)
    return sentences


def broken_sentences(runs: list[BrokenRun], voice: Voice, unheld: str) -> list[str]:
    """Each cycle's names stand in for the average that these groups lack."""

    def when(run: BrokenRun, cycles: list[str]) -> str:
        sized = [
            cycle if unheld else f"{cycle} (by {voice.size(run.shown[cycle].gap.mean)})"
            for cycle in cycles
        ]
        return phrases.listed(sized, len(sized))

    runs = [run for run in runs if not is_unknown(run.main) and run.main != ALL_OTHERS]
    allowing, sentences = f"allowing for {unheld}, " if unheld else "", []
    for run in runs:
        if ways := [f"{way} in {when(run, cycles)}" for way, cycles in run.names.items()]:
            who = voice.who(max((own.group for own in run.shown.values() if own.named), key=len))
            sentences.append(
                phrases.sentence(
                    f"{allowing}its own counts show, beyond chance, that for {who}"
                    f" {voice.share} was {', and '.join(ways)}"
                )
            )
    if runs:
        lacking = [
            f"{voice.who(run.main)} (no gap is published for {phrases.listed(run.missing)})"
            for run in runs
        ]
        sentences.append(
            f"There is no average over the {voice.words.cycles} for {phrases.listed(lacking)}."
            " Withheld counts can be the most uneven."
        )
    return sentences
