"""A sign and a verdict in words. The terminal, the reports and `compare` all speak from these."""

from evenhand.core.phrases import sentence
from evenhand.evidence.verdicts import HIGHER, LOWER, NEGLIGIBLE, UNDETERMINED, unfavourable

MARGIN = "the margin for a meaningful gap"


def finding(verdict: str, sign: str) -> str:
    """A gap's sign and its verdict, in a few words."""
    if verdict in (LOWER, HIGHER):
        return f"meaningfully {verdict}"
    if verdict == NEGLIGIBLE:
        return f"{sign}, but under the margin" if sign else "under the margin"
    if verdict == UNDETERMINED:
        return f"{sign}, maybe under the margin" if sign else "cannot tell"
    return "no verdict"


def gap_clause(
    subject: str, group: str, reference: str, verdict: str, sign: str, size: str = ""
) -> str:
    """The same as a clause. With no `reference`, it follows one that named both groups."""
    against = f" than for {reference}" if reference else ""
    between = f" between {group} and {reference}" if reference else ""
    if verdict in (LOWER, HIGHER):
        return f"{subject} is {size or 'meaningfully'} {verdict} for {group}{against}"
    if sign:
        extent = "is under" if verdict == NEGLIGIBLE else "may be under"
        by = f", by {size}" if size else ""
        return f"{subject} is {sign} for {group}{against}{by}; that {extent} {MARGIN}"
    if verdict == NEGLIGIBLE:
        return f"any gap{f' in {subject}' if reference else ''}{between} is under {MARGIN}"
    if verdict == UNDETERMINED:
        return f"the numbers cannot tell whether {subject} differs{between}"
    return f"there is no verdict on whether {subject} differs{between}"


def verdict_sentence(verdict: str, sign: str, group: str, reference: str, adverse: bool) -> str:
    clause = gap_clause("the rate", group, reference, verdict, sign)
    if verdict in (LOWER, HIGHER):
        clause += (
            f", which is {'worse' if verdict == unfavourable(adverse) else 'better'} for {group}"
        )
    return sentence(clause)
